"""Time as the tracker counts it, from stamps that cannot be trusted."""

from __future__ import annotations

import math

STEP_DIGITS = 4
"""Rounding hides the float error of stamps counted from 1970, so that the boxes do not depend on the date."""


class FrameClock:
    def __init__(self, stamp: float | None) -> None:
        self.now = 0.0
        """Seconds since the first frame. It always advances."""
        self.went_back = False
        """Whether the latest stamp was earlier than the one before."""
        self._stamp = stamp

    def advance(self, stamp: float | None, fps: float) -> float:
        """Seconds since the previous frame: one frame at `fps` if the stamp is missing or does not advance."""
        step = math.nan if stamp is None or self._stamp is None else round(float(stamp - self._stamp), STEP_DIGITS)
        self.went_back = step < 0
        if not 0 < step < math.inf:
            step = 1 / fps
        self._stamp = stamp
        self.now += step
        return step
