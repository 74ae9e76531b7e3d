"""Dispatch, and the promise that bad input ends in one line and a non-zero exit."""

from __future__ import annotations

import argparse
import importlib
import logging
import os
import re
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from concattrk_ros import __version__
from concattrk_ros.errors import ConcatTrkError, one_line
from concattrk_ros.opencv import prepare_opencv

COMMANDS = {
    "demo": "Track a car in a generated clip and write an annotated video.",
    "track": "Track a target through a video, a folder of images or a bag.",
    "node": "Run the ROS 2 tracker node.",
    "camera": "Run the RealSense node, for a machine without realsense-ros.",
    "align": "Run the node that aligns realsense-ros's depth to its colour.",
    "follower": "Run the follower, which turns the tracker's output into velocity commands.",
    "replay": "Publish a bag, a video or a folder of images as a camera would, with /clock.",
    "engine": "Build, verify and cache a model's TensorRT engine for this GPU.",
    "doctor": "Check this machine, the camera and the image topics, and say how to fix each problem.",
    "view": "Show the live picture in a window, and pick the target with the mouse.",
    "select": "Give the running tracker a target, and wait until it has taken it.",
    "report": "Make a self-contained HTML report of a flight.",
    "compare": "Check a run against saved boxes or ground truth.",
    "eval": "Score trackers on a benchmark.",
    "stress": "Measure how honestly trackers report a loss, and how well they recover.",
    "bench": "Time each model on each back end of this machine.",
    "train": "Train a network from a config file.",
    "tune": "Search for a bundle's best settings.",
    "export": "Make a model bundle from a checkpoint.",
}
EXIT_FAILED, EXIT_USAGE, EXIT_INTERRUPTED = 1, 2, 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(EXIT_USAGE, f"{self.prog}: error: {message} (see --help)\n")


def main(argv: Sequence[str] | None = None) -> int:
    argv = list(sys.argv[1:] if argv is None else argv)
    ros_start = argv.index("--ros-args") if "--ros-args" in argv else len(argv)
    parser = _parser(argv[0] if argv else "")
    arguments = parser.parse_args(argv[:ros_start])
    if argv[ros_start:] and "ros_args" not in arguments:
        parser.error(f"{arguments.command} is not a node and takes no --ros-args")
    arguments.ros_args = argv[ros_start:]
    _prepare_process()
    try:
        return arguments.run(arguments) or 0
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return EXIT_FAILED
    except (ConcatTrkError, OSError) as error:
        print(f"concattrk {arguments.command}: error: {one_line(error)}", file=sys.stderr)
        return EXIT_FAILED
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED


def tracker_node() -> int:
    return main(["node", *sys.argv[1:]])


def camera_node() -> int:
    return main(["camera", *sys.argv[1:]])


def aligner_node() -> int:
    return main(["align", *sys.argv[1:]])


def follower_node() -> int:
    return main(["follower", *sys.argv[1:]])


def replay_node() -> int:
    return main(["replay", *sys.argv[1:]])


def _parser(chosen: str) -> argparse.ArgumentParser:
    """Only the chosen command's module is imported."""
    parser = _Parser(prog="concattrk", description="Track one object from a drone.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name == chosen:
            # So that `--box -5,10,40,40` is read as a value and not as an option.
            command._negative_number_matcher = re.compile(r"-\.?\d")
            module = importlib.import_module(f"concattrk_ros.cli.{name}")
            module.configure(command)
            command.set_defaults(run=module.run)
    return parser


def _prepare_process() -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("concattrk_ros").setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Unwind, so that half-written files are removed.
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # Our own messages name the cause.
    prepare_opencv()
