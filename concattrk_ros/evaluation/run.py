"""One pass of the tracker over a source."""

from __future__ import annotations

import logging
import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from concattrk_ros.drawing import without_target
from concattrk_ros.errors import InputError
from concattrk_ros.sources.source import Moment
from concattrk_ros.tracking.box import Box
from concattrk_ros.tracking.frame import Frame
from concattrk_ros.tracking.result import Result, State
from concattrk_ros.tracking.tracker import Tracker

IDLE = without_target(State.IDLE)

logger = logging.getLogger(__name__)


class Step(NamedTuple):
    frame: Frame
    stamp: float
    result: Result
    latency_ms: float


def retrace(tracker: Tracker, moments: Iterable[Moment], box: Box | None = None) -> Iterator[tuple[Moment, Step]]:
    """Start and stop as was recorded or, given `box`, start on it once. A moment keeps only the selection taken."""
    active = False
    for index, moment in enumerate(moments):
        if box is not None:
            moment = moment._replace(stop=False, selections=() if index else (box,))
        began, result, taken = time.perf_counter(), IDLE, []
        for selection in moment.selections:
            try:
                result, taken = tracker.start(moment.frame, selection, moment.stamp), [selection]
            except InputError as error:
                if box is not None:
                    raise
                logger.warning("the selection at frame %d is refused: %s", index, error)
        active = bool(taken) or (active and not moment.stop)
        if active and not taken:
            result = tracker.update(moment.frame, moment.stamp)
        step = Step(moment.frame, moment.stamp, result, 1000 * (time.perf_counter() - began))
        yield moment._replace(selections=tuple(taken)), step
