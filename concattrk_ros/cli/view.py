from __future__ import annotations

import argparse

from concattrk_ros.cli.ros_command import configure_node, run_node
from concattrk_ros.ros.transport import REPLAY_NAMESPACE, isolate_replay


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--replay", action="store_true", help="Join a replay: its namespace, on this machine only.")
    configure_node(parser)


def run(arguments: argparse.Namespace) -> None:
    if arguments.replay:
        isolate_replay()
    run_node("viewer_node", "ViewerNode", arguments, REPLAY_NAMESPACE if arguments.replay else None)
