"""Where the target is expected next."""

from __future__ import annotations

import math

from concattrk_ros.tracking.box import Box

MIN_SIZE_PX = 6.0
LEARNING_RATE = 0.3
LEAD = 0.7
"""The share of the velocity that is trusted: in the image, much of it is camera shake."""
COAST_S = 1.0
"""The time constant with which a target that is not seen comes to rest."""


class Motion:
    """A smoothed velocity in the image, in pixels per second."""

    def __init__(self) -> None:
        self._vx = self._vy = 0.0

    def ahead(self, box: Box, seconds: float) -> Box:
        return box.moved(LEAD * seconds * self._vx, LEAD * seconds * self._vy)

    def observe(self, before: Box, after: Box, seconds: float) -> None:
        (x0, y0), (x1, y1) = before.centre, after.centre
        self._vx += LEARNING_RATE * ((x1 - x0) / seconds - self._vx)
        self._vy += LEARNING_RATE * ((y1 - y0) / seconds - self._vy)

    def coast(self, seconds: float) -> None:
        self._vx, self._vy = (speed * math.exp(-seconds / COAST_S) for speed in (self._vx, self._vy))


def confined(box: Box, bounds: Box) -> Box:
    """With its centre inside the frame, and neither tiny nor larger than the frame."""
    x, y = box.centre
    return Box.around(
        min(max(x, 0.0), bounds.w),
        min(max(y, 0.0), bounds.h),
        min(max(box.w, MIN_SIZE_PX), bounds.w),
        min(max(box.h, MIN_SIZE_PX), bounds.h),
    )
