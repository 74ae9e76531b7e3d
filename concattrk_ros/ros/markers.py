"""The tracker node's markers for rviz: the bearing ray, the position and its trail, and the ground's view."""

from __future__ import annotations

import math
from collections import deque
from typing import Any

from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point, PointStamped, Vector3Stamped
from rclpy.node import Node
from visualization_msgs.msg import Marker, MarkerArray

from concattrk_ros.drawing import STATE_RGB
from concattrk_ros.ros.locator import Locator
from concattrk_ros.ros.subscriptions import OUTPUT_QUEUE
from concattrk_ros.tracking.result import State
from concattrk_ros.tracking.session import Session

RAY_M = 5.0
"""The ray's length while the range is unknown."""
TRAIL_POINTS = 50
GROUND_TRAIL_POINTS = 600
LIFETIME_S = 1


class Markers:
    """Drawn from the node's own `~/bearing` and `~/position`, to which it listens only while someone watches.

    So they show just what a controller is told, and cost the tracking thread nothing.
    """

    def __init__(self, node: Node, session: Session, locator: Locator) -> None:
        self._node, self._session, self._locator = node, session, locator
        self._publisher = node.create_publisher(MarkerArray, "~/markers", OUTPUT_QUEUE)
        self._subscriptions: list[Any] = []
        self._heard: dict[type, Any] = {}
        self._trail: deque[Point] = deque(maxlen=TRAIL_POINTS)
        self._ground_trail: deque[Point] = deque(maxlen=GROUND_TRAIL_POINTS)
        self._track_id = 0

    def publish(self) -> None:
        """Call it regularly."""
        self._listen(self._publisher.get_subscription_count() > 0)
        bearing, position = self._heard.pop(Vector3Stamped, None), self._heard.pop(PointStamped, None)
        report = self._session.report
        if not self._subscriptions or report is None:
            return
        if report.track_id != self._track_id or report.box is None:
            if report.track_id != self._track_id:
                self._ground_trail.clear()
            self._track_id = report.track_id
            self._trail.clear()
            self._publisher.publish(MarkerArray(markers=[Marker(action=Marker.DELETEALL)]))
        elif bearing is not None:
            self._publisher.publish(MarkerArray(markers=self._markers(bearing, position) + self._ground_markers()))

    def _markers(self, bearing: Vector3Stamped, position: PointStamped | None) -> list[Marker]:
        frame_id, unit = bearing.header.frame_id, bearing.vector
        metres = RAY_M if position is None else math.hypot(position.point.x, position.point.y, position.point.z)
        ray = _marker("bearing", Marker.LINE_STRIP, frame_id, 0.02)
        ray.points = [Point(), Point(x=unit.x * metres, y=unit.y * metres, z=unit.z * metres)]
        ball = _marker("position", Marker.SPHERE, frame_id, 0.2)
        if position is None:
            ball.action = Marker.DELETE
        else:
            ball.pose.position = position.point
            self._trail.append(position.point)
        trail = _marker("trail", Marker.SPHERE_LIST, frame_id, 0.05)
        trail.points, trail.action = list(self._trail), Marker.ADD if self._trail else Marker.DELETE
        return [ray, ball, trail]

    def _ground_markers(self) -> list[Marker]:
        """In the odometry's frame: the target, the line from the drone to it, and its trail on the ground."""
        placed, self._locator.placed = self._locator.placed, None
        if placed is None:
            return []
        target, pose = placed
        ball = _marker("target", Marker.SPHERE, target.frame_id, 0.6)
        ball.pose.position = _point(*target.position)
        line = _marker("line_of_sight", Marker.LINE_STRIP, target.frame_id, 0.05)
        line.points = [_point(*pose.position), ball.pose.position]
        self._ground_trail.append(
            _point(target.position[0], target.position[1], self._locator.estimator.settings.ground_z)
        )
        trail = _marker("ground_trail", Marker.SPHERE_LIST, target.frame_id, 0.2)
        trail.points = list(self._ground_trail)
        return [ball, line, trail]

    def _listen(self, wanted: bool) -> None:
        if wanted and not self._subscriptions:
            self._subscriptions = [
                self._node.create_subscription(kind, topic, self._hear, 1)
                for kind, topic in ((Vector3Stamped, "~/bearing"), (PointStamped, "~/position"))
            ]
        while self._subscriptions and not wanted:
            self._node.destroy_subscription(self._subscriptions.pop())
            self._trail.clear()

    def _hear(self, message: Any) -> None:
        self._heard[type(message)] = message


def _point(x: float, y: float, z: float) -> Point:
    return Point(x=float(x), y=float(y), z=float(z))


def _marker(name: str, kind: int, frame_id: str, size_m: float) -> Marker:
    """With no stamp, so that rviz takes the latest transform, whatever clock the camera or a replay keeps."""
    marker = Marker(ns=name, type=kind, lifetime=Duration(sec=LIFETIME_S))
    marker.header.frame_id, marker.pose.orientation.w = frame_id, 1.0
    marker.scale.x = marker.scale.y = marker.scale.z = size_m
    marker.color.r, marker.color.g, marker.color.b = (level / 255 for level in STATE_RGB[State.TRACKING])
    marker.color.a = 1.0
    return marker
