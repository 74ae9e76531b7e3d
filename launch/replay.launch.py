"""A bag, video or image folder played into the tracker, in its own namespace and on this machine only."""

from __future__ import annotations

import os

from launch import Action, LaunchDescription

from concattrk_ros.errors import InputError
from concattrk_ros.options import Option
from concattrk_ros.ros.launch_arguments import Given, existing
from concattrk_ros.ros.launching import as_parameters, description, essential_node, set_environment, tracker_and_tools
from concattrk_ros.ros.settings import ReplaySettings
from concattrk_ros.ros.transport import replay_environment

BAG = Option("bag", "", "A bag, a video file or a folder of images. It is required.", None, (), "")
OPTIONS = [ReplaySettings.named(name) for name in ("topic", "depth_topic", "odom_topic", "selections", "rate", "loop")]
REMAPPINGS = {"/clock": "clock", "/diagnostics": "diagnostics"}


def nodes(given: Given) -> list[Action]:
    if not given["bag"]:
        raise InputError("say what to replay, with bag:=PATH")
    player = essential_node(
        given,
        "replay_node",
        "player",
        arguments=[existing("bag", given["bag"])],
        parameters=[as_parameters({option.name: given[option.name] for option in OPTIONS})],
    )
    tracker = tracker_and_tools(given, REMAPPINGS, use_sim_time=True)
    return [*set_environment(replay_environment(os.environ)), player, *tracker]


def generate_launch_description() -> LaunchDescription:
    return description(__file__, [BAG, *OPTIONS], nodes)
