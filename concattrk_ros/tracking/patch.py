"""Following a target that has hardly changed by its pixels alone, for a small share of the network's time."""

from __future__ import annotations

import cv2
import numpy as np

from concattrk_ros.tracking.box import Box
from concattrk_ros.tracking.frame import Frame

SIDE_PX = 20
"""The target is compared at about this size."""
REACH_PX = 8
"""How far from where it is expected, at that size."""
MIN_CORRELATION = 0.8


class Patch:
    """The target in the frame that the network last found it in. It is never updated, so it cannot drift."""

    def __init__(self, frame: Frame, box: Box) -> None:
        self._box, self._zoom = box, SIDE_PX / box.side
        self._size = max(4, round(box.w * self._zoom)), max(4, round(box.h * self._zoom))
        self._pixels = self._cut(frame, box, 0)

    def find(self, frame: Frame, expected: Box) -> Box | None:
        """None if the target has changed, is hidden or may be out of reach."""
        scores = cv2.matchTemplate(self._cut(frame, expected, REACH_PX), self._pixels, cv2.TM_CCOEFF_NORMED)
        _, best, _, (x, y) = cv2.minMaxLoc(scores)
        if best < MIN_CORRELATION or max(abs(x - REACH_PX), abs(y - REACH_PX)) == REACH_PX:
            return None
        dx, dy = x - REACH_PX + _summit(*scores[y, x - 1 : x + 2]), y - REACH_PX + _summit(*scores[y - 1 : y + 2, x])
        return Box.around(*expected.moved(dx / self._zoom, dy / self._zoom).centre, self._box.w, self._box.h)

    def _cut(self, frame: Frame, box: Box, margin: int) -> np.ndarray:
        width, height = self._size
        return frame.shrunk(box.centre, self._zoom, (width + 2 * margin, height + 2 * margin))


def _summit(before: float, top: float, after: float) -> float:
    """Of the parabola through three neighbours, from the middle one."""
    return float((after - before) / (2 * max(2 * top - before - after, 1e-6)))
