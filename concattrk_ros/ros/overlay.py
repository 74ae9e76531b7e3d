"""The tracker node's picture for people."""

from __future__ import annotations

import queue
import time

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image

from concattrk_ros.drawing import annotated, jpeg, without_target
from concattrk_ros.ros.images import byte_array, image_message
from concattrk_ros.ros.settings import OverlaySettings
from concattrk_ros.sources.raw_image import JPEG_FORMAT
from concattrk_ros.tracking.result import State
from concattrk_ros.tracking.session import Report
from concattrk_ros.tracking.tracker import Tracker

EARLY_SHARE = 0.85
"""Of the interval. Frames jitter, and one that is a little early would otherwise cost a whole frame's wait."""


class Overlay:
    """Drawn by a thread of its own, after the box has gone out, and only for a topic that has a subscriber.

    It keeps the camera's size and header, so a box that is dragged on it can be sent back as it is.
    """

    def __init__(self, node: Node, tracker: Tracker) -> None:
        self.settings = OverlaySettings()
        self._tracker = tracker
        self._raw = node.create_publisher(Image, "~/overlay", 1)
        self._compressed = node.create_publisher(CompressedImage, "~/overlay/compressed", 1)
        self._jobs: queue.SimpleQueue[tuple[Report, np.ndarray | None] | None] = queue.SimpleQueue()
        self._due, self._state = 0.0, State.IDLE

    def offer(self, report: Report) -> None:
        """Never waits. A change of state is always drawn, as it may be the last thing to happen."""
        now = time.monotonic()
        if now < self._due and report.state is self._state:
            return
        self._due, self._state = now + EARLY_SHARE / self.settings.overlay_rate, report.state
        if self._raw.get_subscription_count() or self._compressed.get_subscription_count():
            self._jobs.put((report, None if report.state is State.IDLE else self._tracker.template_picture))

    def work(self) -> None:
        while (job := self._jobs.get()) is not None:
            if self._jobs.empty():
                self._draw(*job)

    def close(self) -> None:
        self._jobs.put(None)

    def _draw(self, report: Report, template: np.ndarray | None) -> None:
        current = report.result and report.result.state is report.state
        result = report.result if report.result and current else without_target(report.state)
        picture, header = annotated(report.shot.frame.rgb(), result, template), report.shot.header
        if self._compressed.get_subscription_count():
            data = byte_array(jpeg(picture, self.settings.overlay_quality))
            self._compressed.publish(CompressedImage(header=header, format=JPEG_FORMAT, data=data))
        if self._raw.get_subscription_count():
            self._raw.publish(image_message(picture, "rgb8", header))
