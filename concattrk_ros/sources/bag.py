"""Frames from a ROS bag, read without ROS."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2

from concattrk_ros.errors import InputError, needs, one_line
from concattrk_ros.sources.raw_image import COLOUR_CHANNELS, DEPTH_UNITS, colour_view, stamp_seconds
from concattrk_ros.sources.source import Source, StampedFrame
from concattrk_ros.tracking.frame import Frame

with needs("the bag reader", "pip install rosbags"):
    from rosbags.highlevel import AnyReader
    from rosbags.typesys import Stores, get_typestore

RAW, COMPRESSED = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"


class Bag(Source):
    """The images of `topic`, or of the bag's only colour topic, with the stamps of their headers."""

    def __init__(self, path: Path, fps: float, topic: str = "") -> None:
        self._path = path
        with self._open() as reader:
            images = {name: info for name, info in reader.topics.items() if info.msgtype in (RAW, COMPRESSED)}
            choices = [topic] if topic else [name for name in images if _is_colour(reader, name)]
            if len(choices) != 1 or choices[0] not in images:
                raise InputError(f"choose one image topic of {path}; it has: {', '.join(images) or 'none'}")
            self.topic = choices[0]
            self.length = images[self.topic].msgcount
            self.fps = (self.length - 1) / (reader.duration * 1e-9) if self.length > 1 and reader.duration > 1 else fps
        if not self.length:
            raise InputError(f"{path} has no messages on {self.topic}")

    def frames(self) -> Iterator[StampedFrame]:
        with self._open() as reader:
            for image in _messages(reader, self.topic):
                yield StampedFrame(self._decode(image), stamp_seconds(image.header))

    def _decode(self, image: Any) -> Frame:
        if hasattr(image, "format"):
            pixels = cv2.imdecode(image.data, cv2.IMREAD_COLOR) if len(image.data) else None
            if pixels is None:
                raise InputError(f"{self.topic} in {self._path} has a {image.format!r} image that cannot be decoded")
            return Frame(pixels, bgr=True)
        if image.encoding not in COLOUR_CHANNELS:
            raise InputError(f"{self.topic} is encoded as {image.encoding!r}, not {', '.join(COLOUR_CHANNELS)}")
        return colour_view(image)

    @contextlib.contextmanager
    def _open(self) -> Iterator[AnyReader]:
        try:
            with AnyReader([self._path], default_typestore=get_typestore(Stores.ROS2_HUMBLE)) as reader:
                yield reader
        except InputError:
            raise
        except Exception as error:  # Each storage format and decompressor raises its own kinds.
            raise InputError(f"cannot read {self._path} as a bag: {one_line(error)}") from error


def _messages(reader: AnyReader, topic: str) -> Iterator[Any]:
    for connection, _, data in reader.messages(reader.topics[topic].connections):
        yield reader.deserialize(data, connection.msgtype)


def _is_colour(reader: AnyReader, topic: str) -> bool:
    image = next(_messages(reader, topic), None)
    if image is None:
        return False
    return (image.format.partition(";")[0] if hasattr(image, "format") else image.encoding) not in DEPTH_UNITS
