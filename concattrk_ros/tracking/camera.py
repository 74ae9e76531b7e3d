"""From a box in pixels to a direction, and with depth to a position, in the camera's optical frame."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from concattrk_ros.errors import InputError
from concattrk_ros.options import Options, option
from concattrk_ros.tracking.box import Box

PINHOLE_MODELS = ("", "plumb_bob", "rational_polynomial")
UNDISTORT_UNTIL = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 1e-3)
# OpenCV 5 merged the variant that takes a stopping rule into the plain function.
_undistort = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)

CORE_SHARE = 0.5
"""Depth is read from this share of the box's width and height, around its centre."""
SAMPLES_PER_SIDE = 24
SURFACE_SHARE = 0.3
SURFACE_THICKNESS = 0.1
"""As a share of the distance."""


@dataclass(frozen=True)
class DepthSettings(Options):
    min_depth: float = option(0.2, "No position is given for a nearer target.", (0.0, 1000.0), "m")
    max_depth: float = option(5.0, "Nor for a farther one: a D435's error grows fast past 3 m.", (0.0, 1000.0), "m")
    depth_tolerance: float = option(0.02, "Greatest gap between a depth and a colour frame's stamps.", (0.0, 1.0), "s")


class Lens:
    """A calibration, as `sensor_msgs/CameraInfo` gives it."""

    def __init__(self, size: tuple[int, int], matrix: Sequence[float], model: str, distortion: Sequence[float]) -> None:
        self.size = size
        self._matrix = np.array(matrix, np.float64).reshape(3, 3)
        self._distortion = np.array(distortion if len(distortion) else [0.0] * 4, np.float64)
        self._fisheye = model == "equidistant"
        if not (np.isfinite([*self._matrix.flat, *self._distortion]).all() and self._matrix.diagonal().min() > 0):
            raise InputError("camera_info has no valid focal length: the camera is not calibrated")
        counts = (4,) if self._fisheye else (4, 5, 8, 12, 14) if model in PINHOLE_MODELS else ()
        if len(self._distortion) not in counts:
            raise InputError(f"camera_info's distortion, {model!r} with {len(distortion)} terms, is not supported")

    def ray(self, box: Box) -> np.ndarray:
        """The unit vector to the box's centre: x right, y down, z forward."""
        pixel = np.array([[box.centre]]) - 0.5  # A calibration measures from pixel centres.
        if self._fisheye:
            point = cv2.fisheye.undistortPoints(pixel, self._matrix, self._distortion)
        else:
            point = _undistort(pixel, self._matrix, self._distortion, R=None, P=None, criteria=UNDISTORT_UNTIL)
        ray = np.append(point, 1.0)
        return ray / np.linalg.norm(ray)


def target_depth(depth: np.ndarray, metres_per_unit: float, box: Box, settings: DepthSettings) -> float | None:
    """Metres along the optical axis to the nearest surface that fills enough of the box's middle.

    Holes count as pixels with no surface, so the background seen around an unmeasured target does not stand in.
    """
    core = Box.around(*box.centre, CORE_SHARE * box.w, CORE_SHARE * box.h)
    steps = (np.arange(SAMPLES_PER_SIDE) + 0.5) / SAMPLES_PER_SIDE
    rows = (core.y + core.h * steps).astype(int).clip(0, depth.shape[0] - 1)
    columns = (core.x + core.w * steps).astype(int).clip(0, depth.shape[1] - 1)
    samples = np.nan_to_num(depth[rows[:, None], columns] * metres_per_unit, posinf=0.0)
    measured = np.sort(samples[samples > 0])
    ends = np.searchsorted(measured, measured * (1 + SURFACE_THICKNESS), side="right")
    surfaces = np.flatnonzero(ends - np.arange(len(measured)) >= SURFACE_SHARE * samples.size)
    if not len(surfaces):
        return None
    metres = float(np.median(measured[surfaces[0] : ends[surfaces[0]]]))
    middle = samples[(slice(SAMPLES_PER_SIDE // 4, -SAMPLES_PER_SIDE // 4),) * 2]
    if (np.abs(middle - metres) <= SURFACE_THICKNESS * metres).mean() < SURFACE_SHARE:
        return None  # The surface surrounds the target instead of being it.
    return metres if settings.min_depth <= metres <= settings.max_depth else None
