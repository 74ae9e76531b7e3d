"""The pixels of an image message, whether rclpy or a bag reader made the message."""

from __future__ import annotations

from typing import Any

import cv2
import numpy as np

from concattrk_ros.errors import InputError
from concattrk_ros.tracking.frame import Frame, check_frame_size

COLOUR_CHANNELS = {"rgb8": 3, "bgr8": 3, "rgba8": 4, "bgra8": 4, "mono8": 1}
DEPTH_UNITS = {"16UC1": ("u2", 0.001), "mono16": ("u2", 0.001), "32FC1": ("f4", 1.0)}
JPEG_FORMAT = "rgb8; jpeg compressed bgr8"
OPTICAL_FRAME = "camera_color_optical_frame"


def stamp_seconds(header: Any) -> float:
    return float(header.stamp.sec + header.stamp.nanosec * 1e-9)


def stamp_parts(seconds: float) -> tuple[int, int]:
    """Seconds and nanoseconds, to the microsecond that a float still holds of today's date."""
    return divmod(round(seconds * 1e6) * 1000, 10**9)


def colour_view(image: Any) -> Frame:
    """Without a copy. The encoding must be one of `COLOUR_CHANNELS`."""
    pixels = _view(image, np.dtype(np.uint8), COLOUR_CHANNELS[image.encoding])
    return Frame(pixels, bgr=image.encoding.startswith("bgr"), borrowed=False)


def decompressed(image: Any) -> Frame:
    """The picture in a `sensor_msgs/CompressedImage`."""
    pixels = cv2.imdecode(np.frombuffer(image.data, np.uint8), cv2.IMREAD_COLOR) if len(image.data) else None
    if pixels is None:
        raise InputError(f"a {image.format!r} image cannot be decoded")
    return Frame(pixels, bgr=True, borrowed=False)


def depth_view(image: Any) -> tuple[np.ndarray, float]:
    """The depth map without a copy, and the metres in one of its units."""
    if image.encoding not in DEPTH_UNITS:
        raise InputError(f"depth must be encoded as {' or '.join(DEPTH_UNITS)}, not {image.encoding!r}")
    code, metres_per_unit = DEPTH_UNITS[image.encoding]
    return _view(image, np.dtype((">" if image.is_bigendian else "<") + code), 1)[..., 0], metres_per_unit


def _view(image: Any, dtype: np.dtype, channels: int) -> np.ndarray:
    check_frame_size(image.width, image.height)
    pixel_bytes = channels * dtype.itemsize
    what = f"a {image.width}x{image.height} {image.encoding} image"
    if image.step < image.width * pixel_bytes:
        raise InputError(f"{what} has rows of only {image.step} bytes")
    if len(image.data) < image.height * image.step:
        raise InputError(f"{what} with step {image.step} has only {len(image.data)} bytes of data")
    shape, strides = (image.height, image.width, channels), (image.step, pixel_bytes, dtype.itemsize)
    return np.ndarray(shape, dtype, image.data, strides=strides)
