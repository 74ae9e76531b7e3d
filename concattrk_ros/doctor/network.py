"""ROS 2, its transport settings, and the image topics that are being published."""

from __future__ import annotations

import os
import shlex
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from concattrk_ros.doctor.finding import Finding, note, ok, problem
from concattrk_ros.doctor.jetson import jetson_linux
from concattrk_ros.doctor.software import import_failure, version_of
from concattrk_ros.ros.transport import CONFINING, PROFILE_VARIABLES, discovery_range, fast_transport, honoured_limits

if TYPE_CHECKING:
    from concattrk_ros.ros.survey import Stream

OPTIONAL = {"vision_msgs.msg": ("~/detections", "vision-msgs"), "cv_bridge": ("YUV and Bayer images", "cv-bridge")}
SHARED_MEMORY_BYTES = 256 << 20
"""Each of our processes takes a segment of 64 MiB."""
RECEIVE_BUFFER_BYTES = 16 << 20
SLOW_HZ = 10.0


def ros(root: Path, listen_s: float) -> Iterator[Finding]:
    if failure := import_failure("rclpy"):
        installed = sorted([*root.glob("opt/ros/*/setup.bash"), *root.glob("opt/ros/*/install/setup.bash")])
        fix = f"source {installed[-1]}" if installed else "install ROS 2, as docs/setup.md describes"
        yield (problem if jetson_linux(root) else note)("ROS 2", failure, fix)
        return
    if failure := import_failure("concattrk_ros.ros.tracker_node"):
        yield problem("ROS 2", failure, "sudo apt install ros-$ROS_DISTRO-common-interfaces")
        return
    from rclpy.utilities import get_rmw_implementation_identifier

    from concattrk_ros.ros.survey import survey

    middleware = get_rmw_implementation_identifier()
    yield ok("ROS 2", ", ".join(filter(None, [os.environ.get("ROS_DISTRO"), version_of("rclpy"), middleware])))
    for module, (use, package) in OPTIONAL.items():
        if failure := import_failure(module):
            yield note("ROS 2", f"no {use}: {failure}", f"sudo apt install ros-$ROS_DISTRO-{package}")
    yield from transport(middleware, os.environ, root)
    if listen_s:
        yield from image_topics(survey(listen_s))


def transport(middleware: str, environment: Mapping[str, str], root: Path) -> Iterator[Finding]:
    reach, honoured = discovery_range(environment), honoured_limits(environment)
    yield ok("transport", f"domain {environment.get('ROS_DOMAIN_ID') or 0}, discovery range {reach}")
    for name, value in CONFINING.items():
        if reach == "SUBNET" and environment.get(name) in (value, "OFF"):
            detail = f"this distribution ignores {name}, so other machines can reach the tracker"
            yield problem("transport", detail, f"export {honoured[-1]}={CONFINING[honoured[-1]]}, or unset {name}")
    if "fastrtps" not in middleware:
        limit = root / "proc/sys/net/core/rmem_max"
        if limit.is_file() and int(limit.read_text()) < RECEIVE_BUFFER_BYTES:
            detail = f"{middleware} may lose images in a receive buffer of {int(limit.read_text()) >> 10} KiB"
            yield problem("transport", detail, f"sudo sysctl -w net.core.rmem_max={RECEIVE_BUFFER_BYTES}")
        return
    profiles = {name: environment[name] for name in PROFILE_VARIABLES if environment.get(name)}
    for name, profile in profiles.items():
        if Path(profile).is_file():
            yield ok("transport", f"Fast DDS profile {profile}")
        else:
            yield problem("transport", f"{name} names {profile}, which does not exist", f"unset {name}")
    if not profiles:
        detail = "a camera that our launch files do not start has Fast DDS's defaults, which delay large images"
        yield note("transport", detail, _export(environment))
    if (root / "dev/shm").is_dir() and (free := shutil.disk_usage(root / "dev/shm").free) < SHARED_MEMORY_BYTES:
        fix = "fastdds shm clean; start a container with --ipc=host"
        yield problem("transport", f"/dev/shm has only {free >> 20} MiB free for images", fix)


def image_topics(streams: list[Stream]) -> Iterator[Finding]:
    if not streams:
        yield note("images", "no image topic is being published", "ros2 launch concattrk_ros drone.launch.py")
    for stream in streams:
        name = f"{stream.topic} ({stream.qos})"
        seen = f"{name}: {stream.format} at {stream.rate_hz:.1f} Hz" if stream.format else f"{name}: no image came"
        if stream.rate_hz >= SLOW_HZ:
            yield ok("images", seen)
        elif stream.topic.endswith("/overlay"):
            yield note("images", seen)
        elif "best effort" in stream.qos:
            # Large best-effort images starve unless the publisher has the profile too.
            yield problem("images", seen, f"{_export({**os.environ, **_NO_PROFILE})}; then restart the camera")
        else:
            yield problem("images", seen, f"ros2 topic info --verbose {stream.topic}; check that node's rate and load")


_NO_PROFILE = dict.fromkeys(PROFILE_VARIABLES, "")


def _export(environment: Mapping[str, str]) -> str:
    return "export " + " ".join(f"{name}={shlex.quote(value)}" for name, value in fast_transport(environment).items())
