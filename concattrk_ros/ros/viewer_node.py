"""The viewer node: the tracker's overlay in a window, where the mouse picks the target."""

from __future__ import annotations

import logging
import time
from typing import Any

from geometry_msgs.msg import PolygonStamped
from rclpy.clock import Clock, ClockType
from sensor_msgs.msg import CompressedImage
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from concattrk_ros.errors import InputError
from concattrk_ros.ros.boxes import naming, polygon_message
from concattrk_ros.ros.images import published_topics
from concattrk_ros.ros.process import Finished, ManagedNode
from concattrk_ros.ros.subscriptions import OUTPUT_QUEUE, MatchedSubscription
from concattrk_ros.sources.raw_image import decompressed
from concattrk_ros.tracking.box import Box
from concattrk_ros.tracking.frame import Frame
from concattrk_ros.tracking.selection import selected_box
from concattrk_ros.window import Window

PICTURE_TOPIC = "concattrk/overlay/compressed"
HELP = "Drag a box around the target.   s: stop tracking   Esc: cancel the drag   q: quit"
EVENTS_S, CHECK_S = 0.015, 0.25
SILENCE_S, ANSWER_S, NOTICE_S = 1.0, 2.5, 4.0

logger = logging.getLogger(__name__)


class ViewerNode(ManagedNode):
    def __init__(self, namespace: str | None) -> None:
        super().__init__("viewer", namespace)
        self._window = Window(f"concattrk {self.get_namespace().strip('/')}".strip(), self._on_box)
        self._window.root.bind("s", lambda _: self._stop())
        self._picture_in = MatchedSubscription(self, CompressedImage, PICTURE_TOPIC, self._on_picture)
        self.create_subscription(PolygonStamped, "concattrk/selected", self._on_selected, OUTPUT_QUEUE)
        self._select_out = self.create_publisher(PolygonStamped, "concattrk/select", OUTPUT_QUEUE)
        self._stop_client: Any = self.create_client(Trigger, "concattrk/stop")
        self._shown_at: float | None = None
        self._sent_at: float | None = None
        self._notice_until = 0.0
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(EVENTS_S, self._handle_events, clock=steady)
        self.create_timer(CHECK_S, self._check, clock=steady)

    def close(self) -> None:
        self._window.close()
        super().close()

    def _on_picture(self, image: CompressedImage) -> None:
        try:
            frame = decompressed(image)
        except InputError as error:
            self._notice(str(error))
            return
        if self._shown_at is None:
            logger.info("showing %s", self._picture_in.topic)
        self._window.show(frame.rgb(), (frame, image.header))
        self._shown_at = time.monotonic()

    def _on_box(self, box: Box, picture: tuple[Frame, Header]) -> None:
        try:
            self._select_out.publish(polygon_message(selected_box(box, picture[0]), naming(picture[1])))
        except InputError as error:
            self._notice(f"{error}. Try again.")
        else:
            self._sent_at = time.monotonic()

    def _on_selected(self, polygon: PolygonStamped) -> None:
        self._sent_at = None
        self._notice("The tracker took the selection." if polygon.polygon.points else "Tracking has stopped.")

    def _stop(self) -> None:
        if self._stop_client.service_is_ready():
            self._stop_client.call_async(Trigger.Request())
        else:
            self._notice("The tracker cannot be reached: it has NOT been stopped.")

    def _notice(self, text: str) -> None:
        logger.info("%s", text)
        self._window.say(text)
        self._notice_until = time.monotonic() + NOTICE_S

    def _handle_events(self) -> None:
        self._window.root.update()
        if self._window.closed:
            raise Finished

    def _check(self) -> None:
        self._picture_in.match()
        now = time.monotonic()
        if self._sent_at is not None and now - self._sent_at > ANSWER_S:
            self._sent_at = None
            self._notice("The tracker did not take that selection; its log says why. Try again.")
        elif now < self._notice_until:
            return
        elif self._shown_at is None and self.count_publishers(self._picture_in.topic):
            self._window.say("The tracker is running, but no picture has come from it yet.")
        elif self._shown_at is None:
            others = ", ".join(published_topics(self, "sensor_msgs/msg/CompressedImage")) or "none"
            self._window.say(f"Nothing publishes {self._picture_in.topic}. Compressed image topics: {others}")
        elif now - self._shown_at > SILENCE_S:
            self._window.say(f"NOT LIVE: no picture for {now - self._shown_at:.0f} s")
        else:
            self._window.say(HELP)
