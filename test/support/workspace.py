import os
import subprocess
import sys

import pytest


def colcon_build(workspace, *options):
    """Build the packages under `workspace/src`, and return the install folder."""
    pytest.importorskip("colcon_ros")
    prefixes = {
        name: os.pathsep.join(filter(None, [os.environ.get(name), sys.prefix]))
        for name in ("AMENT_PREFIX_PATH", "CMAKE_PREFIX_PATH")
    }
    python = [f"-D{name}_EXECUTABLE={sys.executable}" for name in ("Python3", "PYTHON")]
    process = subprocess.run(
        [sys.executable, "-m", "colcon", "build", *options, "--cmake-args", *python],
        cwd=workspace,
        env={**os.environ, **prefixes},
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0, process.stdout + process.stderr
    return workspace / "install"
