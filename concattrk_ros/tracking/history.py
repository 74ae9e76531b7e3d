"""The recent frames of a live camera, kept so that a selection can name one of them."""

from __future__ import annotations

from collections import deque
from typing import Any, NamedTuple

import numpy as np

from concattrk_ros.tracking.frame import Frame

MAX_BYTES = 1 << 30
STAMP_TOLERANCE_S = 1e-4
SAMPLE_STEP_PX = 32


class Shot(NamedTuple):
    frame: Frame
    stamp: float
    arrived: float
    """On the receiver's steady clock."""
    number: int
    header: Any
    """The caller's own label for the frame, handed back with its result."""


class FrameHistory:
    def __init__(self) -> None:
        self._shots: deque[Shot] = deque()
        self._bytes = 0
        self._sample = b""
        self.changed_at = 0.0
        """When a picture that differed from the one before it last arrived."""

    @property
    def newest(self) -> Shot | None:
        return self._shots[-1] if self._shots else None

    def add(self, frame: Frame, stamp: float, arrived: float, header: Any) -> Shot:
        # A sparse sample tells any live camera's frames apart, as its noise never repeats.
        previous, sample = self.newest, frame.pixels[::SAMPLE_STEP_PX, ::SAMPLE_STEP_PX].tobytes()
        if previous is None or sample != self._sample or not np.array_equal(previous.frame.pixels, frame.pixels):
            self.changed_at, self._sample = arrived, sample
        self._shots.append(Shot(frame, stamp, arrived, previous.number + 1 if previous else 0, header))
        self._bytes += frame.pixels.nbytes
        return self._shots[-1]

    def forget_before(self, arrived: float) -> None:
        """The newest frame always stays."""
        while len(self._shots) > 1 and (self._shots[0].arrived < arrived or self._bytes > MAX_BYTES):
            self._bytes -= self._shots.popleft().frame.pixels.nbytes

    def find(self, stamp: float) -> Shot | None:
        return next((shot for shot in reversed(self._shots) if abs(shot.stamp - stamp) < STAMP_TOLERANCE_S), None)

    def after(self, shot: Shot, stride_s: float) -> Shot:
        """The first frame that arrived at least `stride_s` after `shot`, or else the newest."""
        later = (other for other in self._shots if other.number > shot.number)
        return next((other for other in later if other.arrived - shot.arrived >= stride_s), self._shots[-1])
