"""What the commands that run the tracker over a recording share: the source, and the target in it."""

from __future__ import annotations

import argparse
import logging
import time
from collections.abc import Mapping
from pathlib import Path

from concattrk_ros.cli.tracker_options import add_tracker_options
from concattrk_ros.errors import InputError, MissingDependencyError
from concattrk_ros.files import refuse_clashes
from concattrk_ros.sources.opener import BAG_FILE, open_source
from concattrk_ros.sources.source import Source
from concattrk_ros.tracking.box import Box
from concattrk_ros.tracking.frame import Frame
from concattrk_ros.tracking.selection import selected_box

logger = logging.getLogger(__name__)


def add_source_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", type=Path, nargs="?", help="A video file, a folder of images or a bag.")
    parser.add_argument(
        "--box",
        nargs="+",
        metavar="X,Y,W,H",
        help="The target in the first frame. Default: a bag's recorded selections, or else ask with the mouse.",
    )
    parser.add_argument("--topic", default="", help="A bag's image topic, if it has several.")
    add_tracker_options(parser)


def source_and_box(arguments: argparse.Namespace, outputs: Mapping[str, Path | None]) -> tuple[Source, Box | None]:
    """There is no box if the recorded selections are to be used. Refusals come before any model is loaded."""
    words = arguments.box or []
    if arguments.source is None:
        if len(words) < 2:
            raise InputError("name the source: a video file, a folder of images or a bag")
        arguments.source = Path(words.pop())  # A box may be typed with spaces, so --box takes every word after it.
    box = Box.parse(" ".join(words)) if words else None
    refuse_clashes({"the source": arguments.source, **outputs})
    for role, path in outputs.items():
        if path and path.is_file() and (BAG_FILE.fullmatch(path.name) or path.name == "metadata.yaml"):
            raise InputError(f"{role} would replace {path}, which is part of a bag")
    source = open_source(arguments.source, arguments.fps, arguments.topic)
    first = next(source.frames()).frame
    if box is not None:
        selected_box(box, first)
    elif not source.has_selections:
        try:
            box = _ask_for_box(first, arguments.source.name)
        except MissingDependencyError as error:
            raise InputError(f"give the target with --box X,Y,W,H: {error}") from error
    return source, box


def _ask_for_box(frame: Frame, name: str) -> Box:
    from concattrk_ros.window import Window

    chosen = []

    def take(box: Box, _: object) -> None:
        try:
            chosen.append(selected_box(box, frame))
        except InputError as error:
            window.say(f"{error}. Try again.")
        else:
            window.close()

    window = Window(f"concattrk: {name}", take)
    window.show(frame.rgb())
    window.say("Drag a box around the target.   q: quit")
    while not window.closed:  # Tk's own loop would not hear Ctrl-C.
        window.root.update()
        time.sleep(0.01)
    if not chosen:
        raise InputError("the window was closed with no box drawn")
    logger.info("to repeat this run: --box %s", chosen[0])
    return chosen[0]
