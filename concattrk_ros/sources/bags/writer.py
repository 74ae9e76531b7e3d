"""Writing a run as a bag, under the tracker node's own topic names."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Callable

import numpy as np
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores

from concattrk_ros.drawing import annotated, jpeg
from concattrk_ros.errors import InputError
from concattrk_ros.files import replacing
from concattrk_ros.sources.bags.recording import typestore
from concattrk_ros.sources.bags.topics import COMPRESSED, POLYGON, STRING
from concattrk_ros.sources.raw_image import JPEG_FORMAT, OPTICAL_FRAME, stamp_parts
from concattrk_ros.sources.source import Moment
from concattrk_ros.tracking.box import Box
from concattrk_ros.tracking.clock import FrameClock
from concattrk_ros.tracking.result import Result, State

TOPICS = {
    "/image/compressed": COMPRESSED,
    "/concattrk/selected": POLYGON,
    "/concattrk/box": POLYGON,
    "/concattrk/state": STRING,
    "/concattrk/overlay/compressed": COMPRESSED,
}
IMAGE_QUALITY, OVERLAY_QUALITY = 95, 70
URI_SIGNS = "?#%"
"""The writer puts its path into a URI unescaped."""


@contextlib.contextmanager
def flight_writer(path: Path, fps: float) -> Iterator[Callable[[Moment, Result], None]]:
    if path.exists():
        raise InputError(f"{path} exists: choose a new folder for the bag")
    if set(str(path.resolve())) & set(URI_SIGNS):
        raise InputError(f"cannot write {path.resolve()}: a bag's path must not contain any of {URI_SIGNS}")
    version: dict[str, Any] = {"version": 8} if hasattr(Writer, "VERSION_LATEST") else {}
    with replacing(path) as draft, Writer(draft, **version) as writer:
        yield _Flight(writer, fps).write


class _Flight:
    def __init__(self, writer: Writer, fps: float) -> None:
        self._writer, self._fps, self._store = writer, fps, typestore(Stores.ROS2_HUMBLE)
        self._connections = {
            topic: writer.add_connection(topic, kind, typestore=self._store) for topic, kind in TOPICS.items()
        }
        self._clock: FrameClock | None = None
        self._began = 0.0
        self._time_ns = 0

    def write(self, moment: Moment, result: Result) -> None:
        stamp = self._make("builtin_interfaces/msg/Time", *stamp_parts(moment.stamp))
        header = self._make("std_msgs/msg/Header", stamp, moment.frame_id or OPTICAL_FRAME)
        if moment.stop and self._clock:
            self._put("/concattrk/selected", header, self._polygon(None))  # At the time of the frame before.
        if self._clock:
            self._clock.advance(moment.stamp, self._fps)
        else:
            self._clock, self._began = FrameClock(moment.stamp), max(moment.stamp, 0.0)
        self._time_ns = round((self._began + self._clock.now) * 1e6) * 1000
        rgb = moment.frame.rgb()
        self._put("/image/compressed", header, JPEG_FORMAT, jpeg(rgb, IMAGE_QUALITY))
        for box in moment.selections:
            self._put("/concattrk/selected", header, self._polygon(box))
        self._put("/concattrk/box", header, self._polygon(result.box if result.state is State.TRACKING else None))
        self._put("/concattrk/state", str(result.state))
        self._put("/concattrk/overlay/compressed", header, JPEG_FORMAT, jpeg(annotated(rgb, result), OVERLAY_QUALITY))

    def _polygon(self, box: Box | None) -> Any:
        corners = [(box.x, box.y), (box.x + box.w, box.y + box.h)] if box else []
        points = [self._make("geometry_msgs/msg/Point32", x, y, 0.0) for x, y in corners]
        return self._make("geometry_msgs/msg/Polygon", points)

    def _make(self, kind: str, *fields: str | float | np.ndarray | list[Any]) -> Any:
        return self._store.types[kind](*fields)

    def _put(self, topic: str, *fields: Any) -> None:
        data = self._store.serialize_cdr(self._make(TOPICS[topic], *fields), TOPICS[topic])
        self._writer.write(self._connections[topic], self._time_ns, data)
