"""Between boxes and the messages that carry them.

Every number is cast with `float`: rclpy silently serialises an int or a numpy scalar in a float field as garbage.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point32, PolygonStamped
from std_msgs.msg import Header

from concattrk_ros.errors import InputError
from concattrk_ros.tracking.box import Box
from concattrk_ros.tracking.session import Report

CLASS_ID = "target"


def box_of(polygon: PolygonStamped) -> Box:
    points = polygon.polygon.points
    if len(points) != 2:
        raise InputError(f"a selection is two opposite corners, not {len(points)} points")
    return Box.between(points[0].x, points[0].y, points[1].x, points[1].y)


def detected_box(detection: Any) -> Box:
    """That of a `Detection2D`, in the layout of any distribution."""
    centre = _centre(detection)
    return Box.around(centre.x, centre.y, detection.bbox.size_x, detection.bbox.size_y)


def polygon_message(box: Box | None, header: Header) -> PolygonStamped:
    message = PolygonStamped(header=header)
    if box is not None:
        corners = (box.x, box.y), (box.x + box.w, box.y + box.h)
        message.polygon.points = [Point32(x=float(x), y=float(y)) for x, y in corners]
    return message


def naming(header: Header) -> Header:
    """The header of a selection on this frame. A stamp of zero would ask for the newest, so it is moved by 1 ns."""
    return Header(stamp=Time(nanosec=1), frame_id=header.frame_id) if header.stamp == Time() else header


def xyz(vector: Any) -> np.ndarray:
    return np.array([vector.x, vector.y, vector.z])


def set_xyz(target: Any, values: Iterable[float]) -> None:
    target.x, target.y, target.z = (float(value) for value in values)


def detections_message(vision_msgs: Any, report: Report, position: np.ndarray | None) -> Any:
    """A `Detection2DArray` in the layout of the installed `vision_msgs.msg`: Foxy's, or that of Humble and later."""
    message = vision_msgs.Detection2DArray(header=report.shot.header)
    if report.box is None or report.result is None:
        return message
    detection, result = vision_msgs.Detection2D(header=report.shot.header), vision_msgs.ObjectHypothesisWithPose()
    centre = _centre(detection)
    centre.x, centre.y = (float(value) for value in report.box.centre)
    detection.bbox.size_x, detection.bbox.size_y = float(report.box.w), float(report.box.h)
    if hasattr(result, "hypothesis"):
        result.hypothesis.class_id, result.hypothesis.score = CLASS_ID, float(report.result.score)
    else:
        result.id, result.score = CLASS_ID, float(report.result.score)
    if hasattr(detection, "tracking_id"):
        detection.tracking_id, detection.is_tracking = str(report.track_id), True
    else:
        detection.id = str(report.track_id)
    if position is not None:
        set_xyz(result.pose.pose.position, position)
    detection.results, message.detections = [result], [detection]
    return message


def _centre(detection: Any) -> Any:
    return getattr(detection.bbox.center, "position", detection.bbox.center)
