"""Matching a bag's recorded selections to its frames."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from concattrk_ros.sources.bags.recording import Message
from concattrk_ros.sources.raw_image import stamp_seconds
from concattrk_ros.tracking.box import Box
from concattrk_ros.tracking.history import STAMP_TOLERANCE_S

REACH_S = 10.0
"""How long before or after its frame a selection can have been recorded."""
STAND_IN_S = 0.1
"""If the recorder dropped a selection's frame, one that is this much later serves."""


class Selection(NamedTuple):
    time: float
    stamp: float | None
    """None for the newest frame."""
    box: Box | None
    """None ends the track."""


def selections_in(messages: Iterable[Message]) -> list[Selection]:
    selections = []
    for topic, time, content in messages:
        points = None if content is None else content.polygon.points
        accepted = topic.name.endswith("/selected")
        if points is not None and len(points) == 2:
            box, stamp = Box.between(points[0].x, points[0].y, points[1].x, points[1].y), stamp_seconds(content.header)
            # Zero asks for the newest frame, but an accepted selection always carries its frame's own stamp.
            selections.append(Selection(time, stamp if stamp or accepted else None, box))
        elif points == [] and accepted:
            selections.append(Selection(time, None, None))
    return selections


class Schedule:
    """Hands out each selection once, at its frame. Ask it about the frames in order."""

    def __init__(self, selections: list[Selection]) -> None:
        self.unused = len(selections)
        self._later = deque(selections)
        self._near: list[Selection] = []

    def due(self, stamp: float, time: float, next_stamp: float, next_time: float) -> list[Selection]:
        """For the frame recorded at `time`, which stayed the newest until `next_time`."""
        while self._later and self._later[0].time < max(time + REACH_S, next_time):
            self._near.append(self._later.popleft())
        due: list[Selection] = []
        waiting: list[Selection] = []
        for selection in self._near:
            if selection.stamp is None or selection.stamp == stamp == next_stamp:  # Some cameras stamp all alike.
                now = selection.time < next_time
            else:
                now = -STAMP_TOLERANCE_S < stamp - selection.stamp < STAND_IN_S
            if now or selection.time > time - REACH_S:
                (due if now else waiting).append(selection)
        # A late selection for this frame came after, and so overrules, requests that name later frames.
        self._near = [selection for selection in waiting if not due or selection.time >= due[-1].time]
        self.unused -= len(due) + len(waiting) - len(self._near)
        return due
