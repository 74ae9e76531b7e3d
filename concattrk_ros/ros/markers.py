"""The tracker node's markers for rviz: the bearing ray, the position and its trail."""

from __future__ import annotations

import math
from collections import deque
from typing import Any

from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point, PointStamped, Vector3Stamped
from rclpy.node import Node
from visualization_msgs.msg import Marker, MarkerArray

from concattrk_ros.drawing import STATE_RGB
from concattrk_ros.ros.subscriptions import OUTPUT_QUEUE
from concattrk_ros.tracking.result import State
from concattrk_ros.tracking.session import Session

RAY_M = 5.0
"""The ray's length while the range is unknown."""
TRAIL_POINTS = 50
LIFETIME_S = 1


class Markers:
    """Drawn from the node's own `~/bearing` and `~/position`, to which it listens only while someone watches.

    So they show just what a controller is told, and cost the tracking thread nothing.
    """

    def __init__(self, node: Node, session: Session) -> None:
        self._node, self._session = node, session
        self._publisher = node.create_publisher(MarkerArray, "~/markers", OUTPUT_QUEUE)
        self._subscriptions: list[Any] = []
        self._heard: dict[type, Any] = {}
        self._trail: deque[Point] = deque(maxlen=TRAIL_POINTS)
        self._track_id = 0

    def publish(self) -> None:
        """Call it regularly."""
        self._listen(self._publisher.get_subscription_count() > 0)
        bearing, position = self._heard.pop(Vector3Stamped, None), self._heard.pop(PointStamped, None)
        report = self._session.report
        if not self._subscriptions or report is None:
            return
        if report.track_id != self._track_id or report.box is None:
            self._track_id = report.track_id
            self._trail.clear()
            self._publisher.publish(MarkerArray(markers=[Marker(action=Marker.DELETEALL)]))
        elif bearing is not None:
            self._publisher.publish(MarkerArray(markers=self._markers(bearing, position)))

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


def _marker(name: str, kind: int, frame_id: str, size_m: float) -> Marker:
    """With no stamp, so that rviz takes the latest transform, whatever clock the camera or a replay keeps."""
    marker = Marker(ns=name, type=kind, lifetime=Duration(sec=LIFETIME_S))
    marker.header.frame_id, marker.pose.orientation.w = frame_id, 1.0
    marker.scale.x = marker.scale.y = marker.scale.z = size_m
    marker.color.r, marker.color.g, marker.color.b = (level / 255 for level in STATE_RGB[State.TRACKING])
    marker.color.a = 1.0
    return marker
