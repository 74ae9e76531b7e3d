"""The environment that makes large images fast between processes, and that keeps a replay on this machine."""

from __future__ import annotations

import os
from collections.abc import Mapping
from importlib import metadata

from concattrk_ros.files import share_directory

REPLAY_NAMESPACE = "replay"
PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
ALLOCATOR = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(256 << 20)}
"""Without these, glibc maps and faults in fresh pages for every image."""
LOCALHOST_ONLY, DISCOVERY_RANGE = "ROS_LOCALHOST_ONLY", "ROS_AUTOMATIC_DISCOVERY_RANGE"
CONFINING = {LOCALHOST_ONLY: "1", DISCOVERY_RANGE: "LOCALHOST"}
BEFORE_IRON = ("foxy", "galactic", "humble")


def honoured_limits(environment: Mapping[str, str]) -> list[str]:
    """The variables by which this distribution limits discovery. The last is the one that it recommends."""
    if environment.get("ROS_DISTRO") in BEFORE_IRON:
        return [LOCALHOST_ONLY]
    return [DISCOVERY_RANGE] if _kilted_or_later() else [LOCALHOST_ONLY, DISCOVERY_RANGE]


def discovery_range(environment: Mapping[str, str]) -> str:
    limits = {name: environment.get(name) for name in honoured_limits(environment)}
    return "LOCALHOST" if limits.get(LOCALHOST_ONLY) == "1" else limits.get(DISCOVERY_RANGE) or "SUBNET"


def fast_transport(environment: Mapping[str, str]) -> dict[str, str]:
    """The variables to add to `environment`. A Fast DDS profile or allocator setting of the user's own stays."""
    variables = {name: value for name, value in ALLOCATOR.items() if name not in environment}
    if not _has_profile(environment):
        # ROS adds its loopback transport to those of the profile, so a profile with UDP would undo the limit.
        local = discovery_range(environment) in ("LOCALHOST", "OFF")
        variables.update(_profile("fastdds_local.xml" if local else "fastdds.xml"))
    return variables


def controller_transport(environment: Mapping[str, str]) -> dict[str, str]:
    """The variables to add for a node that steers, so that it hears the tracker again after any restart."""
    needed = environment.get("ROS_DISTRO") == "foxy" and not _has_profile(environment)
    return _profile("fastdds_controller.xml") if needed else {}


def replay_environment(environment: Mapping[str, str]) -> dict[str, str]:
    """The variables that confine discovery to this machine, whatever `environment` says. Empty means unset."""
    limit = honoured_limits(environment)[-1]
    unwanted = ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", *PROFILE_VARIABLES)
    return {
        **ALLOCATOR,
        limit: CONFINING[limit],
        **{name: "" for name in unwanted if name in environment},
        **_profile("fastdds_local.xml"),
    }


def isolate_replay() -> None:
    for name, value in replay_environment(os.environ).items():
        if value:
            os.environ[name] = value
        else:
            del os.environ[name]


def _has_profile(environment: Mapping[str, str]) -> bool:
    return any(environment.get(name) for name in PROFILE_VARIABLES)


def _kilted_or_later() -> bool:
    return any(int(rclpy.version.partition(".")[0]) >= 9 for rclpy in metadata.distributions(name="rclpy"))


def _profile(name: str) -> dict[str, str]:
    """Kilted renamed the variable, and warns about the old name."""
    return {PROFILE_VARIABLES[_kilted_or_later()]: str(share_directory() / "config" / name)}
