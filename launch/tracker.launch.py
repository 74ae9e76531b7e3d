"""The tracker alone, on a camera that is already running."""

from __future__ import annotations

import os

from launch import Action, LaunchDescription

from concattrk_ros.options import Option
from concattrk_ros.ros.launch_arguments import Given
from concattrk_ros.ros.launching import description, set_environment, tracker_and_tools
from concattrk_ros.ros.settings import VehicleTopics
from concattrk_ros.ros.transport import fast_transport

INPUTS = {
    "image": "Colour images.",
    "camera_info": "Their calibration, for ~/bearing.",
    "depth": "Depth aligned to them, for ~/position.",
}


def nodes(given: Given) -> list[Action]:
    topics = {name: given[name] for name in INPUTS}
    return [*set_environment(fast_transport(os.environ)), *tracker_and_tools(given, topics)]


def generate_launch_description() -> LaunchDescription:
    inputs = [Option(name, name, meaning, None, (), "") for name, meaning in INPUTS.items()]
    return description(__file__, [*inputs, *VehicleTopics.declared().values()], nodes)
