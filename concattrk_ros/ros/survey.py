"""Listening to every image topic for a moment."""

from __future__ import annotations

import os
import time
from typing import NamedTuple

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from sensor_msgs.msg import Image

from concattrk_ros.ros.images import published_topics
from concattrk_ros.ros.subscriptions import IMAGE_QUEUE, MatchedSubscription, policy_name
from concattrk_ros.ros.transport import fast_transport

DISCOVERY_S = 3.5
"""Fast DDS announces itself every three seconds."""


class Stream(NamedTuple):
    topic: str
    qos: str
    format: str
    """Size and encoding, or nothing if no image came."""
    rate_hz: float


class _Listener:
    def __init__(self, node: Node, topic: str) -> None:
        self._topic, self._format = topic, ""
        self._arrivals: list[float] = []
        offered = (publisher.qos_profile for publisher in node.get_publishers_info_by_topic(topic))
        policies = {f"{policy_name(qos.reliability)}, {policy_name(qos.durability)}" for qos in offered}
        self._qos = " and ".join(sorted(policies))
        MatchedSubscription(node, Image, topic, self._on_image, IMAGE_QUEUE).match()

    def _on_image(self, image: Image) -> None:
        self._arrivals.append(time.monotonic())
        self._format = f"{image.width}x{image.height} {image.encoding}"

    def stream(self) -> Stream:
        """The rate is taken up to now, so that a burst followed by silence does not pass for a live camera."""
        rate = (len(self._arrivals) - 0.5) / (time.monotonic() - self._arrivals[0]) if self._arrivals[1:] else 0.0
        return Stream(self._topic, self._qos, self._format, rate)


def survey(listen_s: float) -> list[Stream]:
    """With the transport settings that the tracker node would have."""
    os.environ.update(fast_transport(os.environ))
    context = rclpy.Context()
    context.init()
    try:
        node, executor = Node("concattrk_doctor", context=context), SingleThreadedExecutor(context=context)
        executor.add_node(node)
        time.sleep(DISCOVERY_S)
        listeners = [_Listener(node, topic) for topic in published_topics(node, "sensor_msgs/msg/Image")]
        deadline = time.monotonic() + listen_s
        while listeners and time.monotonic() < deadline:
            executor.spin_once(0.05)
        streams = [listener.stream() for listener in listeners]
        node.destroy_node()
        return streams
    finally:
        context.try_shutdown()
