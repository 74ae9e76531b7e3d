"""How the camera sits on the body."""

from __future__ import annotations

import functools
import math
from dataclasses import dataclass

import cv2
import numpy as np

from concattrk_ros.options import UNSTATED, Options, option

OPTICAL_TO_LEVEL = np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]])
"""From x right, y down and z ahead to x ahead, y left and z up."""
NO_MOUNT = "the camera's mount is unknown: set camera_pitch, to 0 for a level camera"


@dataclass(frozen=True)
class Mount(Options):
    """From a level camera that looks forward, by REP 103: first the yaw, then the pitch, then the roll."""

    camera_pitch: float = option(UNSTATED, "How far the camera looks down. None is assumed.", (-90.0, 90.0), "degrees")
    camera_roll: float = option(0.0, "Clockwise, seen from behind it: 180 is upside down.", (-360.0, 360.0), "degrees")
    camera_yaw: float = option(0.0, "How far it looks to the left.", (-360.0, 360.0), "degrees")

    @property
    def stated(self) -> bool:
        return not math.isnan(self.camera_pitch)

    @functools.cached_property
    def rotation(self) -> np.ndarray:
        """From the optical frame to the body's."""
        roll, pitch, yaw = np.diag(np.radians([self.camera_roll, self.camera_pitch, self.camera_yaw]))
        return turn(yaw) @ turn(pitch) @ turn(roll) @ OPTICAL_TO_LEVEL


def turn(vector: np.ndarray) -> np.ndarray:
    """The rotation about this vector, by its length in radians."""
    return cv2.Rodrigues(vector)[0]
