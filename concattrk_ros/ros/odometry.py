"""Between `nav_msgs/Odometry` and poses and targets."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from nav_msgs.msg import Odometry
from rclpy.qos import QoSProfile, ReliabilityPolicy
from std_msgs.msg import Header

from concattrk_ros.errors import InputError
from concattrk_ros.following.odometry import Pose, rotation_of
from concattrk_ros.following.target import Target
from concattrk_ros.ros.boxes import set_xyz, xyz
from concattrk_ros.sources.raw_image import stamp_seconds

ODOMETRY_QOS = QoSProfile(depth=20, reliability=ReliabilityPolicy.BEST_EFFORT)
"""It matches any publisher. MAVROS's is best-effort."""
TARGET_FRAME = "target"
UNKNOWN_VARIANCE = 1e6
"""Of the target's orientation, which is given as the odometry frame's own so that the twist is along those axes."""


def pose_of(odometry: Odometry) -> Pose:
    position, turn = xyz(odometry.pose.pose.position), odometry.pose.pose.orientation
    if not math.isfinite(position @ position):
        raise InputError("the odometry's position is not finite")
    if odometry.header.frame_id.lower().endswith("ned") or odometry.child_frame_id.lower().endswith(("frd", "_ned")):
        raise InputError(f"the odometry in {odometry.header.frame_id!r} has z down, and it must be up")
    rotation = rotation_of((turn.x, turn.y, turn.z, turn.w))
    return Pose(stamp_seconds(odometry.header), position, rotation, odometry.header.frame_id)


def target_of(odometry: Odometry) -> Target:
    pose, twist = odometry.pose, odometry.twist
    of_position, of_velocity = (np.reshape(part.covariance, (6, 6))[:3, :3] for part in (pose, twist))
    stamp, frame_id = stamp_seconds(odometry.header), odometry.header.frame_id
    return Target(stamp, xyz(pose.pose.position), xyz(twist.twist.linear), of_position, of_velocity, frame_id)


def target_message(target: Target, stamp: Any) -> Odometry:
    message = Odometry(header=Header(stamp=stamp, frame_id=target.frame_id), child_frame_id=TARGET_FRAME)
    set_xyz(message.pose.pose.position, target.position)
    set_xyz(message.twist.twist.linear, target.velocity)
    message.pose.pose.orientation.w = 1.0
    for part, covariance in ((message.pose, target.position_covariance), (message.twist, target.velocity_covariance)):
        whole = UNKNOWN_VARIANCE * np.eye(6)
        whole[:3, :3] = covariance
        part.covariance = whole.ravel()
    return message
