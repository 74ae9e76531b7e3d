from __future__ import annotations

import argparse

from concattrk_ros.cli.ros_command import configure_operator_node, run_operator_node
from concattrk_ros.tracking.box import Box
from concattrk_ros.tracking.selection import checked_box


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("box", metavar="X,Y,W,H", help="The target in the newest frame, in pixels.")
    configure_operator_node(parser)


def run(arguments: argparse.Namespace) -> None:
    run_operator_node("select_node", "SelectNode", arguments, checked_box(Box.parse(arguments.box)))
