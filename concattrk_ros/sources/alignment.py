"""A depth map as the colour camera beside it would have measured it."""

from __future__ import annotations

import math
from typing import NamedTuple

import cv2
import numpy as np

from concattrk_ros.errors import InputError

CELL_MARGIN = 1.1
"""A cell is this much wider than a depth pixel appears, so that a surface leaves none of its cells empty."""
NEAREST_M = 0.15
"""Depth pixels that could not come into view from this distance on are never read."""


class Pinhole(NamedTuple):
    size: tuple[int, int]
    matrix: np.ndarray


class DepthAligner:
    """`rotation` and `translation`, in metres, take a point from the depth camera's optical frame to the colour one's.

    Distortion is left out: a RealSense's depth has none, and its colour a few pixels at most.
    """

    def __init__(self, depth: Pinhole, colour: Pinhole, rotation: np.ndarray, translation: np.ndarray) -> None:
        if not all(
            np.isfinite(camera.matrix).all() and camera.matrix.diagonal().min() > 0 for camera in (depth, colour)
        ):
            raise InputError("camera_info has no valid focal length: the camera is not calibrated")
        self._depth_size, self._colour_size = depth.size, colour.size
        cell_px = np.maximum(1, CELL_MARGIN * colour.matrix.diagonal() / depth.matrix.diagonal())
        self._grid = width, height = [math.ceil(side / cell) for side, cell in zip(colour.size, cell_px)]
        # A calibration measures from pixel centres, and cells are counted from the picture's corner.
        from_corner = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])
        to_grid = np.diag([width / colour.size[0], height / colour.size[1], 1]) @ from_corner @ colour.matrix
        rows, columns = np.indices(depth.size[::-1])
        pixels = np.stack([columns, rows, np.ones_like(rows)])
        rays = np.tensordot(to_grid @ rotation @ np.linalg.inv(depth.matrix), pixels, 1)
        shift = (to_grid @ translation)[:, None, None]
        in_view = self._cells(rays)[1] | self._cells(rays * NEAREST_M + shift)[1]
        left, top, across, down = cv2.boundingRect(in_view.astype(np.uint8))
        self._window = np.s_[top : top + down, left : left + across]
        self._rays, self._shift_mm = rays[(..., *self._window)].astype(np.float32), np.float32(1000) * np.float32(shift)

    def align(self, values: np.ndarray, metres_per_unit: float) -> np.ndarray:
        """Millimetres for each colour pixel: those of the nearest surface, and zero where there is none."""
        if values.shape[::-1] != self._depth_size:
            raise InputError(
                "depth is {}x{}, and its camera_info is for {}x{}".format(*values.shape[::-1], *self._depth_size)
            )
        measured = np.multiply(values[self._window], 1000 * metres_per_unit, dtype=np.float32)
        points = self._rays * measured
        points += self._shift_mm
        cells, seen = self._cells(points)
        seen &= (measured > 0) & (points[2] < 65535)
        cells, millimetres = cells[seen].astype(np.intp), (points[2][seen] + 0.5).astype(np.uint16)
        nearest = np.zeros(self._grid[::-1], np.uint16)
        while len(cells):  # What `np.minimum.at` does, which numpy 1.17 runs fifty times slower.
            nearest.ravel()[cells] = millimetres
            nearer = millimetres < nearest.take(cells)
            cells, millimetres = cells[nearer], millimetres[nearer]
        return cv2.resize(nearest, self._colour_size, interpolation=cv2.INTER_NEAREST)

    def _cells(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The flat index of the cell that each homogeneous point falls in, and whether there is one."""
        width, height = self._grid
        with np.errstate(divide="ignore", invalid="ignore"):
            column, row = np.floor(points[:2] / points[2])
            return row * width + column, (points[2] > 0) & (column >= 0) & (column < width) & (row >= 0) & (
                row < height
            )
