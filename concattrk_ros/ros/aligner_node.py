"""The aligner node: realsense-ros's depth, aligned to its colour in a process that no image has to wait for."""

from __future__ import annotations

import logging
import os

import numpy as np
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage
from tf2_ros import Buffer, TransformException

from concattrk_ros.errors import InputError, one_line
from concattrk_ros.following.odometry import rotation_of
from concattrk_ros.ros.boxes import xyz
from concattrk_ros.ros.images import image_message
from concattrk_ros.ros.process import ManagedNode
from concattrk_ros.ros.realsense_ros import DEPTH_TOPICS, TOPICS
from concattrk_ros.ros.subscriptions import OUTPUT_QUEUE
from concattrk_ros.sources.alignment import DepthAligner, Pinhole
from concattrk_ros.sources.raw_image import depth_view

NICENESS = 10
PATIENCE_FRAMES = 90
"""Calibration may come a little after the first frames."""
COMPLAINT_INTERVAL_FRAMES = 450

logger = logging.getLogger(__name__)


class AlignerNode(ManagedNode):
    """Works on the newest depth frame, and only while someone listens.

    The pose between the two cameras comes from /tf_static: the driver's `extrinsics` topic has it backwards in 4.51.
    """

    def __init__(self) -> None:
        super().__init__("aligner")
        os.nice(NICENESS)
        self._transforms = Buffer()
        self._infos: dict[str, CameraInfo] = {}
        self._aligner: DepthAligner | None = None
        self._failed_frames = 0
        self._depth_out = self.create_publisher(Image, TOPICS["depth"], OUTPUT_QUEUE)
        latched = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.create_subscription(TFMessage, "/tf_static", self._on_transforms, latched)
        self.create_subscription(CameraInfo, TOPICS["camera_info"], lambda info: self._on_info("colour", info), 1)
        self.create_subscription(CameraInfo, DEPTH_TOPICS["camera_info"], lambda info: self._on_info("depth", info), 1)
        self.create_subscription(Image, DEPTH_TOPICS["image"], self._on_depth, 1)

    def _on_transforms(self, message: TFMessage) -> None:
        for transform in message.transforms:
            self._transforms.set_transform_static(transform, self.get_name())
        self._aligner = None

    def _on_info(self, camera: str, info: CameraInfo) -> None:
        known, self._infos[camera] = self._infos.get(camera), info
        if known is None or (known.width, known.height, *known.k) != (info.width, info.height, *info.k):
            self._aligner = None

    def _on_depth(self, image: Image) -> None:
        if not self._depth_out.get_subscription_count():
            return
        try:
            self._aligner = self._aligner or self._calibrated()
            aligned = self._aligner.align(*depth_view(image))
        except (InputError, TransformException) as error:
            self._failed_frames += 1
            if self._failed_frames % COMPLAINT_INTERVAL_FRAMES == PATIENCE_FRAMES:
                logger.warning("depth cannot be aligned, so there is no position: %s", one_line(error))
            return
        self._failed_frames = 0
        header = Header(stamp=image.header.stamp, frame_id=self._infos["colour"].header.frame_id)
        self._depth_out.publish(image_message(aligned, "16UC1", header))

    def _calibrated(self) -> DepthAligner:
        if len(self._infos) < 2:
            raise InputError("the camera_info of colour or of depth has not come")
        depth, colour = self._infos["depth"], self._infos["colour"]
        pose = self._transforms.lookup_transform(colour.header.frame_id, depth.header.frame_id, Time()).transform
        rotation = rotation_of((*xyz(pose.rotation), pose.rotation.w))
        return DepthAligner(_pinhole(depth), _pinhole(colour), rotation, xyz(pose.translation))


def _pinhole(info: CameraInfo) -> Pinhole:
    return Pinhole((info.width, info.height), np.reshape(info.k, (3, 3)))
