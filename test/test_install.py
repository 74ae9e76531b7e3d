"""Each way of installing gives a command that finds its models, far from the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile

import pytest

from support.scenes import LITE, ROOT
from support.workspace import colcon_build

DEMO = f"concattrk demo --model {LITE} --backend cpu"


@pytest.fixture
def source(tmp_path):
    ignored = shutil.ignore_patterns(".*", "build", "install", "log", "*.egg-info", "__pycache__")
    return shutil.copytree(ROOT, tmp_path / "src" / "concattrk_ros", ignore=ignored)


def shell(script, cwd, **variables):
    variables = {**os.environ, "PYTHONPATH": "", **variables}
    process = subprocess.run(["bash", "-ec", script], cwd=cwd, env=variables, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    return process.stdout


def test_a_wheel_is_light_and_runs_the_demo(source, tmp_path):
    shell(f"{sys.executable} -m pip wheel --quiet --no-deps --no-build-isolation {source}", tmp_path)
    shutil.rmtree(source)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        metadata = archive.read(next(name for name in archive.namelist() if name.endswith("METADATA"))).decode()
    required = [line for line in metadata.splitlines() if line.startswith("Requires-Dist") and "extra" not in line]
    assert [line.split()[1].split(">")[0] for line in required] == [
        "numpy",
        "opencv-python-headless",
        "openvino",
        "tqdm",
    ]

    shell(f"{sys.executable} -m pip install --quiet --no-deps --ignore-installed --prefix prefix {wheel}", tmp_path)
    packages = sysconfig.get_path("purelib", "posix_prefix", {"base": str(tmp_path / "prefix")})
    listing = "from concattrk_ros.files import share_directory; print(share_directory())"
    output = shell(f"prefix/bin/{DEMO}; {sys.executable} -c '{listing}'", tmp_path, PYTHONPATH=packages)
    assert output.strip() == str(tmp_path / "prefix" / "share" / "concattrk_ros")
    assert (tmp_path / "concattrk-demo.mp4").stat().st_size > 100_000


def test_colcon_installs_the_nodes_launch_files_and_command(source, tmp_path):
    install = colcon_build(tmp_path) / "concattrk_ros"
    shutil.rmtree(source)
    assert (install / "lib" / "concattrk_ros" / "tracker_node").is_file()
    assert (install / "share" / "concattrk_ros" / "launch" / "drone.launch.py").is_file()
    output = shell(f"source install/local_setup.bash; command -v concattrk; {DEMO}", tmp_path)
    assert output.strip() == str(install / "lib" / "concattrk_ros" / "concattrk")


@pytest.mark.parametrize("options", [[], ["--symlink-install"]], ids=["copied", "linked"])
def test_colcons_commands_need_nothing_that_only_pip_would_install(source, tmp_path, options):
    """Under setuptools 45.2, a script refuses to start if any requirement is missing, wanted or not."""
    setup = source / "setup.py"
    setup.write_text(setup.read_text().replace('"openvino>=', '"not-installed>='))
    colcon_build(tmp_path, *options)
    assert "PROBLEM model" in shell(
        "source install/local_setup.bash; concattrk doctor --model x --listen 0 || :", tmp_path
    )
