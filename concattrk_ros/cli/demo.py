from __future__ import annotations

import argparse
from pathlib import Path

from concattrk_ros.cli.outputs import write_run
from concattrk_ros.cli.tracker_options import add_tracker_options, make_tracker
from concattrk_ros.evaluation.run import follow
from concattrk_ros.files import refuse_clashes
from concattrk_ros.sources.synthetic import DemoFlight


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--video", type=Path, default=Path("concattrk-demo.mp4"), help="Default: %(default)s.")
    parser.add_argument("--out", type=Path, help="Also write the boxes as CSV.")
    add_tracker_options(parser)


def run(arguments: argparse.Namespace) -> None:
    refuse_clashes({"--out": arguments.out, "--video": arguments.video})
    flight = DemoFlight()
    write_run(follow(make_tracker(arguments), flight, flight.target(0)), flight, arguments.out, arguments.video)
