"""Things done to footage to take the target away from a tracker."""

from __future__ import annotations

import math

import cv2
import numpy as np

from concattrk_ros.tracking.box import Box

PAINTED_SCALE, SURROUND_SCALE, MARGIN_PX = 1.2, 1.7, 2
WORKING_SIZE = (32, 32)


def painted_out(rgb: np.ndarray, box: Box) -> np.ndarray:
    """A copy in which the box, and a little around it, is filled in from its surroundings."""
    picture, mask = rgb.copy(), np.zeros(rgb.shape[:2], np.uint8)
    mask[_pixels(box.scaled(PAINTED_SCALE))] = 255
    around = _pixels(box.scaled(SURROUND_SCALE))
    if mask[around].size:
        small = (cv2.resize(image[around], WORKING_SIZE, interpolation=cv2.INTER_AREA) for image in (rgb, mask))
        fill = cv2.resize(cv2.inpaint(next(small), next(small), 2, cv2.INPAINT_TELEA), mask[around].shape[::-1])
        np.copyto(picture[around], fill, where=mask[around][..., None] > 0)
    return picture


def shift_for(box: Box, width: int) -> int:
    """A third of the width, towards the side where the target stays in view."""
    return width // 3 if box.centre[0] < width / 2 else -(width // 3)


def shifted(rgb: np.ndarray, pixels: int) -> np.ndarray:
    """What leaves at one side comes in at the other."""
    return np.roll(rgb, pixels, axis=1)


def _pixels(box: Box) -> tuple[slice, slice]:
    rows, columns = (
        slice(max(0, math.floor(start - MARGIN_PX)), max(0, math.ceil(start + length + MARGIN_PX)))
        for start, length in ((box.y, box.h), (box.x, box.w))
    )
    return rows, columns
