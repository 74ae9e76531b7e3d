"""The follower node. It only publishes velocities: it never arms a vehicle or changes its mode."""

from __future__ import annotations

import logging
import math
import time

from geometry_msgs.msg import PointStamped, TwistStamped, Vector3Stamped
from nav_msgs.msg import Odometry
from rclpy.clock import Clock, ClockType
from std_msgs.msg import String

from concattrk_ros.errors import InputError
from concattrk_ros.following.follower import Follower
from concattrk_ros.following.law import Command
from concattrk_ros.ros.boxes import set_xyz, xyz
from concattrk_ros.ros.mavros import FrameCheck
from concattrk_ros.ros.odometry import ODOMETRY_QOS, pose_of, target_of
from concattrk_ros.ros.parameters import Parameters
from concattrk_ros.ros.process import ManagedNode
from concattrk_ros.ros.settings import TRACKER_GROUPS
from concattrk_ros.sources.raw_image import stamp_seconds
from concattrk_ros.tracking.result import State

PERIOD_S = 0.05
REMARK_INTERVAL_S = 10.0
BODY_FRAME = "base_link"

logger = logging.getLogger(__name__)


class FollowerNode(ManagedNode):
    """Once it has had a target, commands go out at 20 Hz whatever happens, and at once on news of it or a loss."""

    def __init__(self, namespace: str | None = None) -> None:
        super().__init__("follower", namespace)
        self._follower = follower = Follower(time.monotonic, lambda: self.get_clock().now().nanoseconds * 1e-9)
        parameters = Parameters(self)
        parameters.live(follower.settings, lambda settings: setattr(follower, "settings", settings))
        parameters.live(follower.mount, lambda mount: setattr(follower, "mount", mount))
        parameters.finish(*TRACKER_GROUPS)
        self._said_at: dict[str, float] = {}
        self._commanding = False
        self._command_out = self.create_publisher(TwistStamped, "cmd_vel", 1)
        self._frame_check = FrameCheck(self, self._command_out)
        self.create_subscription(String, "concattrk/state", self._on_state, 1)
        self.create_subscription(Vector3Stamped, "concattrk/bearing", self._on_bearing, 1)
        self.create_subscription(PointStamped, "concattrk/position", self._on_position, 1)
        self.create_subscription(Odometry, "concattrk/target", self._on_target, 1)
        self.create_subscription(Odometry, "odom", self._on_odometry, ODOMETRY_QOS)
        self.create_timer(PERIOD_S, self._steer, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def close(self) -> None:
        if self._commanding:
            self._publish(Command())  # ArduPilot would hold the last velocity for three seconds.
        super().close()

    def _on_state(self, state: String) -> None:
        self._follower.hear_state(state.data)
        if state.data != State.TRACKING:
            self._steer()

    def _on_bearing(self, bearing: Vector3Stamped) -> None:
        self._follower.hear("bearing", xyz(bearing.vector), stamp_seconds(bearing.header))
        if not self._follower.has_fresh("target"):
            self._steer()

    def _on_position(self, position: PointStamped) -> None:
        self._follower.hear("position", xyz(position.point), stamp_seconds(position.header))

    def _on_target(self, target: Odometry) -> None:
        self._follower.hear("target", target_of(target), stamp_seconds(target.header))
        self._steer()

    def _on_odometry(self, odometry: Odometry) -> None:
        try:
            self._follower.hear_odometry(pose_of(odometry))
        except InputError as error:
            self._say(f"odom is ignored: {error}", "odom")

    def _steer(self) -> None:
        if (command := self._follower.command(self._frame_check.veto())) is not None:
            self._commanding = True
            self._publish(command)
        if self._follower.remark:
            self._say(self._follower.remark, self._follower.remark)

    def _say(self, text: str, kind: str) -> None:
        now = time.monotonic()
        if now - self._said_at.get(kind, -math.inf) > REMARK_INTERVAL_S:
            self._said_at[kind] = now
            logger.warning("%s", text)

    def _publish(self, command: Command) -> None:
        message = TwistStamped()
        message.header.stamp, message.header.frame_id = self.get_clock().now().to_msg(), BODY_FRAME
        set_xyz(message.twist.linear, command[:3])
        message.twist.angular.z = command.yaw_rate
        self._command_out.publish(message)
