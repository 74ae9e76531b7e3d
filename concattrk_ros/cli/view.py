from __future__ import annotations

import argparse

from concattrk_ros.cli.ros_command import configure_operator_node, run_operator_node

configure = configure_operator_node


def run(arguments: argparse.Namespace) -> None:
    run_operator_node("viewer_node", "ViewerNode", arguments)
