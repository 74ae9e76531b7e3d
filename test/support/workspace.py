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
    process = subprocess.run(
        [sys.executable, "-m", "colcon", "build", *options, "--cmake-args", f"-DPython3_EXECUTABLE={sys.executable}"],
        cwd=workspace,
        env={**os.environ, **prefixes},
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0, process.stdout + process.stderr
    return workspace / "install"
