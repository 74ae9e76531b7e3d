"""What only a Jetson has: its release, and clocks that every boot unlocks."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from concattrk_ros.doctor.finding import Finding, ok, problem

JETSON_RELEASE = "etc/nv_tegra_release"
GPU_NAMES = (".gv11b", ".ga10b", ".gpu")
"""The Xavier's, and the Orin's under JetPack 5 and 6."""


def jetson_linux(root: Path) -> str:
    """The release, such as 35.4.1, or nothing on another machine."""
    if not (root / JETSON_RELEASE).is_file():
        return ""
    release = re.search(r"R(\d+).*?REVISION: ([\d.]+)", (root / JETSON_RELEASE).read_text())
    return "{}.{}".format(*release.groups()) if release else "of an unknown release"


def clocks(root: Path) -> Iterator[Finding]:
    """`jetson_clocks` raises each least frequency to the greatest."""
    if not jetson_linux(root):
        return
    cores = root.glob("sys/devices/system/cpu/cpufreq/policy*/scaling_min_freq")
    gpus = (file for file in root.glob("sys/class/devfreq/*/min_freq") if file.parent.suffix in GPU_NAMES)
    locked = [(unit, _locked(file)) for unit, files in (("CPU", cores), ("GPU", gpus)) for file in files]
    if free := sorted({unit for unit, is_locked in locked if is_locked is False}):
        detail = f"the {' and '.join(free)} clocks are not locked, so frames will be late"
        yield problem("clocks", detail, "sudo jetson_clocks, after every boot; the boot unit in docs/setup.md does it")
    elif any(is_locked for _, is_locked in locked):
        yield ok("clocks", "locked")


def _locked(least: Path) -> bool | None:
    try:
        return least.read_text() == least.with_name(least.name.replace("min", "max")).read_text()
    except OSError:  # The power mode has switched these cores off.
        return None
