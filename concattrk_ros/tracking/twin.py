"""Something beside the target that looks just like it. Only motion can tell the two apart."""

from __future__ import annotations

from collections import deque

import cv2
import numpy as np

from concattrk_ros.tracking.box import Box
from concattrk_ros.tracking.frame import Frame
from concattrk_ros.tracking.motion import Motion

TWIN_SCORE = 0.12
"""A second candidate is compared with the target from this score. The networks favour whichever is more central."""
SCAN_SIDE_PX, SCAN_CORRELATION = 12, 0.78
SCAN_REACH = (0.7, 2.2)
"""From where to where the scan looks for a twin, in the target's widths and heights."""
APPROACH_S, APPROACH_REACH = 0.5, 8
"""The most time over which a twin's approach is measured, and how many times as far it is carried on."""
CLEAR_GAP = 1.15
"""Two boxes are clear of each other if they would still not meet at this scale."""
STRAY_IOU = 0.15
SMOOTHING_S = 1 / 3
"""A course is carried far ahead, so its velocity is smoothed more than the search crop's."""
HIDDEN_S = 3.0
"""How long a twin that was last seen coming closer may be lying on the target."""


class Twin:
    """Where the two touch, the box can slip from one to the other with no drop in score or leap.

    So the target's course is carried on from when they were last clear of each other, and the box must keep to it.
    """

    def __init__(self, target: Box) -> None:
        self._origin, self._origin_s = target, 0.0
        self._motion = Motion()
        self._closing = False
        self._distance = 0.0
        self._unseen_s = HIDDEN_S
        self._now = 0.0
        self._approach: deque[tuple[float, np.ndarray]] = deque()
        """When, and where from the target, the twin was lately seen clear of it."""

    @property
    def near(self) -> bool:
        """Whether one was seen so lately that a target which is found again may well be it."""
        return self._unseen_s < HIDDEN_S

    def course(self, seconds: float) -> Box | None:
        """Where the target should be after `seconds` more, if a twin may have touched it. Call it on every frame."""
        self._now += seconds
        self._origin_s += seconds
        self._closing &= self._origin_s < HIDDEN_S
        return self._motion.ahead(self._origin, self._origin_s, lead=1.0) if self._closing else None

    def turned_back(self, box: Box, twin: Box) -> bool:
        """Whether a twin that should have passed the box by now is still on the side that it came from.

        The two have then most likely changed places. Unlike the course, this holds however the camera moves.
        """
        if not (self._closing and len(self._approach) > 1):
            return False
        (began, first), (ended, last) = self._approach[0], self._approach[-1]
        expected = last + (last - first) * min((self._now - ended) / (ended - began), APPROACH_REACH)
        seen = np.subtract(twin.centre, box.centre)
        return bool(expected @ last < 0 and expected @ seen < 0 < last @ seen)

    def restart_course(self, target: Box) -> None:
        """The target has turned: nothing like it is on the course."""
        self._origin = self._motion.ahead(target, -self._origin_s, lead=1.0)

    def drop_course(self) -> None:
        self._origin_s = HIDDEN_S

    def observe(self, before: Box, box: Box, twin: Box | None, seconds: float, *, trusted: bool) -> None:
        """Call it on each frame on which the box has stayed on one thing."""
        clear = twin is not None and not twin.scaled(CLEAR_GAP).intersection(box.scaled(CLEAR_GAP)).area
        self._unseen_s += seconds
        if clear if self._closing else trusted:
            self._motion.observe(before, box, seconds, min(1.0, seconds / SMOOTHING_S))
            self._origin, self._origin_s = box, 0.0
        if twin and clear:
            self._approach.append((self._now, np.subtract(twin.centre, box.centre)))
            while self._now - self._approach[0][0] > APPROACH_S:
                self._approach.popleft()
        if twin:
            self._closing = not (clear and self.near and twin.distance(box) > self._distance)
            self._distance, self._unseen_s = twin.distance(box), 0.0


def repeated_nearby(frame: Frame, box: Box) -> Box | None:
    """The place around `box` whose pattern is most like its own, if any is much like it.

    The networks are trained to pass over look-alikes, so they often do not offer a twin as a second candidate.
    """
    zoom = SCAN_SIDE_PX / box.side
    width, height = max(3, round(box.w * zoom)), max(3, round(box.h * zoom))
    reach_x, reach_y = (round(SCAN_REACH[1] * max(side, SCAN_SIDE_PX)) for side in (width, height))
    rgb = frame.shrunk(box.centre, zoom, (width + 2 * reach_x, height + 2 * reach_y))
    around = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    scores = cv2.matchTemplate(around, around[reach_y:-reach_y, reach_x:-reach_x], cv2.TM_CCOEFF_NORMED)
    scores[scores < cv2.dilate(scores, np.ones((3, 3), np.uint8))] = 0
    own_x, own_y = int(SCAN_REACH[0] * width), int(SCAN_REACH[0] * height)
    scores[reach_y - own_y : reach_y + own_y + 1, reach_x - own_x : reach_x + own_x + 1] = 0
    _, best, _, (x, y) = cv2.minMaxLoc(scores[1:-1, 1:-1])
    return box.moved((x + 1 - reach_x) / zoom, (y + 1 - reach_y) / zoom) if best > SCAN_CORRELATION else None
