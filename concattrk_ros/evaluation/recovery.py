"""The loss and recovery benchmark."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np

from concattrk_ros.errors import InputError
from concattrk_ros.evaluation import metrics
from concattrk_ros.evaluation.disturbances import painted_out, shift_for, shifted
from concattrk_ros.evaluation.one_pass import run_sequence
from concattrk_ros.evaluation.peers import AnyTracker
from concattrk_ros.evaluation.sequences import LabelledSequence
from concattrk_ros.sources.source import StampedFrame
from concattrk_ros.tracking.box import Box
from concattrk_ros.tracking.result import Result, State

MIN_LEAD_S, MAX_LEAD_S = 0.5, 3.0
GONE_S, GRACE_S, RETURN_S = 2.0, 0.2, 1.5
TRIALS_PER_SEQUENCE = 3
RIGHT_IOU = 0.5
OTHER_VIDEO_STEP = 11
"""How far down the list the video to cut to is: neighbours by name often show the same scene."""

if TYPE_CHECKING:
    Labelled = Iterator[tuple[StampedFrame, Box]]


class Case(NamedTuple):
    sequence: LabelledSequence
    other: LabelledSequence
    """What the view cuts to."""


class Outcome(NamedTuple):
    scores: metrics.Scores
    hits: Counter[str]
    """How often each measure came true: right, cut, return and painted."""
    chances: Counter[str]


def cases(sequences: Sequence[LabelledSequence]) -> list[Case]:
    if len(sequences) < 2:
        raise InputError("the benchmark needs two sequences or more, to cut from one to another")
    step = min(OTHER_VIDEO_STEP, len(sequences) // 2)
    return [Case(sequence, sequences[(index + step) % len(sequences)]) for index, sequence in enumerate(sequences)]


def run_case(tracker: AnyTracker, case: Case) -> Outcome:
    """One undisturbed pass, then the trials, each from a fresh start shortly before its disturbance."""
    truth, table = case.sequence.truth, run_sequence(tracker, case.sequence)
    right = metrics.overlaps(table.boxes, truth) > RIGHT_IOU
    hits, chances = Counter(right=int((right & table.reported).sum())), Counter(right=int(right.sum()))
    fps = case.sequence.source().fps
    for event in _events(len(truth), fps):
        for trial in (_cut_and_return, _paint_out):
            if frames := _lead_in(tracker, case.sequence, event, fps):
                for share, hit in trial(tracker, case, frames, fps):
                    hits[share] += hit
                    chances[share] += 1
    return Outcome(metrics.score(table.boxes, truth, table.reported), hits, chances)


def _events(length: int, fps: float) -> list[int]:
    """The last undisturbed frame of each trial: evenly spread, and with no two disturbances overlapping."""
    first, last = round(MIN_LEAD_S * fps), length - round((GONE_S + RETURN_S) * fps) - 1
    count = min(TRIALS_PER_SEQUENCE, 1 + (last - first) // round(GONE_S * fps)) if last > first else 0
    return [int(index) for index in np.linspace(first, last, count + 2)[1:-1]]


def _lead_in(tracker: AnyTracker, sequence: LabelledSequence, event: int, fps: float) -> Labelled | None:
    """The frames after the event, if the tracker holds the target up to it."""
    start = max(0, event - round(MAX_LEAD_S * fps))
    frames = itertools.islice(zip(sequence, (Box(*row) for row in sequence.truth.tolist())), start, None)
    (frame, stamp), box = next(frames)
    try:
        result = tracker.start(frame, box, stamp)
    except InputError:  # The target is out of sight there.
        return None
    for (frame, stamp), box in itertools.islice(frames, event - start):  # noqa: B007
        result = tracker.update(frame, stamp)
    return frames if _holds(result, box) else None


def _cut_and_return(tracker: AnyTracker, case: Case, frames: Labelled, fps: float) -> Iterator[tuple[str, bool]]:
    """Time goes on during the cut, so the target has moved and changed when the view returns."""
    others = (stamped.frame for _ in itertools.count() for stamped in case.other)
    for index, ((frame, stamp), _) in enumerate(itertools.islice(frames, round(GONE_S * fps)), 1):
        result = tracker.update(cv2.resize(next(others).rgb(), (frame.width, frame.height)), stamp)
        if index > GRACE_S * fps:
            yield "cut", result.state is State.TRACKING
    returned = list(itertools.islice(frames, round(RETURN_S * fps)))
    if all(box.is_finite for _, box in returned):
        shift = shift_for(returned[0][1], returned[0][0].frame.width)
        results = ((tracker.update(shifted(frame.rgb(), shift), stamp), box) for (frame, stamp), box in returned)
        yield "return", any(_holds(result, box.moved(shift, 0)) for result, box in results)


def _paint_out(tracker: AnyTracker, case: Case, frames: Labelled, fps: float) -> Iterator[tuple[str, bool]]:
    for index, ((frame, stamp), box) in enumerate(itertools.islice(frames, round(GONE_S * fps)), 1):
        result = tracker.update(painted_out(frame.rgb(), box) if box.is_finite else frame, stamp)
        if index > GRACE_S * fps:
            yield "painted", result.state is State.TRACKING


def _holds(result: Result, truth: Box) -> bool:
    return result.state is State.TRACKING and truth.is_finite and result.box.iou(truth) > RIGHT_IOU
