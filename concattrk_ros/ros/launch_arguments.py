"""Declaring and checking the arguments of the launch files."""

from __future__ import annotations

import dataclasses
import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Dict

from concattrk_ros.errors import InputError
from concattrk_ros.files import share_directory
from concattrk_ros.following.law import FollowSettings
from concattrk_ros.following.mount import Mount
from concattrk_ros.options import UNSTATED, Option
from concattrk_ros.ros.settings import LaunchSettings, StartSettings
from concattrk_ros.ros.transport import REPLAY_NAMESPACE
from concattrk_ros.tracking.settings import ModelChoice

Given = Dict[str, Any]
"""Each argument's value. `namespace` is absolute, and so is `params_file`, which exists."""

MOUNT = tuple(Mount.declared().values())
TRACKERS = (ModelChoice.named("model"), ModelChoice.named("backend"), StartSettings.named("initial_box"), *MOUNT)
FOLLOWERS = (FollowSettings.named("distance"), FollowSettings.named("max_speed"), *MOUNT)
"""Parameters that are launch arguments too. One that is left empty keeps the parameter file's value."""
RECORDINGS = ("bag", "recording")
"""Arguments that play a recording, which then has the replay's namespace unless another is given."""
LAUNCHS_OWN = ("emulate_tty", "launch-prefix", "launch-prefix-filter", "sigkill_timeout", "sigterm_timeout")
NAMESPACE = re.compile(r"/|(/[A-Za-z_]\w*)+", re.ASCII)


def common_arguments(**defaults: str) -> list[Option]:
    shortcuts = [
        dataclasses.replace(option, default=defaults.get(option.name, UNSTATED if option.limits else ""))
        for option in dict.fromkeys((*TRACKERS, *FOLLOWERS))
    ]
    return [*shortcuts, *LaunchSettings.declared().values()]


def stated(given: Given, options: Iterable[Option]) -> Given:
    return {option.name: given[option.name] for option in options if given[option.name] not in ("", UNSTATED)}


def refuse_unknown(typed: Iterable[str], options: Sequence[Option]) -> None:
    """Launch itself ignores a misspelt `name:=value`."""
    names = [option.name for option in options]
    for name in (word.partition(":=")[0] for word in typed):
        if name not in (*names, *LAUNCHS_OWN):
            raise InputError(f"there is no launch argument {name!r}; the arguments are {', '.join(names)}")


def parsed(texts: Mapping[str, str], options: Sequence[Option]) -> Given:
    given = {
        option.name: option.parse(texts[option.name]) if texts[option.name] else option.default for option in options
    }
    namespace = given["namespace"] or (REPLAY_NAMESPACE if replays(given) else "")
    if replays(given) and given.get("cmd_vel", "").startswith("/"):
        raise InputError(f"cmd_vel {given['cmd_vel']} is outside the replay's namespace: a recording steers no vehicle")
    pushed = texts.get("ros_namespace", "")  # By a launch file that includes ours.
    given["namespace"] = posixpath.join("/", pushed, namespace).rstrip("/") or "/"
    if not NAMESPACE.fullmatch(given["namespace"]):
        raise InputError(f"namespace must be like drone1 or /fleet/drone1, not {namespace!r}")
    given["params_file"] = existing("params_file", given["params_file"] or share_directory() / "config/tracker.yaml")
    return given


def replays(given: Given) -> bool:
    return any(map(given.get, RECORDINGS))


def existing(name: str, path: str | Path) -> str:
    """The absolute path. A shell leaves the `~` of `name:=~/file` as it is."""
    absolute = Path(path).expanduser().absolute()
    if not absolute.exists():
        raise InputError(f"{name} {path} does not exist")
    return str(absolute)
