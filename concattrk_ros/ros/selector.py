"""The ways to start and end a track, and the record of them that a replay needs."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from geometry_msgs.msg import PolygonStamped
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from concattrk_ros.errors import InputError
from concattrk_ros.ros.boxes import box_of, detected_box, polygon_message
from concattrk_ros.ros.images import time_message
from concattrk_ros.ros.subscriptions import OUTPUT_QUEUE, MatchedSubscription
from concattrk_ros.sources.raw_image import stamp_seconds
from concattrk_ros.tracking.box import Box
from concattrk_ros.tracking.frame import Frame
from concattrk_ros.tracking.result import Result
from concattrk_ros.tracking.session import Report, Session
from concattrk_ros.tracking.tracker import Tracker


class RememberingTracker(Tracker):
    """A session reports only the present, and a late selection begins its track in the past."""

    began: tuple[Box, float]

    def start(self, rgb: np.ndarray | Frame, box: Iterable[float], stamp: float | None = None) -> Result:
        result = super().start(rgb, box, stamp)
        self.began = result.box, stamp or 0.0
        return result


class Selector:
    """`~/selected` repeats each selection that was accepted, with its frame's stamp, and is empty for a stop."""

    def __init__(self, node: Node, session: Session, tracker: RememberingTracker, vision_msgs: Any) -> None:
        self._session, self._tracker, self._announced = session, tracker, 0
        latched = QoSProfile(depth=OUTPUT_QUEUE, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._selected = node.create_publisher(PolygonStamped, "~/selected", latched)
        self.inputs = [MatchedSubscription(node, PolygonStamped, "~/select", self._on_polygon, OUTPUT_QUEUE)]
        if vision_msgs:
            self.inputs += [
                MatchedSubscription(node, vision_msgs.Detection2D, "~/select_detection", self._on_detection)
            ]
        node.create_service(Trigger, "~/stop", self._on_stop)

    def announce(self, report: Report) -> None:
        if report.track_id != self._announced:
            self._announced, (box, stamp) = report.track_id, self._tracker.began
            header = Header(stamp=time_message(stamp), frame_id=report.shot.header.frame_id)
            self._selected.publish(polygon_message(box, header))

    def _on_polygon(self, polygon: PolygonStamped) -> None:
        try:
            self._session.select(box_of(polygon), stamp_seconds(polygon.header) or None)
        except InputError as error:
            self._session.problem("refused_selections", str(error))

    def _on_detection(self, detection: Any) -> None:
        self._session.select(detected_box(detection), stamp_seconds(detection.header) or None)

    def _on_stop(self, _request: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._session.stop()
        self._selected.publish(PolygonStamped())
        response.success, response.message = True, "waiting for a selection"
        return response
