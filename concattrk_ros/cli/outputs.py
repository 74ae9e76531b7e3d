"""Writing a run as CSV, as an annotated video and as a bag. A file replaces an earlier one only when it is complete."""

from __future__ import annotations

import argparse
import contextlib
import logging
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Callable

import cv2
from tqdm import tqdm

from concattrk_ros.drawing import annotated
from concattrk_ros.errors import InputError
from concattrk_ros.evaluation.run import Step
from concattrk_ros.files import replacing
from concattrk_ros.sources.source import Moment, Source

CSV_HEADER = "frame,stamp,x,y,w,h,score,state,latency_ms"
VIDEO_CODECS = {".mp4": "mp4v", ".mov": "mp4v", ".mkv": "mp4v", ".avi": "MJPG"}
STANDARD_OUTPUT = Path("-")

logger = logging.getLogger(__name__)


def add_output_options(parser: argparse.ArgumentParser, *, out: Path | None, video: Path | None) -> None:
    for name, default, meaning in (
        ("--out", out, "The boxes as CSV; - is standard output."),
        ("--video", video, "An annotated video."),
        ("--bag", None, "A new ROS 2 bag with the pictures, selections, boxes, states and overlay."),
    ):
        parser.add_argument(name, type=Path, default=default, help=meaning + (" Default: %(default)s." * bool(default)))


def output_paths(arguments: argparse.Namespace) -> dict[str, Path | None]:
    return {"--out": arguments.out, "--video": arguments.video, "--bag": arguments.bag}


def write_run(run: Iterable[tuple[Moment, Step]], source: Source, arguments: argparse.Namespace) -> None:
    csv, video, bag = output_paths(arguments).values()
    with contextlib.ExitStack() as stack:
        writers = [stack.enter_context(_csv_writer(csv))] if csv else []
        writers += [stack.enter_context(_video_writer(video, source.fps))] if video else []
        if bag:
            from concattrk_ros.sources.bags.writer import flight_writer

            write_bag = stack.enter_context(flight_writer(bag, source.fps))
        rows_on_screen = csv == STANDARD_OUTPUT and sys.stdout.isatty()
        for index, (moment, step) in enumerate(with_progress(run, source, hidden=rows_on_screen)):
            for write in writers:
                write(index, step)
            if bag:
                write_bag(moment, step.result)
    for path in (csv, video, bag):
        if path and path != STANDARD_OUTPUT:
            logger.info("wrote %s", path)


def with_progress(
    run: Iterable[tuple[Moment, Step]], source: Source, *, hidden: bool = False
) -> Iterator[tuple[Moment, Step]]:
    """Shows a bar on a terminal, and logs a summary at the end."""
    states: Counter[str] = Counter()
    total_ms = 0.0
    with tqdm(total=source.length, unit="frame", leave=False, disable=hidden or None) as bar:
        for moment, step in run:
            yield moment, step
            states[str(step.result.state)] += 1
            total_ms += step.latency_ms
            bar.update()
    count = sum(states.values())
    shares = ", ".join(f"{frames} {state}" for state, frames in states.most_common())
    logger.info("%d frames (%s), %.1f ms each", count, shares, total_ms / max(count - states["idle"], 1))


@contextlib.contextmanager
def _csv_writer(path: Path) -> Iterator[Callable[[int, Step], None]]:
    with contextlib.ExitStack() as stack:
        to_file = path != STANDARD_OUTPUT
        file = stack.enter_context(stack.enter_context(replacing(path)).open("w")) if to_file else sys.stdout

        def write(index: int, step: Step) -> None:
            if index == 0:
                print(CSV_HEADER, file=file)
            box, score, state = step.result
            pixels = ",".join(f"{value:.2f}" for value in box)
            print(f"{index},{step.stamp:.6f},{pixels},{score:.4f},{state},{step.latency_ms:.3f}", file=file)

        yield write


@contextlib.contextmanager
def _video_writer(path: Path, fps: float) -> Iterator[Callable[[int, Step], None]]:
    """Draws and encodes one frame while the next is tracked."""
    if path.suffix.lower() not in VIDEO_CODECS:
        raise InputError(f"cannot write {path}: a video's name must end in {', '.join(VIDEO_CODECS)}")
    codec = cv2.VideoWriter.fourcc(*VIDEO_CODECS[path.suffix.lower()])
    video, size = cv2.VideoWriter(), (0, 0)
    pending: Future[None] | None = None

    def encode(index: int, step: Step) -> None:
        nonlocal size
        if index == 0:
            size = step.frame.width, step.frame.height
            if not video.open(str(draft), cv2.CAP_FFMPEG, codec, fps, size):
                raise InputError(f"cannot write {path}: OpenCV has no encoder for it at {size[0]}x{size[1]}")
        video.write(cv2.resize(cv2.cvtColor(annotated(step.frame.rgb(), step.result), cv2.COLOR_RGB2BGR), size))

    def write(index: int, step: Step) -> None:
        nonlocal pending
        if pending:
            pending.result()
        pending = encoder.submit(encode, index, step)

    with replacing(path) as draft, contextlib.ExitStack() as stack:
        stack.callback(video.release)
        encoder = stack.enter_context(ThreadPoolExecutor(1))
        yield write
        if pending:
            pending.result()
