"""The box's size from frame to frame, which strides, shadows and the picture's edge all disturb."""

from __future__ import annotations

import math
from collections import deque

import numpy as np

from concattrk_ros.following.ground import Sighting
from concattrk_ros.following.odometry import MAX_GAP_S

SIZE_MEMORY_S = 0.7
JITTER, LEAP = 0.1, 3.0
"""In rad/s. Only a box that crosses the picture between these speeds shows how the clocks differ."""
OPPOSITE_RAY = 2, 1, 4, 3
"""For each of a sighting's edges."""


class Outline:
    def __init__(self) -> None:
        self._recent: deque[Sighting] = deque(maxlen=2)

    def steadied(self, sighting: Sighting) -> tuple[Sighting, np.ndarray]:
        """The sighting with its size smoothed, and how fast it crosses the picture."""
        recent, sweep = self._recent, np.zeros(3)
        if recent and not self._continues(recent[-1], sighting):
            recent.clear()
        if recent:
            if not any(recent[-1].cut):
                sighting = _resized(sighting, recent[-1])
            sweep = _sweep(recent[0], sighting)
        recent.append(sighting)
        return sighting, sweep * (math.hypot(*sweep) > JITTER)

    @staticmethod
    def _continues(last: Sighting, sighting: Sighting) -> bool:
        follows = last.track_id == sighting.track_id and 0 < sighting.stamp - last.stamp < MAX_GAP_S
        return follows and math.hypot(*_sweep(last, sighting)) < LEAP


def _sweep(before: Sighting, after: Sighting) -> np.ndarray:
    return (after.rays[0] - before.rays[0]) / (after.stamp - before.stamp)


def _resized(sighting: Sighting, whole: Sighting) -> Sighting:
    """A box that the picture cuts on one side keeps its last size, measured from its other side."""
    if sum(sighting.cut) > 1:
        return sighting
    if any(sighting.cut):
        anchor, memory = OPPOSITE_RAY[sighting.cut.index(True)], 1.0
    else:
        anchor, memory = 0, math.exp((whole.stamp - sighting.stamp) / SIZE_MEMORY_S)
    moved = whole.rays - whole.rays[anchor] + sighting.rays[anchor]
    rays = sighting.rays + memory * (moved - sighting.rays)
    return sighting._replace(rays=rays / np.linalg.norm(rays, axis=1, keepdims=True), cut=whole.cut)
