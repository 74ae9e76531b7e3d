"""Bags of every kind, written by the formats' own libraries."""

import functools
import sqlite3

import cv2
import numpy as np
import pytest

pytest.importorskip("rosbags")
pytest.importorskip("mcap")

import zstandard
from mcap.writer import Writer as McapWriter
from rosbags import rosbag1
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_typestore

FIRST_STAMP_S = 1_700_000_000
FRAME_ID = "camera"
DELAY_NS = 2_000_000
"""From a message's stamp to its recording."""


def time_ns(index):
    return FIRST_STAMP_S * 10**9 + round(index * 10**9 / 30)


@functools.lru_cache(maxsize=None)
def store(ros1=False):
    return get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)


class Messages:
    """Collects (time, topic, type, bytes). Times are frame numbers."""

    def __init__(self, ros1=False):
        self.ros1, self.types, self.records = ros1, store(ros1).types, []

    def add(self, topic, at, kind, *fields):
        serialise = store(True).serialize_ros1 if self.ros1 else store().serialize_cdr
        self.records.append((time_ns(at) + DELAY_NS, topic, kind, bytes(serialise(self.types[kind](*fields), kind))))
        self.records.sort(key=lambda record: record[0])
        return self

    def header(self, frame):
        stamp = self.types["builtin_interfaces/msg/Time"](*divmod(0 if frame is None else time_ns(frame), 10**9))
        return self.types["std_msgs/msg/Header"](*[0] * self.ros1, stamp, FRAME_ID)

    def images(self, topic, encoding, pictures):
        """The encoding "png" makes compressed images. A picture that is None is left out."""
        for index, pixels in enumerate(pictures):
            if pixels is None:
                continue
            if encoding == "png":
                data = cv2.imencode(".png", pixels[..., ::-1])[1].ravel()
                self.add(topic, index, "sensor_msgs/msg/CompressedImage", self.header(index), "png", data)
            else:
                layout = *pixels.shape[:2], encoding, 0, pixels[0].nbytes, np.frombuffer(pixels.tobytes(), np.uint8)
                self.add(topic, index, "sensor_msgs/msg/Image", self.header(index), *layout)
        return self

    def camera_info(self, topic, count, size=(640, 480), focal=500.0):
        matrix = np.array([focal, 0, size[0] / 2, 0, focal, size[1] / 2, 0, 0, 1])
        region = self.types["sensor_msgs/msg/RegionOfInterest"](0, 0, 0, 0, False)
        fields = *size[::-1], "plumb_bob", np.zeros(5), matrix, np.eye(3).ravel(), np.zeros(12), 0, 0, region
        for index in range(count):
            self.add(topic, index, "sensor_msgs/msg/CameraInfo", self.header(index), *fields)
        return self

    def hovering(self, topic, count, height):
        """Odometry, half a frame after each frame."""

        def made(kind, *fields):
            return self.types[f"geometry_msgs/msg/{kind}"](*fields)

        pose = made("Pose", made("Point", 0, 0, height), made("Quaternion", 0, 0, 0, 1))
        twist = made("Twist", *[made("Vector3", 0, 0, 0)] * 2)
        parts = made("PoseWithCovariance", pose, np.zeros(36)), made("TwistWithCovariance", twist, np.zeros(36))
        for at in (np.arange(count) + 0.5).tolist():
            self.add(topic, at, "nav_msgs/msg/Odometry", self.header(at), "base_link", *parts)
        return self

    def selection(self, topic, at, box, frame=None):
        corners = [(box.x, box.y), (box.x + box.w, box.y + box.h)] if box else []
        points = [self.types["geometry_msgs/msg/Point32"](x, y, 0.0) for x, y in corners]
        polygon = self.types["geometry_msgs/msg/Polygon"](points)
        return self.add(topic, at, "geometry_msgs/msg/PolygonStamped", self.header(frame), polygon)


def write_sqlite(path, records, pack=bytes):
    with Writer(path, **({"version": 8} if hasattr(Writer, "VERSION_LATEST") else {})) as writer:
        connection = functools.lru_cache(None)(lambda *topic: writer.add_connection(*topic, typestore=store()))
        for nanoseconds, topic, kind, data in records:
            writer.write(connection(topic, kind), nanoseconds, pack(data))
    return path


def write_mcap(path, records, **options):
    with path.open("wb") as file:
        writer = McapWriter(file, **options)
        writer.start("ros2")

        @functools.lru_cache(None)
        def channel(topic, kind):
            schema = writer.register_schema(kind, "ros2msg", store().generate_msgdef(kind, ros_version=2)[0].encode())
            return writer.register_channel(topic, "cdr", schema)

        for nanoseconds, topic, kind, data in records:
            writer.add_message(channel(topic, kind), nanoseconds, data, nanoseconds)
        writer.finish()
    return path


def write_ros1(path, records, compression=None):
    writer = rosbag1.Writer(path)
    if compression:
        writer.set_compression(rosbag1.Writer.CompressionFormat[compression])
    writer.chunk_threshold = 50_000
    with writer:
        connection = functools.lru_cache(None)(lambda *topic: writer.add_connection(*topic, typestore=store(True)))
        for nanoseconds, topic, kind, data in records:
            writer.write(connection(topic, kind), nanoseconds, data)
    return path


def crashed_sqlite(path, records):
    """What Foxy's recorder leaves when it dies: no metadata, and the messages still in the write-ahead log."""
    live = write_sqlite(path.with_name("live"), records[:1]) / "live.db3"
    database = sqlite3.connect(str(live))
    database.execute("PRAGMA journal_mode = WAL")
    with database:
        rows = [(nanoseconds, data) for nanoseconds, _, _, data in records[1:]]
        database.executemany("INSERT INTO messages (topic_id, timestamp, data) VALUES (1, ?, ?)", rows)
    path.mkdir()
    for ending in ("", "-wal"):
        (path / f"{path.name}_0.db3{ending}").write_bytes(live.with_name(live.name + ending).read_bytes())
    database.close()
    return path


def zstd_file(path):
    packed = path.with_name(path.name + ".zstd")
    packed.write_bytes(zstandard.compress(path.read_bytes()))
    path.unlink()
    return packed


def write_bag(path, topics):
    """`topics` maps a name to (encoding, pictures)."""
    messages = Messages()
    for topic, (encoding, pictures) in topics.items():
        messages.images(topic, encoding, pictures)
    return write_sqlite(path, messages.records)
