"""In flight: a RealSense camera, and the tracker on TensorRT."""

from __future__ import annotations

import dataclasses
import os

from launch import Action, LaunchDescription

from concattrk_ros.options import Option
from concattrk_ros.ros import realsense_ros
from concattrk_ros.ros.launch_arguments import Given, existing
from concattrk_ros.ros.launching import (
    as_parameters,
    description,
    essential_node,
    node,
    set_environment,
    tracker_and_tools,
)
from concattrk_ros.ros.settings import VehicleTopics
from concattrk_ros.ros.transport import fast_transport, replay_environment
from concattrk_ros.sources.camera_settings import CameraSettings

CAMERA_OPTIONS = [CameraSettings.named(name) for name in ("profile", "use_depth", "recording")]


def with_realsense_ros(given: Given, camera: CameraSettings) -> list[Action]:
    driver = essential_node(
        given,
        realsense_ros.EXECUTABLE,
        realsense_ros.NODE,
        realsense_ros.PACKAGE,
        parameters=[as_parameters(realsense_ros.driver_parameters(camera))],
        remappings=realsense_ros.REMAPPINGS,
    )
    return [driver, node(given, "aligner_node", respawn=True, respawn_delay=2.0)] if camera.use_depth else [driver]


def with_pyrealsense2(given: Given, camera: CameraSettings) -> list[Action]:
    return [essential_node(given, "camera_node", "camera", parameters=[as_parameters(dataclasses.asdict(camera))])]


DRIVERS = {"realsense-ros": with_realsense_ros, "pyrealsense2": with_pyrealsense2}
DRIVER = Option(
    "driver", "realsense-ros", "What reads the camera: realsense-ros or pyrealsense2.", None, (*DRIVERS,), ""
)


def nodes(given: Given) -> list[Action]:
    camera = {option.name: given[option.name] for option in CAMERA_OPTIONS}
    if camera["recording"]:
        camera["recording"] = existing("recording", camera["recording"])
    settings = CameraSettings(**camera)
    return [
        *set_environment(replay_environment(os.environ) if settings.recording else fast_transport(os.environ)),
        *DRIVERS[given["driver"]](given, settings),
        *tracker_and_tools(given, realsense_ros.TOPICS),
    ]


def generate_launch_description() -> LaunchDescription:
    return description(
        __file__, [DRIVER, *CAMERA_OPTIONS, *VehicleTopics.declared().values()], nodes, backend="tensorrt"
    )
