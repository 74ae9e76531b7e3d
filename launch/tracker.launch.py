"""The tracker alone, on a camera that is already running."""

from __future__ import annotations

import os

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction

from concattrk_ros.ros.launching import operator_tools, set_environment, tracker_arguments, tracker_node
from concattrk_ros.ros.transport import fast_transport

INPUTS = {
    "image": "Colour images.",
    "camera_info": "Their calibration, for ~/bearing.",
    "depth": "Depth aligned to them, for ~/position.",
}


def nodes(context: LaunchContext) -> list[Action]:
    topics = {name: context.launch_configurations[name] for name in INPUTS}
    return [
        *set_environment(fast_transport(os.environ)),
        tracker_node(context, topics),
        *operator_tools(context, topics),
    ]


def generate_launch_description() -> LaunchDescription:
    topics = [DeclareLaunchArgument(name, default_value=name, description=meaning) for name, meaning in INPUTS.items()]
    return LaunchDescription([*topics, *tracker_arguments(), OpaqueFunction(function=nodes)])
