"""One frame's measurement of where the target is, from depth or from the ground, and how wrong it may be."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from concattrk_ros.errors import InputError
from concattrk_ros.options import Options, option
from concattrk_ros.tracking.box import Box
from concattrk_ros.tracking.camera import Lens

DOWN = np.array([0.0, 0.0, -1.0])
BOX_ERROR, BOX_JITTER = 0.06, 0.03
"""How far a box's edge is from the target's, lastingly and from frame to frame, as shares of its longer side."""
DEPTH_ERROR_PER_M2 = 0.01
"""A stereo camera's error grows with the square of the distance."""
FOOTPRINT = 0.4
"""How far the target's middle may be from the part of it that is measured, as a share of the box's shorter side."""
LEAST_ERROR_M = 0.06
CUT_PX = 2.0


@dataclass(frozen=True)
class GroundSettings(Options):
    ground_z: float = option(0.0, "The height of the ground in the odometry's frame.", (-10000.0, 10000.0), "m")
    min_depression: float = option(10.0, "A flatter ray to the ground gives no range.", (1.0, 90.0), "degrees")
    attitude_error: float = option(0.5, "Standard error of the attitude and the mount.", (0.01, 20.0), "degrees")
    height_error: float = option(0.3, "Standard error of the height above the target's ground.", (0.0, 100.0), "m")
    clock_error: float = option(0.03, "Standard error between the images' stamps and the odometry's.", (0.0, 1.0), "s")


class Sighting(NamedTuple):
    """A box, as seen from the camera."""

    stamp: float
    track_id: int
    rays: np.ndarray
    """Unit vectors to its centre, then to the middles of its left, right, top and bottom edges."""
    cut: tuple[bool, ...]
    """Whether each of those edges is the picture's own, beyond which the target may go on."""
    range_m: float | None = None
    """To the centre, by depth."""
    tag: Any = None
    """The caller's own, handed back with the target."""


def sighting_of(box: Box, image_size: tuple[int, int], lens: Lens, stamp: float, track_id: int) -> Sighting:
    margins = box.x, image_size[0] - box.x - box.w, box.y, image_size[1] - box.y - box.h
    return Sighting(stamp, track_id, lens.rays(box, image_size), tuple(margin < CUT_PX for margin in margins))


class Fix(NamedTuple):
    position: np.ndarray
    noise: np.ndarray
    """The covariance of what changes from frame to frame."""
    bias: np.ndarray
    """The covariance of what does not, so that no filter averages it away."""
    scale_error: float
    """The standard error of the range, as a share of it, that the bias causes."""
    slip: np.ndarray
    """How far the position is off for each second that the pose is too early."""
    by_depth: bool


def fix(sighting: Sighting, sweep: np.ndarray, camera: np.ndarray, settings: GroundSettings) -> Fix:
    """`sweep` is how fast the rays move across the picture. It, they and the camera are in the odometry's frame."""
    height = camera[2] - settings.ground_z
    if height <= 0:
        raise InputError(f"the odometry is {-height:.1f} m under the ground: its z must be up, or set ground_z")
    centre, left, right, top, bottom = sighting.rays
    short_side, long_side = sorted(math.hypot(*side) for side in (right - left, bottom - top))
    if sighting.range_m is None:
        ray = _foot(sighting)
        if -ray[2] < math.sin(math.radians(settings.min_depression)):
            raise InputError(f"the target is less than min_depression, {settings.min_depression:g}°, below the horizon")
        range_m, scale_error = height / -ray[2], settings.height_error / height
        # A ray that swings slides along the ground.
        swing = range_m * (np.eye(3) - np.outer(ray, DOWN) / -ray[2])
        along = scale_error * range_m * ray * (1, 1, 0)
    else:
        ray, range_m = centre, sighting.range_m
        scale_error = DEPTH_ERROR_PER_M2 * range_m
        swing, along = range_m * np.eye(3), scale_error * range_m * ray
    per_radian = swing @ (np.eye(3) - np.outer(ray, ray)) @ swing.T
    attitude, box = math.radians(settings.attitude_error) ** 2, (BOX_ERROR * long_side) ** 2
    noise = (attitude + (BOX_JITTER * long_side) ** 2) * per_radian + LEAST_ERROR_M**2 * np.eye(3)
    extent = (FOOTPRINT * short_side * range_m) ** 2 * np.eye(3)
    bias = (attitude + box) * per_radian + np.outer(along, along) + extent + np.diag([0, 0, settings.height_error**2])
    return Fix(camera + range_m * ray, noise, bias, scale_error, swing @ sweep, sighting.range_m is not None)


def _foot(sighting: Sighting) -> np.ndarray:
    """From the box's centre, the way that things fall in the picture: to its edge, or to the point under the camera."""
    centre, left, right, top, bottom = sighting.rays
    half_sides = np.stack([right - left, bottom - top], 1) / 2
    fall = DOWN / max(-centre[2], 1e-3) - centre
    steps = np.linalg.solve(half_sides.T @ half_sides, half_sides.T @ fall)
    axis = int(np.abs(steps).argmax())
    if abs(steps[axis]) > 1 and sighting.cut[2 * axis + (steps[axis] > 0)]:
        raise InputError("the target's foot is outside the picture")
    # The edge shows the near side of the foot. A target is about as deep as it is wide, and its depth is foreshortened.
    lengths = np.hypot.reduce(half_sides)
    inset = lengths[1 - axis] * -centre[2]
    ray = centre + half_sides @ steps * max(0.0, 1 - inset / lengths[axis]) / max(1.0, abs(steps[axis]))
    return ray / math.hypot(*ray)
