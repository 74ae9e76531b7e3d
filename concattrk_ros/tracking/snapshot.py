"""The last frame in which the tracker was sure of its target."""

from __future__ import annotations

from functools import cached_property

import cv2
import numpy as np

from concattrk_ros.tracking.box import Box
from concattrk_ros.tracking.frame import Frame

THUMBNAIL_SIZE = (96, 64)
MIN_CORRELATION = 0.2
COLOUR_SAMPLES_PER_SIDE = 12
COLOUR_CORE = 0.75
_TAPER = cv2.createHanningWindow(THUMBNAIL_SIZE, cv2.CV_32F)


class Snapshot:
    """Everything derived from it is worked out only once the target is in doubt, so that tracking pays nothing."""

    def __init__(self, frame: Frame, box: Box) -> None:
        self.frame, self.box = frame.kept(), box
        self._compared: Frame | None = None
        self._shift, self._correlation = (0.0, 0.0), 0.0

    def box_at(self, bounds: Box) -> Box:
        """The target's box at the camera's present resolution."""
        return self.box.carried(self.frame.bounds, bounds)

    def box_in(self, frame: Frame, correlation: float = MIN_CORRELATION) -> Box | None:
        """Where the target would be in `frame` if only the camera had moved, if its movement can be told."""
        shift = self._camera_shift(frame, correlation)
        return shift and self.box_at(frame.bounds).moved(*shift)

    def origin_of(self, box: Box, frame: Frame) -> Box:
        """Where something that is at `box` in `frame` was in this one, if only the camera has moved."""
        dx, dy = self._camera_shift(frame, MIN_CORRELATION) or (0.0, 0.0)
        return box.moved(-dx, -dy).carried(frame.bounds, self.frame.bounds)

    @cached_property
    def _thumbnail(self) -> np.ndarray:
        return _grey_thumbnail(self.frame)

    def _camera_shift(self, frame: Frame, correlation: float) -> tuple[float, float] | None:
        """By phase correlation, in the pixels of `frame`. None if the two pictures have too little in common."""
        if frame is not self._compared:
            (dx, dy), self._correlation = cv2.phaseCorrelate(self._thumbnail, _grey_thumbnail(frame))
            self._shift = dx * frame.width / THUMBNAIL_SIZE[0], dy * frame.height / THUMBNAIL_SIZE[1]
            self._compared = frame
        return self._shift if self._correlation > correlation else None


def core_pixels(frame: Frame, box: Box) -> np.ndarray:
    """A sample of the middle of the box, which holds little background."""
    core = box.scaled(COLOUR_CORE)
    zoom = COLOUR_SAMPLES_PER_SIDE / core.side
    return frame.region(core.centre, zoom, (max(2, round(core.w * zoom)), max(2, round(core.h * zoom))))


def colour_shares(rgb: np.ndarray, bins: int) -> np.ndarray:
    """A histogram that sums to 1, flat, with `bins` levels of each of red, green and blue."""
    counts = cv2.calcHist([rgb], [0, 1, 2], None, [bins] * 3, [0, 256] * 3).ravel()
    return counts / counts.sum()


def _grey_thumbnail(frame: Frame) -> np.ndarray:
    width, height = THUMBNAIL_SIZE
    grey = cv2.cvtColor(frame.thumbnail((2 * width, 2 * height)), cv2.COLOR_RGB2GRAY)
    return cv2.resize(grey, THUMBNAIL_SIZE, interpolation=cv2.INTER_AREA) * _TAPER
