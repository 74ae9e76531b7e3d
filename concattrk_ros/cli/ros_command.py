"""What the commands that run a node share."""

from __future__ import annotations

import argparse
import importlib

from concattrk_ros.errors import needs
from concattrk_ros.ros.transport import REPLAY_NAMESPACE, isolate_replay


def configure_node(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(ros_args=[])
    parser.epilog = "Parameters and remappings follow --ros-args, as for any ROS 2 node."


def configure_operator_node(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--replay", action="store_true", help="Join a replay: its namespace, on this machine only.")
    configure_node(parser)


def run_operator_node(module: str, class_name: str, arguments: argparse.Namespace, *node_arguments: object) -> None:
    """The node is given its namespace first."""
    if arguments.replay:
        isolate_replay()
    run_node(module, class_name, arguments, REPLAY_NAMESPACE if arguments.replay else None, *node_arguments)


def run_node(module: str, class_name: str, arguments: argparse.Namespace, *node_arguments: object) -> None:
    with needs("ROS 2", "source its setup.bash, and use the Python that it was built for"):
        from concattrk_ros.ros.process import spin

        node_type = getattr(importlib.import_module(f"concattrk_ros.ros.{module}"), class_name)
    spin(lambda: node_type(*node_arguments), arguments.ros_args)
