from __future__ import annotations

import argparse
from pathlib import Path

from concattrk_ros.cli.ros_command import configure_node, run_node
from concattrk_ros.ros.transport import isolate_replay


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", type=Path, help="A bag, a video file or a folder of images.")
    configure_node(parser)


def run(arguments: argparse.Namespace) -> None:
    isolate_replay()
    run_node("replay_node", "ReplayNode", arguments, arguments.source)
