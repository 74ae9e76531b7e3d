"""A camera frame, and the crops that the networks take from it."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np

from concattrk_ros.errors import InputError
from concattrk_ros.tracking.box import Box

MIN_SIDE_PX = 16
MAX_SIDE_PX = 8192
PAD_RGB = (124, 116, 104)
"""What the networks were trained to see outside the image."""
DIM_LEVEL, MAX_GAIN = 64, 8.0
"""The networks hardly see in a frame whose bright parts are under this level, so its crops are amplified."""
NOISY_GAIN = 3.0
"""From this gain the noise hides more than smoothing does."""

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
        crop, gain = self._cut(centre, zoom, (side, side))
        return cv2.GaussianBlur(crop, (0, 0), min(max(zoom, 1.0), 3.0)) if gain > NOISY_GAIN else crop

    def region(self, centre: tuple[float, float], zoom: float, size: tuple[int, int]) -> np.ndarray:
        """As `crop`, of any width and height, and never smoothed."""
        return self._cut(centre, zoom, size)[0]

    def shrunk(self, centre: tuple[float, float], zoom: float, size: tuple[int, int]) -> np.ndarray:
        """As `region`, averaging four samples to a pixel where the frame has them, against aliasing."""
        if zoom > 0.6:
            return self.region(centre, zoom, size)
        return cv2.resize(self.region(centre, 2 * zoom, (2 * size[0], 2 * size[1])), size, interpolation=cv2.INTER_AREA)

    def thumbnail(self, size: tuple[int, int]) -> np.ndarray:
        """The whole picture in RGB, from a sample of its pixels."""
        return self._amplified(self._as_rgb(cv2.resize(self.pixels, size, interpolation=cv2.INTER_NEAREST)), self._gain)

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

    def _cut(self, centre: tuple[float, float], zoom: float, size: tuple[int, int]) -> tuple[np.ndarray, float]:
        """The region and its gain, which never washes out something bright in it, such as a lit car at night."""
        # Boxes measure from pixel edges, and OpenCV from pixel centres.
        left, top = (along - 0.5 - (side - 1) / (2 * zoom) for along, side in zip(centre, size))
        matrix, flags = np.array([[1 / zoom, 0, left], [0, 1 / zoom, top]]), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP

        def cut(pad: Sequence[float]) -> np.ndarray:
            return self._as_rgb(cv2.warpAffine(self.pixels, matrix, size, flags=flags, borderValue=pad))

        gain = self._gain if self._gain == 1 else min(self._gain, 255 / _bright_level(cut([0]), 64, 0.004))
        return self._amplified(cut([level / gain for level in self._pad]), gain), gain

    @cached_property
    def _gain(self) -> float:
        colours = self.pixels[..., :3] if self.pixels.ndim == 3 else self.pixels
        return min(MAX_GAIN, max(1.0, DIM_LEVEL / _bright_level(colours, 10, 0.05)) ** 2)

    @staticmethod
    def _amplified(rgb: np.ndarray, gain: float) -> np.ndarray:
        return rgb if gain == 1 else cv2.convertScaleAbs(rgb, alpha=gain)

    def _as_rgb(self, pixels: np.ndarray) -> np.ndarray:
        return pixels if self._conversion is None else cv2.cvtColor(pixels, self._conversion)


def _bright_level(pixels: np.ndarray, samples: int, share: float) -> int:
    """The level that this share of the values reach, from about `samples` pixels along each side. At least 1."""
    rows, columns = (max(1, side // samples) for side in pixels.shape[:2])
    levels = np.sort(pixels[::rows, ::columns], axis=None, kind="stable")
    return max(1, int(levels[-1 - int(share * len(levels))]))
