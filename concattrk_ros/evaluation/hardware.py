"""What a benchmark ran on."""

from __future__ import annotations

import platform
import re
import shutil
import subprocess
from pathlib import Path

import cv2

from concattrk_ros.evaluation.parallel import usable_cores

POWER_MONITORS = Path("/sys/bus/i2c/drivers/ina3221")


def describe_machine() -> str:
    board, processor = Path("/proc/device-tree/model"), re.search(r"model name\s*: (.*)", _read(Path("/proc/cpuinfo")))
    parts = [
        _read(board).strip("\0\n") or (processor[1] if processor else platform.machine()),
        f"{usable_cores()} cores",
        f"Python {platform.python_version()}",
        f"OpenCV {cv2.__version__}",
    ]
    if shutil.which("nvpmodel"):
        mode = re.search("Power Mode: (.*)", subprocess.run(["nvpmodel", "-q"], capture_output=True, text=True).stdout)
        parts += [f"power mode {mode[1]}"] if mode else []
    return ", ".join(parts)


def power_draw_w(monitors: Path = POWER_MONITORS) -> dict[str, float]:
    """Each supply rail of a Jetson, at this moment; empty elsewhere, or without permission to read them."""
    rails = {}
    for current in sorted(monitors.glob("*/hwmon/hwmon*/curr[1-3]_input")):
        label, millivolts = (_read(current.with_name(f"in{current.name[4]}_{kind}")) for kind in ("label", "input"))
        if label and millivolts and (milliamps := _read(current)):
            rails[label.strip()] = int(millivolts) * int(milliamps) / 1e6
    return rails


def peak_memory_mb(process: int | str = "self", field: str = "VmHWM") -> float:
    """`VmRSS` gives the present use instead."""
    match = re.search(rf"{field}:\s*(\d+)", _read(Path(f"/proc/{process}/status")))
    return int(match[1]) * 1024 / 1e6 if match else float("nan")


def _read(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""
