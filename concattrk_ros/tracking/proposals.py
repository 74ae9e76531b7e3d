"""Cheap guesses at where a lost target is, so that the network looks in likely places first."""

from __future__ import annotations

import math
from typing import NamedTuple

import cv2
import numpy as np

from concattrk_ros.tracking.box import Box
from concattrk_ros.tracking.frame import Frame
from concattrk_ros.tracking.snapshot import Snapshot, colour_shares, core_pixels

TARGET_SIDE_PX = 8
"""Frames are scanned shrunk until the target is this big."""
BLOCK_SIZE_PX = (176, 132)
"""How much of the shrunken frame one call scans."""
PATCH_MARGIN = 1.3
COLOUR_BINS = 12
COLOUR_WEIGHT = 0.5
SURROUND_WEIGHT = 0.7
PEAKS_PER_BLOCK = 10
PEAK_RADIUS_PX = 10


class Proposal(NamedTuple):
    strength: float
    box: Box


class Proposer:
    """Scores places by correlation with the target's grey patch, and by colours that only the target had."""

    def __init__(self, snapshot: Snapshot, bounds: Box) -> None:
        then, known = snapshot.frame, snapshot.box
        self._target = snapshot.box_at(bounds)
        self._zoom = min(1.0, TARGET_SIDE_PX / self._target.side)
        width, height = self._target.w * self._zoom, self._target.h * self._zoom
        self._kernel = max(2, round(width)), max(2, round(height))
        patch_size = max(3, round(PATCH_MARGIN * width)), max(3, round(PATCH_MARGIN * height))
        self._patch = cv2.cvtColor(then.shrunk(known.centre, width / known.w, patch_size), cv2.COLOR_RGB2GRAY)
        own = colour_shares(core_pixels(then, known), COLOUR_BINS)
        everywhere = colour_shares(then.thumbnail((96, 64)), COLOUR_BINS) * (then.bounds.area / known.area)
        self._ownership = np.sqrt(own / (own + everywhere + 1e-4)).astype(np.float32)
        self._strongest_colour = 0.0
        self.block_size = tuple(side / self._zoom for side in BLOCK_SIZE_PX)
        """In the frame's pixels."""

    def forget(self) -> None:
        """Colours are scored against the best of the recent scans, which says nothing of a new view."""
        self._strongest_colour = 0.0

    def scan(self, frame: Frame, block: Box) -> list[Proposal]:
        width, height = math.ceil(block.w * self._zoom), math.ceil(block.h * self._zoom)
        patch_height, patch_width = self._patch.shape
        picture = frame.shrunk(block.centre, self._zoom, (width + patch_width - 1, height + patch_height - 1))
        strength = cv2.matchTemplate(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), self._patch, cv2.TM_CCOEFF_NORMED)
        colour = self._colour_contrast(picture)[patch_height // 2 :, patch_width // 2 :][:height, :width]
        self._strongest_colour = max(0.98 * self._strongest_colour, float(colour.max()), 1e-3)
        strength += colour * (COLOUR_WEIGHT / self._strongest_colour)
        proposals: list[Proposal] = []
        while len(proposals) < PEAKS_PER_BLOCK:
            y, x = divmod(int(strength.argmax()), width)
            if strength[y, x] == -np.inf:
                break
            place = block.moved((x - (width - 1) / 2) / self._zoom, (y - (height - 1) / 2) / self._zoom)
            proposals.append(Proposal(float(strength[y, x]), Box.around(*place.centre, *self._target[2:])))
            top, left = max(0, y - PEAK_RADIUS_PX), max(0, x - PEAK_RADIUS_PX)
            strength[top : y + PEAK_RADIUS_PX + 1, left : x + PEAK_RADIUS_PX + 1] = -np.inf
        return proposals

    def _colour_contrast(self, picture: np.ndarray) -> np.ndarray:
        levels = (picture.astype(np.uint16) * COLOUR_BINS) >> 8
        owned = self._ownership.take((levels[..., 0] * COLOUR_BINS + levels[..., 1]) * COLOUR_BINS + levels[..., 2])
        width, height = self._kernel
        return cv2.blur(owned, (width, height)) - SURROUND_WEIGHT * cv2.blur(owned, (2 * width, 2 * height))
