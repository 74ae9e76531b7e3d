"""Where the target is expected next."""

from __future__ import annotations

import math

from concattrk_ros.tracking.box import Box
from concattrk_ros.tracking.matcher import Match
from concattrk_ros.tracking.settings import Settings

SMOOTH_IOU = 0.5
"""From this overlap with the expected box, a match simply continues the motion."""
LEAP_IOU = 0.2
"""Under this, it may be another object."""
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

    def ahead(self, box: Box, seconds: float, lead: float = LEAD) -> Box:
        return box.moved(lead * seconds * self._vx, lead * seconds * self._vy)

    def observe(self, before: Box, after: Box, seconds: float, rate: float = LEARNING_RATE) -> None:
        (x0, y0), (x1, y1) = before.centre, after.centre
        self._vx += rate * ((x1 - x0) / seconds - self._vx)
        self._vy += rate * ((y1 - y0) / seconds - self._vy)

    def coast(self, seconds: float) -> None:
        self._vx, self._vy = (speed * math.exp(-seconds / COAST_S) for speed in (self._vx, self._vy))


def stepped(box: Box, match: Match, bounds: Box, settings: Settings) -> Box:
    """The match's centre, with a size that moves towards the match's as far as it can be believed."""
    rate = match.score * match.plausibility * settings.size_rate
    return confined(resized(Box.around(*match.box.centre, box.w, box.h), match.box, rate), bounds)


def resized(box: Box, towards: Box, rate: float) -> Box:
    return Box.around(*box.centre, box.w + rate * (towards.w - box.w), box.h + rate * (towards.h - box.h))


def confined(box: Box, bounds: Box) -> Box:
    """With its centre inside the frame, and neither tiny nor larger than the frame."""
    x, y = box.centre
    return Box.around(
        min(max(x, 0.0), bounds.w),
        min(max(y, 0.0), bounds.h),
        min(max(box.w, MIN_SIZE_PX), bounds.w),
        min(max(box.h, MIN_SIZE_PX), bounds.h),
    )
