"""The tracker node's bearing, position and target outputs."""

from __future__ import annotations

import math
from collections import deque
from typing import Any, NamedTuple

import numpy as np
from geometry_msgs.msg import PointStamped, Vector3Stamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image

from concattrk_ros.errors import InputError
from concattrk_ros.following.ground import Sighting, sighting_of
from concattrk_ros.following.odometry import Pose
from concattrk_ros.following.target import Target, TargetEstimator
from concattrk_ros.ros.boxes import set_xyz
from concattrk_ros.ros.odometry import ODOMETRY_QOS, pose_of, target_message
from concattrk_ros.ros.subscriptions import IMAGE_QUEUE, OUTPUT_QUEUE, MatchedSubscription
from concattrk_ros.sources.raw_image import depth_view, stamp_seconds
from concattrk_ros.tracking.box import Box
from concattrk_ros.tracking.camera import DepthSettings, Lens, target_depth
from concattrk_ros.tracking.session import Report, Session

KEPT_FRAMES = 6
"""How far depth and colour may run ahead of each other."""
KEPT_LENSES = 4


class _Depth(NamedTuple):
    stamp: float
    frame_id: str
    values: np.ndarray
    metres_per_unit: float


class Locator:
    """Nothing waits for depth or odometry: an output goes out when the last of what it needs is here."""

    def __init__(self, node: Node, session: Session) -> None:
        self.settings = DepthSettings()
        self.estimator = TargetEstimator(self._publish_target, lambda why: session.problem("withheld_targets", why))
        self.placed: tuple[Target, Pose] | None = None
        """The latest target, with the pose that it was seen from."""
        self._session = session
        self._lenses: dict[str, Lens | None] = {}
        self._depths: deque[_Depth] = deque(maxlen=KEPT_FRAMES)
        self._awaiting_depth: deque[tuple[Report, Sighting]] = deque(maxlen=KEPT_FRAMES)
        self._unpaired_depths = self._track_id = 0
        self._bearing = node.create_publisher(Vector3Stamped, "~/bearing", OUTPUT_QUEUE)
        self._position = node.create_publisher(PointStamped, "~/position", OUTPUT_QUEUE)
        self._target = node.create_publisher(Odometry, "~/target", OUTPUT_QUEUE)
        node.create_subscription(Odometry, "odom", self._on_odometry, ODOMETRY_QOS)
        self.inputs = [
            MatchedSubscription(node, CameraInfo, "camera_info", self._on_camera_info, OUTPUT_QUEUE),
            MatchedSubscription(node, Image, "depth", self._on_depth, IMAGE_QUEUE),
        ]

    def publish(self, report: Report) -> np.ndarray | None:
        """Publish what is known of the target in this frame, and return its position if that is."""
        if report.box is None or report.track_id != self._track_id:
            self._track_id, self.placed = report.track_id, None
            self._awaiting_depth.clear()
            self.estimator.lose()
        if report.box is None or (sighting := self._sight(report, report.box)) is None:
            return None
        message = Vector3Stamped(header=report.shot.header)
        set_xyz(message.vector, sighting.rays[0])
        self._bearing.publish(message)
        depth = min(reversed(self._depths), key=lambda depth: abs(depth.stamp - report.shot.stamp), default=None)
        if depth is None or not self._coincide(report, depth):
            self._awaiting_depth.append((report, sighting))
        elif (position := self._publish_position(report, sighting, depth)) is not None:
            return position
        self.estimator.see(sighting)
        return None

    def _sight(self, report: Report, box: Box) -> Sighting | None:
        """A driver may give its calibration another frame than its images, which matters only among several."""
        shot, lenses = report.shot, self._lenses
        lens = lenses.get(shot.header.frame_id, next(iter(lenses.values())) if len(lenses) == 1 else None)
        if lens is None:
            return None
        try:
            sighting = sighting_of(box, (shot.frame.width, shot.frame.height), lens, shot.stamp, report.track_id)
            if math.isnan(sighting.rays[0, 0]):
                raise InputError("the box is beyond the camera's calibration")
        except InputError as error:
            self._session.problem("bad_camera_info", str(error))
            return None
        return sighting._replace(tag=shot.header.stamp)

    def _on_camera_info(self, info: CameraInfo) -> None:
        lens, roi = None, info.roi
        region = Box(roi.x_offset, roi.y_offset, roi.width, roi.height) if roi.width and roi.height else None
        binning = info.binning_x or 1, info.binning_y or 1
        try:
            lens = Lens((info.width, info.height), info.k, info.distortion_model, info.d, region, binning)
        except InputError as error:
            self._session.problem("bad_camera_info", str(error))
        with self._session.lock:
            self._lenses = dict([*self._lenses.items()][-KEPT_LENSES:], **{info.header.frame_id: lens})

    def _on_odometry(self, odometry: Odometry) -> None:
        try:
            pose = pose_of(odometry)
        except InputError as error:
            self._session.problem("bad_odometry", str(error))
            return
        with self._session.lock:
            self.estimator.add_pose(pose)

    def _on_depth(self, image: Image) -> None:
        try:
            depth = _Depth(stamp_seconds(image.header), image.header.frame_id, *depth_view(image))
        except InputError as error:
            self._session.problem("bad_depth", str(error))
            return
        with self._session.lock:
            self._depths.append(depth)
            self._unpaired_depths = self._unpaired_depths + 1 if self._awaiting_depth else 0
            for _ in range(len(self._awaiting_depth)):
                report, sighting = self._awaiting_depth.popleft()
                if self._coincide(report, depth):
                    self._publish_position(report, sighting, depth)
                else:
                    self._awaiting_depth.append((report, sighting))
            if self._unpaired_depths > KEPT_FRAMES:
                gap = depth.stamp - self._awaiting_depth[-1][0].shot.stamp
                self._session.problem(
                    "bad_depth", f"depth matches no image: it is stamped {gap:+.2f} s from the newest"
                )

    def _coincide(self, report: Report, depth: _Depth) -> bool:
        return abs(depth.stamp - report.shot.stamp) <= self.settings.depth_tolerance

    def _publish_position(self, report: Report, sighting: Sighting, depth: _Depth) -> np.ndarray | None:
        assert report.box is not None
        self._unpaired_depths, ray = 0, sighting.rays[0]
        if why := _misalignment(depth, report.shot):
            self._session.problem("bad_depth", f"{why}: depth must be aligned to colour")
            return None
        metres = target_depth(depth.values, depth.metres_per_unit, report.box, self.settings)
        if metres is None or ray[2] <= 0:
            return None
        position, message = ray * (metres / ray[2]), PointStamped(header=report.shot.header)
        set_xyz(message.point, position)
        self._position.publish(message)
        self.estimator.see(sighting._replace(range_m=metres / ray[2]))
        return position

    def _publish_target(self, target: Target, sighting: Sighting, pose: Pose) -> None:
        self.placed = target, pose
        self._target.publish(target_message(target, sighting.tag))


def _misalignment(depth: _Depth, shot: Any) -> str:
    if depth.values.shape != shot.frame.pixels.shape[:2]:
        return "depth and colour differ in size"
    frames = depth.frame_id.lstrip("/"), shot.header.frame_id.lstrip("/")
    return "depth is in the frame {!r} and colour in {!r}".format(*frames) if all(frames) and len({*frames}) > 1 else ""
