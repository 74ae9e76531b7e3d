"""One pass of the tracker over a source."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from concattrk_ros.sources.source import StampedFrame
from concattrk_ros.tracking.box import Box
from concattrk_ros.tracking.frame import Frame
from concattrk_ros.tracking.result import Result
from concattrk_ros.tracking.tracker import Tracker


class Step(NamedTuple):
    frame: Frame
    stamp: float
    result: Result
    latency_ms: float


def follow(tracker: Tracker, frames: Iterable[StampedFrame], box: Box) -> Iterator[Step]:
    """Start on `box` in the first frame, and never intervene again."""
    for index, (frame, stamp) in enumerate(frames):
        began = time.perf_counter()
        result = tracker.update(frame, stamp) if index else tracker.start(frame, box, stamp)
        yield Step(frame, stamp, result, 1000 * (time.perf_counter() - began))
