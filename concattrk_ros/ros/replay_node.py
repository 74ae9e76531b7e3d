"""The replay node: a recording's frames, published as a camera would."""

from __future__ import annotations

import logging
import math
import time
from pathlib import Path
from typing import Any, Callable

from geometry_msgs.msg import PolygonStamped
from nav_msgs.msg import Odometry
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image, RegionOfInterest
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from concattrk_ros.ros.boxes import naming, polygon_message, set_xyz, xyz
from concattrk_ros.ros.images import byte_array, image_message, time_message
from concattrk_ros.ros.parameters import Parameters
from concattrk_ros.ros.process import Finished, ManagedNode
from concattrk_ros.ros.settings import ReplaySettings
from concattrk_ros.ros.subscriptions import OUTPUT_QUEUE, UNKNOWN_NODE
from concattrk_ros.ros.transport import REPLAY_NAMESPACE
from concattrk_ros.sources.opener import open_source
from concattrk_ros.sources.raw_image import OPTICAL_FRAME, stamp_seconds
from concattrk_ros.sources.source import MAX_OTHERS, read_ahead
from concattrk_ros.tracking.clock import FrameClock

SETTLE_S = 0.5
"""For discovery to finish before the first frame, and for the last to be delivered."""
TRACKER_WAIT_S = 10.0
"""How long recorded selections wait for a tracker to send them to."""
NOT_AN_AUDIENCE = ("rosbag2", UNKNOWN_NODE)
"""Parts of node names. A recorder subscribes sooner than a tracker, which would then miss the first frames."""

logger = logging.getLogger(__name__)


class ReplayNode(ManagedNode):
    """Only the tracker's inputs go out, and in a namespace of their own: recorded commands are never repeated."""

    def __init__(self, path: Path) -> None:
        super().__init__("player", REPLAY_NAMESPACE)
        parameters = Parameters(self)
        self._settings = settings = parameters.fixed(ReplaySettings())
        parameters.finish()
        self._source = open_source(path, settings.fps, settings.topic, settings.depth_topic, settings.odom_topic)
        self._selecting = settings.selections and self._source.has_selections
        kinds = {"image": Image, "depth": Image, "camera_info": CameraInfo, "clock": Clock}
        self._out = {topic: self.create_publisher(kind, topic, OUTPUT_QUEUE) for topic, kind in kinds.items()}
        self._out["odom"] = self.create_publisher(Odometry, "odom", MAX_OTHERS)
        self._select_out = self.create_publisher(PolygonStamped, "concattrk/select", OUTPUT_QUEUE)
        self._stop_client: Any = self.create_client(Trigger, "concattrk/stop")
        self.in_background(self._play)

    def _play(self) -> None:
        if self._settings.wait_for_subscriber:
            logger.info("waiting for a subscriber to %s", self._out["image"].topic_name)
            self._wait_until(self._has_audience, math.inf)
            self._wait_until(self._select_out.get_subscription_count, TRACKER_WAIT_S if self._selecting else 0.0)
            self.closing.wait(SETTLE_S)
        self._play_once()
        while self._settings.loop and not self.closing.wait(1 / self._source.fps / self._settings.rate):
            self._play_once()
        self.closing.wait(SETTLE_S)
        raise Finished

    def _has_audience(self) -> bool:
        names = (each.node_name for each in self.get_subscriptions_info_by_topic(self._out["image"].topic_name))
        return any(not any(part in name for part in NOT_AN_AUDIENCE) for name in names)

    def _wait_until(self, condition: Callable[[], object], limit_s: float) -> None:
        deadline = time.monotonic() + limit_s
        while not condition() and time.monotonic() < deadline and not self.closing.wait(0.05):
            pass

    def _play_once(self) -> None:
        for index, moment in enumerate(read_ahead(self._source.moments(*REBUILD))):
            if index == 0:
                clock, began = FrameClock(moment.stamp), time.monotonic()
            else:
                clock.advance(moment.stamp, self._source.fps)
            header = Header(stamp=time_message(moment.stamp), frame_id=moment.frame_id or OPTICAL_FRAME)
            messages = [("clock", Clock(clock=header.stamp))]
            messages += [(role, REBUILD[role](recorded)) for role, recorded in moment.others]
            messages += [("image", image_message(moment.frame.rgb(), "rgb8", header))]
            if self.closing.wait(began + clock.now / self._settings.rate - time.monotonic()):
                return
            if self._selecting and moment.stop and not moment.selections:
                self._stop_client.call_async(Trigger.Request())
            for topic, message in messages:
                self._out[topic].publish(message)
            for box in moment.selections if self._selecting else ():
                self._select_out.publish(polygon_message(box, naming(header)))


def _header(recorded: Any) -> Header:
    return Header(stamp=time_message(stamp_seconds(recorded.header)), frame_id=recorded.header.frame_id)


def _depth(recorded: Any) -> Image:
    layout = {name: getattr(recorded, name) for name in ("height", "width", "encoding", "is_bigendian", "step")}
    return Image(header=_header(recorded), data=byte_array(recorded.data), **layout)


def _camera_info(recorded: Any) -> CameraInfo:
    fields = {name.lower(): value for name, value in vars(recorded).items()}  # ROS 1 has its matrices in capitals.
    plain = {name: fields[name] for name in ("height", "width", "distortion_model", "binning_x", "binning_y")}
    matrices = {name: fields[name].tolist() for name in "dkrp"}
    roi = RegionOfInterest(
        **{name: getattr(recorded.roi, name) for name in ("x_offset", "y_offset", "width", "height")}
    )
    return CameraInfo(header=_header(recorded), roi=roi, **plain, **matrices)


def _odometry(recorded: Any) -> Odometry:
    """The pose, which is all that our nodes read."""
    message, pose = Odometry(header=_header(recorded), child_frame_id=recorded.child_frame_id), recorded.pose.pose
    set_xyz(message.pose.pose.position, xyz(pose.position))
    set_xyz(message.pose.pose.orientation, xyz(pose.orientation))
    message.pose.pose.orientation.w = float(pose.orientation.w)
    return message


REBUILD = {"depth": _depth, "camera_info": _camera_info, "odom": _odometry}
