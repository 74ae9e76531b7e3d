from __future__ import annotations

import argparse

from concattrk_ros.cli.ros_command import configure_node, run_node

configure = configure_node


def run(arguments: argparse.Namespace) -> None:
    run_node("aligner_node", "AlignerNode", arguments)
