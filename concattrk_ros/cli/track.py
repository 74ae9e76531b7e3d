from __future__ import annotations

import argparse
from pathlib import Path

from concattrk_ros.cli.outputs import STANDARD_OUTPUT, write_run
from concattrk_ros.cli.tracker_options import add_tracker_options, make_tracker
from concattrk_ros.evaluation.run import follow
from concattrk_ros.files import refuse_clashes
from concattrk_ros.sources.opener import open_source
from concattrk_ros.tracking.box import Box
from concattrk_ros.tracking.selection import selected_box


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", type=Path, help="A video file, a folder of images or a bag.")
    parser.add_argument("--box", required=True, metavar="X,Y,W,H", help="The target in the first frame.")
    parser.add_argument("--out", type=Path, default=STANDARD_OUTPUT, help="The CSV file. Default: standard output.")
    parser.add_argument("--video", type=Path, help="Also write an annotated video.")
    parser.add_argument("--topic", default="", help="A bag's image topic, if it has several.")
    add_tracker_options(parser)


def run(arguments: argparse.Namespace) -> None:
    box = Box.parse(arguments.box)
    refuse_clashes({"the source": arguments.source, "--out": arguments.out, "--video": arguments.video})
    source = open_source(arguments.source, arguments.fps, arguments.topic)
    selected_box(box, next(source.frames()).frame)  # Refuse before a model is loaded, or an engine built.
    write_run(follow(make_tracker(arguments), source, box), source, arguments.out, arguments.video)
