from __future__ import annotations

import argparse
import os

from concattrk_ros.cli.ros_command import configure_node, run_node
from concattrk_ros.ros.transport import controller_transport

configure = configure_node


def run(arguments: argparse.Namespace) -> None:
    os.environ.update(controller_transport(os.environ))
    run_node("follower_node", "FollowerNode", arguments)
