"""Which of a bag's topics are the camera's and the tracker's."""

from __future__ import annotations

from typing import Any

from concattrk_ros.errors import InputError
from concattrk_ros.sources.bags.recording import Recording
from concattrk_ros.sources.bags.storage import Topic
from concattrk_ros.sources.raw_image import DEPTH_UNITS

RAW, COMPRESSED = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
CAMERA_INFO, POLYGON = "sensor_msgs/msg/CameraInfo", "geometry_msgs/msg/PolygonStamped"
STRING, DIAGNOSTICS = "std_msgs/msg/String", "diagnostic_msgs/msg/DiagnosticArray"
ODOMETRY = "nav_msgs/msg/Odometry"
GREY = ("mono8", "8UC1")


def colour_topic(recording: Recording, name: str) -> Topic:
    """The one that is named; or else the only camera, taking colour before grey and raw before compressed."""
    images = recording.topics(RAW, COMPRESSED)
    if name:
        return _named(recording, images, name)
    encodings = {topic: _encoding(recording, topic) for topic in images if "overlay" not in topic.name.split("/")}
    cameras = [topic for topic, encoding in encodings.items() if encoding not in DEPTH_UNITS]
    cameras = [topic for topic in cameras if encodings[topic] not in GREY] or cameras
    cameras = [topic for topic in cameras if topic.kind == RAW or (_parent(topic.name), RAW) not in cameras]
    if len(cameras) != 1:
        raise InputError(f"choose the image topic of {recording.path} with `topic`; it has: {listed(images)}")
    return cameras[0]


def companion_topics(recording: Recording, colour: Topic, depth_name: str, odom_name: str) -> dict[str, Topic]:
    """Those of `camera_info`, `depth`, `odom`, `state` and `diagnostics` that the bag has exactly one topic for."""
    camera = _parent(colour.name if colour.kind == RAW else _parent(colour.name))
    candidates = {
        "camera_info": [topic for topic in recording.topics(CAMERA_INFO) if _parent(topic.name) == camera],
        # Depth that is not aligned to the colour image would put the target in the wrong place.
        "depth": [_named(recording, recording.topics(RAW), depth_name)]
        if depth_name
        else [t for t in recording.topics(RAW) if "aligned_depth_to_color" in t.name or t.name == f"{camera}/depth"],
        "odom": [_named(recording, recording.topics(ODOMETRY), odom_name, "odometry")]
        if odom_name
        else odometry_topics(recording),
        "state": [topic for topic in recording.topics(STRING) if topic.name.endswith("/concattrk/state")],
        "diagnostics": recording.topics(DIAGNOSTICS),
    }
    return {role: topics[0] for role, topics in candidates.items() if len(topics) == 1}


def odometry_topics(recording: Recording) -> list[Topic]:
    return [topic for topic in recording.topics(ODOMETRY) if not topic.name.endswith("/concattrk/target")]


def selection_topic(recording: Recording) -> Topic | None:
    """What the tracker accepted if that was recorded, or else what it was asked."""
    for ending in ("/selected", "/select"):
        topics = [topic for topic in recording.topics(POLYGON) if topic.name.endswith(ending)]
        if len(topics) > 1:
            recording.warn(f"the selections of several trackers were recorded, so none is used: {listed(topics)}")
            return None
        if topics:
            return topics[0]
    return None


def _named(recording: Recording, topics: list[Topic], name: str, content: str = "images") -> Topic:
    for topic in topics:
        if topic.name.lstrip("/") == name.lstrip("/"):
            return topic
    raise InputError(f"{recording.path} has no {content} on {name}; it has: {listed(topics)}")


def _encoding(recording: Recording, topic: Topic) -> str:
    image: Any = next((message.content for message in recording.messages([topic]) if message.content), None)
    return "" if image is None else image.format.partition(";")[0] if topic.kind == COMPRESSED else image.encoding


def _parent(name: str) -> str:
    return name.rpartition("/")[0]


def listed(topics: list[Topic]) -> str:
    return ", ".join(topic.name for topic in topics) or "none"
