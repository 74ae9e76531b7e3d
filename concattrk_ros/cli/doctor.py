from __future__ import annotations

import argparse
import itertools
import logging
from pathlib import Path

from concattrk_ros.cli.tracker_options import add_option
from concattrk_ros.doctor.camera import cameras
from concattrk_ros.doctor.jetson import clocks
from concattrk_ros.doctor.network import ros
from concattrk_ros.doctor.software import inference, versions
from concattrk_ros.options import Option
from concattrk_ros.tracking.settings import ModelChoice

LISTEN = Option("listen", 3.0, "Seconds to listen to the image topics; 0 leaves them out.", (0.0, 60.0), (), "s")


def configure(parser: argparse.ArgumentParser) -> None:
    add_option(parser, ModelChoice.named("model"))
    add_option(parser, LISTEN)


def run(arguments: argparse.Namespace) -> int:
    logging.getLogger("concattrk_ros").setLevel(logging.WARNING)
    root, problems = Path("/"), 0
    checks = versions(root), clocks(root), inference(arguments.model, root), cameras(root), ros(root, arguments.listen)
    for finding in itertools.chain(*checks):
        print(finding, flush=True)
        problems += finding.level == "PROBLEM"
    print(f"\nProblems: {problems or 'none'}")
    return min(problems, 1)
