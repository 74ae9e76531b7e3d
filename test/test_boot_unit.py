import configparser
import shlex
import shutil
import subprocess

import pytest

from support.scenes import ROOT

UNIT = ROOT / "config" / "concattrk@.service"


def test_systemd_accepts_it(tmp_path):
    if not shutil.which("systemd-analyze"):
        pytest.skip("needs systemd-analyze")
    copy = shutil.copy(UNIT, tmp_path / "concattrk@root.service")
    process = subprocess.run(["systemd-analyze", "verify", copy], capture_output=True, text=True)
    assert (process.returncode, process.stderr) == (0, "")


def test_it_launches_from_the_workspace_with_the_users_arguments_and_no_target(tmp_path):
    unit = configparser.ConfigParser(strict=False, interpolation=None)
    unit.read_string(UNIT.read_text().replace("\\\n", " "))
    *command, arguments = shlex.split(unit["Service"]["ExecStart"].replace("$$", "$"))
    assert (arguments, unit["Service"]["Restart"]) == ("$ARGUMENTS", "always")
    for name, text in {"my ws/install/setup.bash": f"PATH={tmp_path}", "ros2": '#!/bin/sh\necho "$@"; exit 7'}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)
    process = subprocess.run([*command, "record:=a;b"], cwd=tmp_path, env={"WORKSPACE": "my ws"}, capture_output=True)
    assert (process.returncode, process.stdout) == (7, b"launch concattrk_ros drone.launch.py record:=a;b\n")
