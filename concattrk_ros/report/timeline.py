"""What a report keeps of a run: a few numbers for every frame, and pictures of the frames that matter."""

from __future__ import annotations

import contextlib
import math
from array import array
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import cv2

from concattrk_ros.drawing import annotated, jpeg
from concattrk_ros.evaluation.run import Step
from concattrk_ros.sources.source import Moment
from concattrk_ros.tracking.box import Box
from concattrk_ros.tracking.clock import FrameClock
from concattrk_ros.tracking.result import State

STATES = list(State)
UNKNOWN = -1
MAX_PICTURED_EVENTS = 200
PICTURE_SIDE_PX, PICTURE_QUALITY, CLOSE_UP_PX = 640, 75, 128


class Picture(NamedTuple):
    caption: str
    time: float
    frame: int
    jpeg: bytes


@dataclass
class Event:
    """A selection, or a loss from the first frame with no box until the next one with a box."""

    is_loss: bool
    time: float
    end: float | None = None
    outcome: str = ""
    pictures: list[Picture] = field(default_factory=list)


class _Seen(NamedTuple):
    step: Step
    time: float
    frame: int


class Timeline:
    """Times are seconds since the first frame. States are indices into `STATES`."""

    def __init__(self, fps: float) -> None:
        self.times, self.scores, self.latencies_ms = array("d"), array("d"), array("d")
        self.states, self.flown_states = array("b"), array("b")
        self.flown_latencies_ms: list[tuple[float, float]] = []
        self.events: list[Event] = []
        self.size = (0, 0)
        self._fps = fps
        self._flown = UNKNOWN
        self._tracked: _Seen | None = None
        self._boxless_since: float | None = None
        self._loss: Event | None = None

    def add(self, moment: Moment, step: Step) -> None:
        if self.times:
            self._clock.advance(step.stamp, self._fps)
        else:
            self._clock: FrameClock = FrameClock(step.stamp)
            self.size = step.frame.width, step.frame.height
        seen, idle = _Seen(step, self._clock.now, len(self.times)), step.result.state is State.IDLE
        for role, message in moment.others:
            self._note_recorded(role, message, seen.time)
        self.times.append(seen.time)
        self.scores.append(math.nan if idle else step.result.score)
        self.latencies_ms.append(math.nan if idle else step.latency_ms)
        self.states.append(STATES.index(step.result.state))
        self.flown_states.append(self._flown)
        self._note_events(seen, selected=bool(moment.selections))

    def _note_recorded(self, role: str, message: Any, time: float) -> None:
        if role == "state":
            self._flown = STATES.index(message.data) if message.data in STATES else UNKNOWN
            return
        for pair in (pair for status in message.status for pair in status.values if pair.key == "latency_p90_ms"):
            with contextlib.suppress(ValueError):
                self.flown_latencies_ms.append((time, float(pair.value)))

    def _note_events(self, seen: _Seen, *, selected: bool) -> None:
        state = seen.step.result.state
        if self._loss and (selected or state in (State.TRACKING, State.IDLE)):
            self._loss.end = seen.time
            self._loss.outcome = "selected anew" if selected else "stopped" if state is State.IDLE else "found again"
            if state is State.TRACKING and not selected:
                self._picture(self._loss, "Found again", seen)
            self._loss = None
        if selected:
            self.events.append(Event(False, seen.time))
            self._picture(self.events[-1], "Selected", seen)
        if selected or state in (State.TRACKING, State.IDLE):
            self._tracked, self._boxless_since = seen if state is State.TRACKING else None, None
        if state in (State.UNCERTAIN, State.LOST) and self._boxless_since is None:
            self._boxless_since = seen.time
        if state is State.LOST and not self._loss and self._boxless_since is not None:
            self._loss = Event(True, self._boxless_since)
            self.events.append(self._loss)
            if self._tracked:
                self._picture(self._loss, "Last box", self._tracked)
            self._picture(self._loss, "Lost", seen)

    def _picture(self, event: Event, caption: str, seen: _Seen) -> None:
        """Shrunk before it is drawn on, so that lines stay sharp. The corner shows the box from close up."""
        if len(self.events) > MAX_PICTURED_EVENTS:
            return
        frame, result = seen.step.frame, seen.step.result
        zoom = PICTURE_SIDE_PX / max(frame.width, frame.height)
        size = max(32, round(frame.width * zoom)), max(32, round(frame.height * zoom))
        small = cv2.resize(frame.rgb(), size, interpolation=cv2.INTER_AREA)
        close_up = frame.crop(result.box.centre, CLOSE_UP_PX / (2 * max(result.box[2:])), CLOSE_UP_PX)
        picture = annotated(small, result._replace(box=Box(*(zoom * value for value in result.box))), close_up)
        event.pictures.append(Picture(caption, seen.time, seen.frame, jpeg(picture, PICTURE_QUALITY).tobytes()))
