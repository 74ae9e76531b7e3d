"""An example follower. It only publishes velocities: it never arms a vehicle or changes its mode."""

from __future__ import annotations

import logging
import time
from typing import Any

from geometry_msgs.msg import PointStamped, TwistStamped, Vector3Stamped
from rclpy.clock import Clock, ClockType
from std_msgs.msg import String

from concattrk_ros.control import Command, FollowSettings, follow
from concattrk_ros.ros.parameters import Parameters
from concattrk_ros.ros.process import ManagedNode
from concattrk_ros.sources.raw_image import stamp_seconds
from concattrk_ros.tracking.result import State

PERIOD_S = 0.05
BODY_FRAME = "base_link"

logger = logging.getLogger(__name__)


class FollowerNode(ManagedNode):
    """Commands go out at 20 Hz whatever happens, and at once on a new bearing or a loss."""

    def __init__(self) -> None:
        super().__init__("follower")
        self._settings = FollowSettings()
        parameters = Parameters(self)
        parameters.live(self._settings, lambda settings: setattr(self, "_settings", settings))
        parameters.finish()
        self._heard: dict[type, tuple[float, Any]] = {}
        self._stamps_fit = True
        self._command_out = self.create_publisher(TwistStamped, "cmd_vel", 1)
        for kind, name in ((String, "state"), (Vector3Stamped, "bearing"), (PointStamped, "position")):
            self.create_subscription(kind, f"concattrk/{name}", self._on_input, 1)
        self.create_timer(PERIOD_S, self._steer, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def close(self) -> None:
        self._publish(Command())  # ArduPilot would hold the last velocity for three seconds.
        super().close()

    def _on_input(self, message: Any) -> None:
        lost = isinstance(message, String) and message.data != State.TRACKING
        if lost:
            self._heard.clear()
        self._heard[type(message)] = time.monotonic(), message
        if lost or isinstance(message, Vector3Stamped):
            self._steer()

    def _steer(self) -> None:
        state, bearing, position = (self._fresh(kind) for kind in (String, Vector3Stamped, PointStamped))
        if state and state.data == State.TRACKING and bearing:
            self._publish(follow(_xyz(bearing.vector), position and _xyz(position.point), self._settings))
        else:
            self._publish(Command())

    def _fresh(self, kind: type) -> Any:
        arrived, message = self._heard.get(kind, (0.0, None))
        if message is None or time.monotonic() - arrived > self._settings.timeout:
            return None
        if kind is String:
            return message
        age = self.get_clock().now().nanoseconds * 1e-9 - stamp_seconds(message.header)
        fits = abs(age) <= self._settings.max_age
        if kind is Vector3Stamped and fits != self._stamps_fit:
            self._stamps_fit = fits
            if not fits:
                logger.warning("holding still: bearings are stamped %.2f s before this node's clock", age)
        return message if fits else None

    def _publish(self, command: Command) -> None:
        message = TwistStamped()
        message.header.stamp, message.header.frame_id = self.get_clock().now().to_msg(), BODY_FRAME
        message.twist.linear.x, message.twist.linear.z, message.twist.angular.z = map(float, command)
        self._command_out.publish(message)


def _xyz(vector: Any) -> tuple[float, float, float]:
    return vector.x, vector.y, vector.z
