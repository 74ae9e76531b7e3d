from __future__ import annotations

import argparse

from concattrk_ros.cli.outputs import STANDARD_OUTPUT, add_output_options, output_paths, write_run
from concattrk_ros.cli.recorded import add_source_options, source_and_box
from concattrk_ros.cli.tracker_options import make_tracker
from concattrk_ros.evaluation.run import retrace
from concattrk_ros.sources.source import read_ahead


def configure(parser: argparse.ArgumentParser) -> None:
    add_output_options(parser, out=STANDARD_OUTPUT, video=None)
    add_source_options(parser)


def run(arguments: argparse.Namespace) -> None:
    source, box = source_and_box(arguments, output_paths(arguments))
    write_run(retrace(make_tracker(arguments), read_ahead(source.moments()), box), source, arguments)
