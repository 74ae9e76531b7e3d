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


def fast_transport(environment: Mapping[str, str]) -> dict[str, str]:
    """The variables to add to `environment`. A Fast DDS profile or allocator setting of the user's own stays."""
    variables = {name: value for name, value in ALLOCATOR.items() if name not in environment}
    if not any(environment.get(name) for name in PROFILE_VARIABLES):
        # ROS adds its loopback transport to those of the profile, so a profile with UDP would undo the limit.
        local = environment.get("ROS_LOCALHOST_ONLY") == "1" or (
            environment.get("ROS_AUTOMATIC_DISCOVERY_RANGE") in ("LOCALHOST", "OFF")
        )
        variables.update(_profile("fastdds_local.xml" if local else "fastdds.xml"))
    return variables


def replay_environment(environment: Mapping[str, str]) -> dict[str, str]:
    """The variables that confine discovery to this machine, whatever `environment` says, on every distribution."""
    return {
        **ALLOCATOR,
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        **({"ROS_LOCALHOST_ONLY": "1"} if environment.get("ROS_DISTRO") in ("foxy", "galactic", "humble") else {}),
        "ROS_STATIC_PEERS": "",
        "ROS_DISCOVERY_SERVER": "",
        **{name: "" for name in PROFILE_VARIABLES if name in environment},
        **_profile("fastdds_local.xml"),
    }


def isolate_replay() -> None:
    os.environ.update(replay_environment(os.environ))


def _profile(name: str) -> dict[str, str]:
    """Kilted, whose rclpy is 9, renamed the variable and warns about the old name."""
    renamed = any(int(rclpy.version.partition(".")[0]) >= 9 for rclpy in metadata.distributions(name="rclpy"))
    return {PROFILE_VARIABLES[renamed]: str(share_directory() / "config" / name)}
