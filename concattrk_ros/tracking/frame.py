"""A camera frame, and the crops that the networks take from it."""

from __future__ import annotations

import copy

import cv2
import numpy as np

from concattrk_ros.errors import InputError
from concattrk_ros.tracking.box import Box

MIN_SIDE_PX = 16
MAX_SIDE_PX = 8192
PAD_RGB = (124, 116, 104)
"""What the networks were trained to see outside the image."""

_TO_RGB = {
    (1, False): cv2.COLOR_GRAY2RGB,
    (1, True): cv2.COLOR_GRAY2RGB,
    (3, True): cv2.COLOR_BGR2RGB,
    (4, False): cv2.COLOR_RGBA2RGB,
    (4, True): cv2.COLOR_BGRA2RGB,
}


def check_frame_size(width: int, height: int) -> None:
    if not (min(width, height) >= MIN_SIDE_PX and max(width, height) <= MAX_SIDE_PX):
        raise InputError(f"a frame's sides must be {MIN_SIDE_PX} to {MAX_SIDE_PX} pixels, not {width}x{height}")


class Frame:
    """A view of uint8 pixels: grey, or three or four channels. Only crops are ever converted to RGB.

    Pass `borrowed=False` when nothing will write to the pixels again, and they will never be copied.
    """

    def __init__(self, pixels: np.ndarray, *, bgr: bool = False, borrowed: bool = True) -> None:
        if not isinstance(pixels, np.ndarray):
            raise InputError(f"a frame must be a numpy array, not {type(pixels).__name__}")
        channels = pixels.shape[2] if pixels.ndim == 3 else 1
        if pixels.dtype != np.uint8 or pixels.ndim not in (2, 3) or channels not in (1, 3, 4):
            raise InputError(f"a frame must be HxW, HxWx3 or HxWx4 uint8, not {pixels.shape} {pixels.dtype}")
        if channels == 3 and pixels.strides[2] < 0:  # The usual `bgr[..., ::-1]`, which OpenCV would copy whole.
            pixels, bgr = pixels[..., ::-1], not bgr
        self.height, self.width = pixels.shape[:2]
        check_frame_size(self.width, self.height)
        self.pixels, self._borrowed = pixels, borrowed
        self._conversion = _TO_RGB.get((channels, bgr))
        self._pad = (PAD_RGB[1],) if channels == 1 else PAD_RGB[::-1] if bgr else PAD_RGB

    @classmethod
    def of(cls, rgb: np.ndarray | Frame) -> Frame:
        return rgb if isinstance(rgb, Frame) else cls(rgb)

    @property
    def is_bgr(self) -> bool:
        """Whether `pixels` is as OpenCV likes it."""
        return self._conversion == cv2.COLOR_BGR2RGB

    @property
    def bounds(self) -> Box:
        return Box(0.0, 0.0, float(self.width), float(self.height))

    def crop(self, centre: tuple[float, float], zoom: float, side: int) -> np.ndarray:
        """The RGB square of `side` pixels around `centre`, with `zoom` crop pixels to each of the frame's."""
        return self.region(centre, zoom, (side, side))

    def region(self, centre: tuple[float, float], zoom: float, size: tuple[int, int]) -> np.ndarray:
        """As `crop`, of any width and height."""
        # Boxes measure from pixel edges, and OpenCV from pixel centres.
        left, top = (along - 0.5 - (side - 1) / (2 * zoom) for along, side in zip(centre, size))
        crop = cv2.warpAffine(
            self.pixels,
            np.array([[1 / zoom, 0, left], [0, 1 / zoom, top]]),
            size,
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderValue=self._pad,
        )
        return self._as_rgb(crop)

    def thumbnail(self, size: tuple[int, int]) -> np.ndarray:
        """The whole picture in RGB, from a sample of its pixels."""
        return self._as_rgb(cv2.resize(self.pixels, size, interpolation=cv2.INTER_NEAREST))

    def kept(self) -> Frame:
        """A frame that outlives the caller's buffer, which a camera driver may fill again."""
        if not self._borrowed:
            return self
        kept = copy.copy(self)
        kept.pixels, kept._borrowed = self.pixels.copy(), False
        return kept

    def rgb(self) -> np.ndarray:
        """The whole picture, for people to look at. It may be a view: copy it before drawing."""
        return self._as_rgb(self.pixels)

    def _as_rgb(self, pixels: np.ndarray) -> np.ndarray:
        return pixels if self._conversion is None else cv2.cvtColor(pixels, self._conversion)
