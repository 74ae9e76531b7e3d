"""The node of `concattrk select`: one selection, sent once, and confirmed."""

from __future__ import annotations

import logging
import time

from geometry_msgs.msg import PolygonStamped
from rclpy.clock import Clock, ClockType
from std_msgs.msg import Header, String

from concattrk_ros.errors import InputError
from concattrk_ros.ros.boxes import box_of, polygon_message
from concattrk_ros.ros.process import Finished, ManagedNode
from concattrk_ros.ros.subscriptions import OUTPUT_QUEUE
from concattrk_ros.tracking.box import Box

DISCOVERY_S, ANSWER_S, CHECK_S = 10.0, 4.0, 0.1

logger = logging.getLogger(__name__)


class SelectNode(ManagedNode):
    """A message is lost unless both ends have discovered each other, which a publisher alone cannot know.

    The state's subscription is made last, so hearing the state shows that the tracker knows the other two topics.
    """

    def __init__(self, namespace: str | None, box: Box) -> None:
        super().__init__("select", namespace)
        self._box, self._state = box, ""
        self._sent, self._deadline = False, time.monotonic() + DISCOVERY_S
        self._select_out = self.create_publisher(PolygonStamped, "concattrk/select", OUTPUT_QUEUE)
        self.create_subscription(PolygonStamped, "concattrk/selected", self._on_selected, OUTPUT_QUEUE)
        self._state_in = self.create_subscription(String, "concattrk/state", self._on_state, 1)
        self.create_timer(CHECK_S, self._check, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def _on_state(self, state: String) -> None:
        self._state = state.data
        if not self._sent and self._select_out.get_subscription_count():
            self._select_out.publish(polygon_message(self._box, Header()))
            self._sent, self._deadline = True, time.monotonic() + ANSWER_S

    def _on_selected(self, polygon: PolygonStamped) -> None:
        if self._sent and polygon.polygon.points and box_of(polygon).iou(self._box) > 0:
            logger.info("the tracker took %s", box_of(polygon))
            raise Finished

    def _check(self) -> None:
        if time.monotonic() < self._deadline:
            return
        if self._sent:
            raise InputError(
                f"the tracker did not take the selection: its state is {self._state}, and its log says why"
            )
        raise InputError(f"no tracker publishes {self._state_in.topic_name}: check the namespace and ROS_DOMAIN_ID")
