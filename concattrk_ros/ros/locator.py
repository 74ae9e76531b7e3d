"""The tracker node's bearing and position outputs."""

from __future__ import annotations

from collections import deque
from typing import NamedTuple

import numpy as np
from geometry_msgs.msg import PointStamped, Vector3Stamped
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image

from concattrk_ros.errors import InputError
from concattrk_ros.ros.boxes import set_xyz
from concattrk_ros.ros.subscriptions import IMAGE_QUEUE, OUTPUT_QUEUE, MatchedSubscription
from concattrk_ros.sources.raw_image import depth_view, stamp_seconds
from concattrk_ros.tracking.camera import DepthSettings, Lens, target_depth
from concattrk_ros.tracking.session import Report, Session

KEPT_FRAMES = 6
"""How far depth and colour may run ahead of each other."""


class _Depth(NamedTuple):
    stamp: float
    values: np.ndarray
    metres_per_unit: float


class Locator:
    """Nothing waits for depth: a position goes out when the later of a box and its depth frame is here."""

    def __init__(self, node: Node, session: Session) -> None:
        self.settings = DepthSettings()
        self._session = session
        self._lens: Lens | None = None
        self._depths: deque[_Depth] = deque(maxlen=KEPT_FRAMES)
        self._awaiting_depth: deque[tuple[Report, np.ndarray]] = deque(maxlen=KEPT_FRAMES)
        self._bearing = node.create_publisher(Vector3Stamped, "~/bearing", OUTPUT_QUEUE)
        self._position = node.create_publisher(PointStamped, "~/position", OUTPUT_QUEUE)
        self.inputs = [
            MatchedSubscription(node, CameraInfo, "camera_info", self._on_camera_info),
            MatchedSubscription(node, Image, "depth", self._on_depth, IMAGE_QUEUE),
        ]

    def publish(self, report: Report) -> np.ndarray | None:
        """Publish what is known of the target in this frame, and return its position if that is."""
        frame = report.shot.frame
        if self._awaiting_depth and (report.box is None or report.track_id != self._awaiting_depth[0][0].track_id):
            self._awaiting_depth.clear()
        if report.box is None or self._lens is None:
            return None
        if self._lens.size != (frame.width, frame.height):
            sizes = *self._lens.size, frame.width, frame.height
            self._session.problem("bad_camera_info", "camera_info is for {}x{} and images are {}x{}".format(*sizes))
            return None
        ray, message = self._lens.ray(report.box), Vector3Stamped(header=report.shot.header)
        set_xyz(message.vector, ray)
        self._bearing.publish(message)
        depth = min(reversed(self._depths), key=lambda depth: abs(depth.stamp - report.shot.stamp), default=None)
        if depth is not None and self._coincide(report, depth):
            return self._publish_position(report, ray, depth)
        self._awaiting_depth.append((report, ray))
        return None

    def _on_camera_info(self, info: CameraInfo) -> None:
        lens = None
        try:
            lens = Lens((info.width, info.height), info.k, info.distortion_model, info.d)
        except InputError as error:
            self._session.problem("bad_camera_info", str(error))
        with self._session.lock:
            self._lens = lens

    def _on_depth(self, image: Image) -> None:
        try:
            depth = _Depth(stamp_seconds(image.header), *depth_view(image))
        except InputError as error:
            self._session.problem("bad_depth", str(error))
            return
        with self._session.lock:
            self._depths.append(depth)
            for _ in range(len(self._awaiting_depth)):
                report, ray = self._awaiting_depth.popleft()
                if self._coincide(report, depth):
                    self._publish_position(report, ray, depth)
                else:
                    self._awaiting_depth.append((report, ray))

    def _coincide(self, report: Report, depth: _Depth) -> bool:
        return abs(depth.stamp - report.shot.stamp) <= self.settings.depth_tolerance

    def _publish_position(self, report: Report, ray: np.ndarray, depth: _Depth) -> np.ndarray | None:
        assert report.box is not None
        if depth.values.shape != report.shot.frame.pixels.shape[:2]:
            self._session.problem("bad_depth", "depth and colour differ in size: depth must be aligned to colour")
            return None
        metres = target_depth(depth.values, depth.metres_per_unit, report.box, self.settings)
        if metres is None:
            return None
        position, message = ray * (metres / ray[2]), PointStamped(header=report.shot.header)
        set_xyz(message.point, position)
        self._position.publish(message)
        return position
