from __future__ import annotations

import argparse
from pathlib import Path

from concattrk_ros.cli.outputs import add_output_options, output_paths, write_run
from concattrk_ros.cli.tracker_options import add_tracker_options, make_tracker
from concattrk_ros.evaluation.run import retrace
from concattrk_ros.files import refuse_clashes
from concattrk_ros.sources.source import read_ahead
from concattrk_ros.sources.synthetic import DemoFlight


def configure(parser: argparse.ArgumentParser) -> None:
    add_output_options(parser, out=None, video=Path("concattrk-demo.mp4"))
    add_tracker_options(parser)


def run(arguments: argparse.Namespace) -> None:
    refuse_clashes(output_paths(arguments))
    flight = DemoFlight()
    write_run(retrace(make_tracker(arguments), read_ahead(flight.moments()), flight.target(0)), flight, arguments)
