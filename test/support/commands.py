import os
import subprocess
import sys

from support.scenes import ROOT

COMMAND = [sys.executable, "-m", "concattrk_ros"]


def environment(**variables):
    path = os.pathsep.join(filter(None, [variables.pop("PYTHONPATH", ""), str(ROOT), os.environ.get("PYTHONPATH")]))
    return {**os.environ, "PYTHONPATH": path, **variables}


def concattrk(*arguments, cwd=None):
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd, env=environment(), timeout=300)


def assert_refused(process, cause):
    """One clear line and a non-zero exit. A line that names the back end may come before it."""
    lines = [line for line in process.stderr.splitlines() if "runs on back end" not in line]
    assert process.returncode > 0
    assert len(lines) == 1, process.stderr
    assert cause in lines[0]
