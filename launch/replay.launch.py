"""A bag, video or image folder played into the tracker, in its own namespace and on this machine only."""

from __future__ import annotations

import os
from pathlib import Path

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction

from concattrk_ros.ros.launching import operator_tools, our_node, set_environment, text, tracker_arguments, tracker_node
from concattrk_ros.ros.settings import ReplaySettings
from concattrk_ros.ros.transport import REPLAY_NAMESPACE, replay_environment

OPTIONS = [ReplaySettings.named(name) for name in ("topic", "depth_topic", "selections", "rate", "loop")]
REMAPPINGS = {"/clock": "clock", "/diagnostics": "diagnostics"}


def nodes(context: LaunchContext) -> list[Action]:
    given = context.launch_configurations
    values = {option.name: option.parse(given[option.name]) for option in OPTIONS}
    player = our_node(
        context,
        "replay_node",
        arguments=[str(Path(given["bag"]).expanduser().absolute())],
        parameters=[{name: text(value) if isinstance(value, str) else value for name, value in values.items()}],
    )
    tracker = tracker_node(context, REMAPPINGS, use_sim_time=True)
    return [*set_environment(replay_environment(os.environ)), player, tracker, *operator_tools(context, REMAPPINGS)]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument("bag", description="A bag, a video file or a folder of images."),
            *(
                DeclareLaunchArgument(option.name, default_value=str(option.default), description=option.meaning)
                for option in OPTIONS
            ),
            *tracker_arguments(namespace=REPLAY_NAMESPACE),
            OpaqueFunction(function=nodes),
        ]
    )
