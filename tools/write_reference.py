"""Rewrite config/tracker.yaml and docs/parameters.md from the settings' declarations. A test keeps them current."""

from __future__ import annotations

import json
from pathlib import Path

from concattrk_ros.control import FollowSettings
from concattrk_ros.options import Option, Options
from concattrk_ros.ros.settings import OverlaySettings, ReplaySettings, StartSettings
from concattrk_ros.sources.camera_settings import CameraSettings
from concattrk_ros.tracking.camera import DepthSettings
from concattrk_ros.tracking.session import SessionSettings
from concattrk_ros.tracking.settings import ModelChoice, Settings

ROOT = Path(__file__).resolve().parents[1]
TRACKER_NODE: list[tuple[str, str, list[type[Options]]]] = [
    ("Start-up", "Fixed once the tracker node runs.", [ModelChoice, StartSettings]),
    (
        "Tracking",
        "These can change while the node runs. A model's tuned values, in its manifest.json, replace the defaults.",
        [Settings],
    ),
    ("Camera and selection", "These can change while the node runs.", [SessionSettings, DepthSettings]),
    ("Overlay", "These can change while the node runs.", [OverlaySettings]),
]
OTHER_NODES: list[tuple[str, str, list[type[Options]]]] = [
    ("Camera node", "Fixed at start-up.", [CameraSettings]),
    ("Follower node", "These can change while the node runs.", [FollowSettings]),
    ("Replay node", "Fixed at start-up.", [ReplaySettings]),
]
INTRODUCTION = """# Parameters

Set a parameter in a copy of `config/tracker.yaml` (`params_file:=`), with `--ros-args -p NAME:=VALUE`, or with
`ros2 param set`. The tracking settings are also keywords of `Tracker` and `--set NAME=VALUE` of the commands.
A value out of range is refused. `python tools/write_reference.py` writes this page.
"""


def _options(groups: list[type[Options]]) -> list[Option]:
    return [option for group in groups for option in group.declared().values()]


def _default(option: Option) -> str:
    return json.dumps(round(option.default, 3) if isinstance(option.default, float) else option.default)


def parameter_file() -> str:
    lines = ["# Parameters of the tracker node, with their defaults.", "/**:", "  ros__parameters:"]
    for title, note, groups in TRACKER_NODE:
        lines += ["", f"    # ---- {title}. {note}"]
        for option in _options(groups):
            tuned = "# " if groups == [Settings] else ""
            lines += ["", f"    # {option.meaning}", f"    # Takes {option.allowed}."]
            lines += [f"    {tuned}{option.name}: {_default(option)}"]
    return "\n".join(lines) + "\n"


def parameter_page() -> str:
    lines = [INTRODUCTION]
    for title, note, groups in TRACKER_NODE + OTHER_NODES:
        lines += [f"## {title}\n", f"{note}\n", "| Name | Default | Takes | Meaning |", "|---|---|---|---|"]
        lines += [f"| `{o.name}` | `{_default(o)}` | {o.allowed} | {o.meaning} |" for o in _options(groups)] + [""]
    return "\n".join(lines)


FILES = {ROOT / "config" / "tracker.yaml": parameter_file, ROOT / "docs" / "parameters.md": parameter_page}

if __name__ == "__main__":
    for path, make in FILES.items():
        path.write_text(make())
