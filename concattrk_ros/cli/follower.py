from __future__ import annotations

import argparse
import os

from concattrk_ros.cli.ros_command import configure_operator_node, run_operator_node
from concattrk_ros.ros.transport import controller_transport

ON_THE_REPLAYS_CLOCK = ["--ros-args", "-r", "/clock:=clock", "-p", "use_sim_time:=true", "--"]

configure = configure_operator_node


def run(arguments: argparse.Namespace) -> None:
    if arguments.replay:
        arguments.ros_args = [*ON_THE_REPLAYS_CLOCK, *arguments.ros_args]
    else:
        os.environ.update(controller_transport(os.environ))
    run_operator_node("follower_node", "FollowerNode", arguments)
