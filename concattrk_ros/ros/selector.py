"""The ways to start and end a track, and the record of them that a replay needs."""

from __future__ import annotations

from typing import Any

from geometry_msgs.msg import PolygonStamped
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_srvs.srv import Trigger

from concattrk_ros.errors import InputError
from concattrk_ros.ros.boxes import box_of, detected_box, polygon_message
from concattrk_ros.ros.subscriptions import OUTPUT_QUEUE, MatchedSubscription
from concattrk_ros.sources.raw_image import stamp_seconds
from concattrk_ros.tracking.session import Report, Session


class Selector:
    """`~/selected` repeats each selection that was accepted, with its frame's stamp, and is empty for a stop."""

    def __init__(self, node: Node, session: Session, vision_msgs: Any) -> None:
        self._session, self._announced = session, 0
        latched = QoSProfile(depth=OUTPUT_QUEUE, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._selected = node.create_publisher(PolygonStamped, "~/selected", latched)
        self.inputs = [MatchedSubscription(node, PolygonStamped, "~/select", self._on_polygon, OUTPUT_QUEUE)]
        if vision_msgs:
            self.inputs += [
                MatchedSubscription(node, vision_msgs.Detection2D, "~/select_detection", self._on_detection)
            ]
        node.create_service(Trigger, "~/stop", self._on_stop)

    def announce(self, report: Report) -> None:
        if report.track_id != self._announced and self._session.began:
            self._announced, (box, shot) = report.track_id, self._session.began
            self._selected.publish(polygon_message(box, shot.header))

    def stop(self) -> None:
        self._session.stop()
        self._selected.publish(PolygonStamped())

    def _on_polygon(self, polygon: PolygonStamped) -> None:
        try:
            self._session.select(box_of(polygon), stamp_seconds(polygon.header) or None)
        except InputError as error:
            self._session.problem("refused_selections", str(error))

    def _on_detection(self, detection: Any) -> None:
        self._session.select(detected_box(detection), stamp_seconds(detection.header) or None)

    def _on_stop(self, _request: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self.stop()
        response.success, response.message = True, "waiting for a selection"
        return response
