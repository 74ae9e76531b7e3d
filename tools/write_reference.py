"""Rewrite config/tracker.yaml and docs/parameters.md from the settings' declarations. A test keeps them current."""

from __future__ import annotations

import json
from pathlib import Path

from concattrk_ros.following.ground import GroundSettings
from concattrk_ros.following.law import FollowSettings
from concattrk_ros.following.mount import Mount
from concattrk_ros.options import Option, Options
from concattrk_ros.ros.settings import OverlaySettings, ReplaySettings, StartSettings
from concattrk_ros.sources.camera_settings import CameraSettings
from concattrk_ros.tracking.camera import DepthSettings
from concattrk_ros.tracking.session import SessionSettings
from concattrk_ros.tracking.settings import ModelChoice, Settings

ROOT = Path(__file__).resolve().parents[1]
IN_THE_FILE: list[tuple[str, str, list[type[Options]]]] = [
    ("Start-up", "Fixed once the tracker node runs.", [ModelChoice, StartSettings]),
    (
        "Tracking",
        "These can change while the node runs. A model's tuned values, in its manifest.json, replace the defaults.",
        [Settings],
    ),
    ("Camera and selection", "These can change while the node runs.", [SessionSettings, DepthSettings]),
    ("Overlay", "These can change while the node runs.", [OverlaySettings]),
    ("Mount", "The tracker and the follower both take these. They can change while the nodes run.", [Mount]),
    ("Target", "For the tracker's ~/target. These can change while the node runs.", [GroundSettings]),
    ("Follower node", "These can change while the node runs.", [FollowSettings]),
]
OTHER_NODES: list[tuple[str, str, list[type[Options]]]] = [
    ("Camera node", "Fixed at start-up.", [CameraSettings]),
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
    if option.optional:
        return ".nan"
    return json.dumps(round(option.default, 3) if isinstance(option.default, float) else option.default)


def parameter_file() -> str:
    lines = ["# Parameters of the tracker and the follower, with their defaults.", "/**:", "  ros__parameters:"]
    for title, note, groups in IN_THE_FILE:
        lines += ["", f"    # ---- {title}. {note}"]
        for option in _options(groups):
            tuned = "# " if groups == [Settings] or option.optional else ""
            lines += ["", f"    # {option.meaning}", f"    # Takes {option.allowed}."]
            lines += [f"    {tuned}{option.name}: {_default(option)}"]
    return "\n".join(lines) + "\n"


def parameter_page() -> str:
    lines = [INTRODUCTION]
    for title, note, groups in IN_THE_FILE + OTHER_NODES:
        lines += [f"## {title}\n", f"{note}\n", "| Name | Default | Takes | Meaning |", "|---|---|---|---|"]
        lines += [f"| `{o.name}` | `{_default(o)}` | {o.allowed} | {o.meaning} |" for o in _options(groups)] + [""]
    return "\n".join(lines)


FILES = {ROOT / "config" / "tracker.yaml": parameter_file, ROOT / "docs" / "parameters.md": parameter_page}

if __name__ == "__main__":
    for path, make in FILES.items():
        path.write_text(make())
