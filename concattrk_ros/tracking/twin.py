"""Something beside the target that looks just like it. Only motion can tell the two apart."""

from __future__ import annotations

from concattrk_ros.tracking.box import Box
from concattrk_ros.tracking.motion import Motion

TWIN_SCORE = 0.12
"""A second candidate is compared with the target from this score. The networks favour whichever is more central."""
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

    @property
    def near(self) -> bool:
        """Whether one was seen so lately that a target which is found again may well be it."""
        return self._unseen_s < HIDDEN_S

    def course(self, seconds: float) -> Box | None:
        """Where the target should be after `seconds` more, if a twin may have touched it. Call it on every frame."""
        self._origin_s += seconds
        self._closing &= self._origin_s < HIDDEN_S
        return self._motion.ahead(self._origin, self._origin_s, lead=1.0) if self._closing else None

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
        if twin:
            self._closing = not (clear and self.near and twin.distance(box) > self._distance)
            self._distance, self._unseen_s = twin.distance(box), 0.0
