"""Between `sensor_msgs/Image` and pixels."""

from __future__ import annotations

import array
import contextlib
import functools
import io
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from rclpy.node import Node
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from concattrk_ros.errors import InputError, one_line
from concattrk_ros.sources.raw_image import COLOUR_CHANNELS, colour_view, stamp_parts
from concattrk_ros.tracking.frame import Frame, check_frame_size


def published_topics(node: Node, kind: str) -> list[str]:
    topics = (name for name, kinds in node.get_topic_names_and_types() if kind in kinds)
    return [name for name in topics if node.count_publishers(name)]


def frame_of(image: Image) -> Frame:
    if image.encoding in COLOUR_CHANNELS:
        return colour_view(image)
    check_frame_size(image.width, image.height)
    bridge = _bridge()
    if isinstance(bridge, str):
        raise InputError(
            f"encoding {image.encoding!r} needs cv_bridge, which cannot be loaded ({bridge}): "
            f"install it, or publish {', '.join(COLOUR_CHANNELS)}"
        )
    try:
        return Frame(bridge.imgmsg_to_cv2(image, "rgb8"))
    except Exception as error:  # cv_bridge lets through whatever numpy and OpenCV raise.
        raise InputError(f"cv_bridge cannot convert a {image.encoding!r} image: {one_line(error)}") from error


@functools.lru_cache(maxsize=None)
def _bridge() -> Any:
    """A `CvBridge`, or why there is none. One built for another numpy fails in many ways, and noisily."""
    try:
        with contextlib.redirect_stderr(io.StringIO()):
            from cv_bridge import CvBridge

            return CvBridge()
    except Exception as error:
        return one_line(error)


def time_message(seconds: float) -> Time:
    whole, nanoseconds = stamp_parts(seconds)
    return Time(sec=whole, nanosec=nanoseconds)


def image_message(pixels: np.ndarray, encoding: str, header: Header) -> Image:
    height, width = pixels.shape[:2]
    data = byte_array(pixels)
    return Image(header=header, height=height, width=width, encoding=encoding, step=len(data) // height, data=data)


def byte_array(values: np.ndarray) -> array.array[int]:
    """Given any other type, a message checks its bytes one by one."""
    data = array.array("B")
    data.frombytes(np.ascontiguousarray(values).data.cast("B"))
    return data
