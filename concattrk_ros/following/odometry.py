"""The body's pose over time."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from concattrk_ros.errors import InputError
from concattrk_ros.following.mount import turn

KEPT_S = 0.6
"""An image that is stamped longer before the newest pose is on another clock, or too old to steer by."""
KEPT_POSES = 2000
MAX_GAP_S = 0.25
"""A drone can tilt and level again between two poses that are further apart."""
VELOCITY_SPAN_S = 0.1


class Pose(NamedTuple):
    """The body in the odometry's frame, whose z is up."""

    stamp: float
    position: np.ndarray
    rotation: np.ndarray
    frame_id: str = ""

    @property
    def heading(self) -> float:
        return math.atan2(self.rotation[1, 0], self.rotation[0, 0])


def rotation_of(quaternion: Sequence[float]) -> np.ndarray:
    """The quaternion is x, y, z, w."""
    x, y, z, w = quaternion
    sine = math.hypot(x, y, z)
    if not abs(math.hypot(sine, w) - 1) < 0.1:
        raise InputError(f"the orientation {x:g}, {y:g}, {z:g}, {w:g} is not a unit quaternion")
    return turn(np.array([x, y, z]) * (2 * math.atan2(sine, w) / (sine or 1.0)))


class PoseHistory:
    def __init__(self) -> None:
        self._poses: deque[Pose] = deque(maxlen=KEPT_POSES)

    @property
    def newest(self) -> Pose | None:
        return self._poses[-1] if self._poses else None

    def add(self, pose: Pose) -> None:
        if (newest := self.newest) and (pose.stamp < newest.stamp or pose.frame_id != newest.frame_id):
            self._poses.clear()
        elif newest and pose.stamp == newest.stamp:
            return
        self._poses.append(pose)
        while pose.stamp - self._poses[0].stamp > KEPT_S:
            self._poses.popleft()

    def at(self, stamp: float) -> Pose | None:
        """Between the poses on either side. It is never extrapolated."""
        after = None
        for before in reversed(self._poses):
            if before.stamp == stamp:
                return before
            if before.stamp < stamp:
                if after is None or after.stamp - before.stamp > MAX_GAP_S:
                    return None
                share = (stamp - before.stamp) / (after.stamp - before.stamp)
                position = before.position + share * (after.position - before.position)
                turned = cv2.Rodrigues(after.rotation @ before.rotation.T)[0]
                return Pose(stamp, position, turn(share * turned) @ before.rotation, after.frame_id)
            after = before
        return None

    def velocity(self, pose: Pose) -> np.ndarray:
        """Just before `pose`. Drivers disagree on the frame of a message's own twist."""
        return (pose.position - (self.at(pose.stamp - VELOCITY_SPAN_S) or pose).position) / VELOCITY_SPAN_S
