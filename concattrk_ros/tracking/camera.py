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
LEAST_FOCAL = 0.05
"""As a share of the image's longer side. The widest fisheye has three times that, and an identity matrix far less."""
LANDMARKS = np.array([(0, 0), (-0.5, 0), (0.5, 0), (0, -0.5), (0, 0.5)])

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
    """A calibration as `sensor_msgs/CameraInfo` gives it: of the whole sensor. Images may be a binned part of that."""

    def __init__(
        self,
        size: tuple[int, int],
        matrix: Sequence[float],
        model: str,
        distortion: Sequence[float],
        region: Box | None = None,
        binning: tuple[int, int] = (1, 1),
    ) -> None:
        self._size, self._region, self._binning = size, region or Box(0, 0, *size), binning
        self._matrix = np.array(matrix, np.float64).reshape(3, 3)
        self._distortion = np.array(distortion if len(distortion) else [0.0] * 4, np.float64)
        self._focal, self._centre = self._matrix.diagonal()[:2], self._matrix[:2, 2]
        if not (
            np.isfinite([*self._matrix.flat, *self._distortion]).all() and min(self._focal) > LEAST_FOCAL * max(size)
        ):
            raise InputError("camera_info has no valid focal length: the camera is not calibrated")
        if not ((self._centre > 0) & (self._centre < size)).all():
            raise InputError("camera_info's principal point, {:g}, {:g}, is outside {}x{}".format(*self._centre, *size))
        fisheye = model == "equidistant"
        counts = (4,) if fisheye else (4, 5, 8, 12, 14) if model in PINHOLE_MODELS else ()
        if len(self._distortion) not in counts:
            raise InputError(f"camera_info's distortion, {model!r} with {len(distortion)} terms, is not supported")
        self._fisheye_table = _fisheye_table(self._distortion) if fisheye else None

    def rays(self, box: Box, image_size: tuple[int, int]) -> np.ndarray:
        """Unit vectors to the box's centre, then to the middles of its left, right, top and bottom edges.

        x is right, y down and z forward. A row is NaN where the calibration gives that pixel no ray.
        """
        pixels = self._on_sensor(box.centre + LANDMARKS * (box.w, box.h), image_size) - 0.5  # From pixel centres.
        if self._fisheye_table:
            distorted = (pixels - self._centre) / self._focal
            radii = np.hypot(*distorted.T).clip(1e-12)
            angles = np.interp(radii, *self._fisheye_table, right=np.nan)
            return np.column_stack([distorted * (np.sin(angles) / radii)[:, None], np.cos(angles)])
        lens = self._matrix, self._distortion
        rays = np.ones((len(pixels), 3))
        rays[:, :2] = _undistort(pixels[:, None], *lens, R=None, P=None, criteria=UNDISTORT_UNTIL)[:, 0]
        if self._distortion.any():  # Beyond where a model was fitted, the iteration ends anywhere.
            again = cv2.projectPoints(rays, np.zeros(3), np.zeros(3), *lens)[0][:, 0]
            rays[~(np.hypot(*(again - pixels).T) < 1)] = np.nan
        return rays / np.linalg.norm(rays, axis=1, keepdims=True)

    def _on_sensor(self, pixels: np.ndarray, image_size: tuple[int, int]) -> np.ndarray:
        if image_size == self._size:  # Some drivers state their binning, and calibrate the binned image all the same.
            return pixels
        expected = int(self._region.w // self._binning[0]), int(self._region.h // self._binning[1])
        if image_size != expected:
            raise InputError("camera_info is for {}x{} and images are {}x{}".format(*expected, *image_size))
        return pixels * self._binning + self._region[:2]


def _fisheye_table(terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Distorted radii and their angles off the axis, for as long as they grow. OpenCV's inverse stops at 90°."""
    angles = np.linspace(0, np.pi, 2048)
    radii = angles * np.polyval([*terms[::-1], 1.0], angles**2)
    count = 1 + np.append(np.diff(radii) > 0, False).argmin()
    return radii[:count], angles[:count]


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
