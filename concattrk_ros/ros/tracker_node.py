"""The tracker node."""

from __future__ import annotations

import importlib
import logging
import math
import time
from typing import Any

from geometry_msgs.msg import PolygonStamped
from rclpy.clock import Clock, ClockType
from sensor_msgs.msg import Image
from std_msgs.msg import String

from concattrk_ros.errors import InputError
from concattrk_ros.following.law import FollowSettings
from concattrk_ros.ros.boxes import detections_message, polygon_message
from concattrk_ros.ros.diagnostics import Diagnostics
from concattrk_ros.ros.images import frame_of, published_topics
from concattrk_ros.ros.locator import Locator
from concattrk_ros.ros.markers import Markers
from concattrk_ros.ros.overlay import Overlay
from concattrk_ros.ros.parameters import Parameters
from concattrk_ros.ros.process import ManagedNode
from concattrk_ros.ros.selector import Selector
from concattrk_ros.ros.settings import StartSettings
from concattrk_ros.ros.subscriptions import IMAGE_QUEUE, OUTPUT_QUEUE, MatchedSubscription
from concattrk_ros.sources.raw_image import stamp_seconds
from concattrk_ros.tracking.box import Box
from concattrk_ros.tracking.camera_choice import CameraChoice, Verdict
from concattrk_ros.tracking.frame import Frame
from concattrk_ros.tracking.result import State
from concattrk_ros.tracking.selection import checked_box
from concattrk_ros.tracking.session import Report, Session
from concattrk_ros.tracking.settings import ModelChoice, Settings
from concattrk_ros.tracking.tracker import Tracker

HAND_OVER_S = 0.0007
"""The executor leaves Python's lock to the tracker for this long, then does its own work while the network runs."""
HEARTBEAT_S = 0.1
MATCH_PUBLISHERS_S = 0.25
DIAGNOSTICS_S = 1.0
CLOCK_CHECK_S = 2.0
FIRST_SILENCE_WARNING_S, NEXT_SILENCE_WARNING_S = 3.0, 15.0
NO_CLOCK = (
    "images come but /clock does not advance, so the template is not refreshed: publish it, or unset use_sim_time"
)

logger = logging.getLogger(__name__)


class TrackerNode(ManagedNode):
    """Callbacks only hand things to the session, whose own thread runs the network and publishes each result."""

    def __init__(self) -> None:
        super().__init__("concattrk")
        parameters = Parameters(self)
        choice = parameters.fixed(ModelChoice())
        initial_text = parameters.fixed(StartSettings()).initial_box
        initial_box = checked_box(Box.parse(initial_text)) if initial_text else None
        tracker = Tracker(
            choice.model, choice.backend, choice.threads, auto_refresh=False, **parameters.given(Settings)
        )
        self._session = session = Session(tracker, self._on_report)
        self._state: State | None = None
        self._camera = CameraChoice()
        self._ros_time, self._frames_at_ros_time = self.get_clock().now(), 0
        self._warn_of_silence_at = time.monotonic() + FIRST_SILENCE_WARNING_S

        self._box_out = self.create_publisher(PolygonStamped, "~/box", OUTPUT_QUEUE)
        self._state_out = self.create_publisher(String, "~/state", OUTPUT_QUEUE)
        self._vision_msgs = _vision_msgs()
        if self._vision_msgs:
            self._detections_out = self.create_publisher(
                self._vision_msgs.Detection2DArray, "~/detections", OUTPUT_QUEUE
            )
        self._locator, self._diagnostics = Locator(self, session), Diagnostics(self, session)
        self._selector = Selector(self, session, self._vision_msgs)
        self._overlay, self._markers = Overlay(self, tracker), Markers(self, session, self._locator)
        self._refresh_timer = self.create_timer(tracker.settings.refresh_interval, session.request_refresh)

        parameters.live(tracker.settings, self._apply_settings)
        parameters.live(session.settings, lambda settings: setattr(session, "settings", settings))
        parameters.live(self._locator.settings, lambda settings: setattr(self._locator, "settings", settings))
        estimator = self._locator.estimator
        parameters.live(estimator.mount, lambda mount: setattr(estimator, "mount", mount))
        parameters.live(estimator.settings, lambda settings: setattr(estimator, "settings", settings))
        parameters.live(self._overlay.settings, lambda settings: setattr(self._overlay, "settings", settings))
        parameters.finish(FollowSettings)

        if initial_box:
            session.select(initial_box, wait_s=math.inf)
        self._image_in = MatchedSubscription(self, Image, "image", self._on_image, IMAGE_QUEUE)
        steady = Clock(clock_type=ClockType.STEADY_TIME)  # These go on when a replay's /clock stops.
        self.create_timer(HEARTBEAT_S, self._on_heartbeat, clock=steady)
        self.create_timer(MATCH_PUBLISHERS_S, self._match_publishers, clock=steady)
        self.create_timer(DIAGNOSTICS_S, self._diagnostics.publish, clock=steady)
        self.create_timer(CLOCK_CHECK_S, self._check_clock, clock=steady)
        self.in_background(session.work)
        self.in_background(self._overlay.work)
        logger.info("ready for images on %s", self._image_in.topic)

    def close(self) -> None:
        self._session.stop()
        self._session.close()
        self._overlay.close()
        super().close()

    def _on_image(self, image: Image) -> None:
        arrived = time.monotonic()
        self._warn_of_silence_at = arrived + FIRST_SILENCE_WARNING_S
        try:
            frame = frame_of(image)
            if self._is_from_our_camera(frame, image.header.frame_id, arrived):
                self._session.receive(frame, stamp_seconds(image.header), image.header, arrived)
        except InputError as error:
            self._session.problem("bad_frames", str(error))
        time.sleep(HAND_OVER_S)

    def _is_from_our_camera(self, frame: Frame, frame_id: str, arrived: float) -> bool:
        topic, session = self._image_in.topic, self._session
        publishers = self.count_publishers(topic)
        verdict = self._camera.judge(frame, frame_id, arrived, publishers, session.settings.camera_timeout)
        if verdict is Verdict.OTHER:
            session.problem("other_camera_frames", f"a second camera, in {frame_id!r}, is on {topic}: it is left out")
        elif verdict is Verdict.SUCCESSOR:
            logger.warning("the camera has stopped, and the second one on %s is used: select the target again", topic)
            self._selector.stop()
        return verdict is not Verdict.OTHER

    def _on_report(self, report: Report) -> None:
        self._box_out.publish(polygon_message(report.box, report.shot.header))
        self._diagnostics.record(report)
        if report.state is not self._state:
            self._publish_state(report.state)
        position = self._locator.publish(report)
        if self._vision_msgs:
            self._detections_out.publish(detections_message(self._vision_msgs, report, position))
        self._selector.announce(report)
        self._overlay.offer(report)

    def _on_heartbeat(self) -> None:
        with self._session.lock:
            self._publish_state(self._session.check())
        self._markers.publish()
        if time.monotonic() > self._warn_of_silence_at:
            self._warn_of_silence_at += NEXT_SILENCE_WARNING_S
            self._warn_of_silence()

    def _warn_of_silence(self) -> None:
        topics = published_topics(self, "sensor_msgs/msg/Image")
        if self._image_in.topic in topics:
            logger.warning("no images on %s, though it has a publisher", self._image_in.topic)
        else:
            published = ", ".join(topic for topic in topics if not topic.endswith("/overlay")) or "none"
            logger.warning("no images on %s; the image topics being published: %s", self._image_in.topic, published)

    def _check_clock(self) -> None:
        """The refresh timer runs on the ROS clock. One frame may be the last before a replay was paused."""
        now, frames = self.get_clock().now(), self._session.counts["frames"]
        self._diagnostics.clock_stopped = now == self._ros_time and frames > self._frames_at_ros_time + 1
        self._ros_time, self._frames_at_ros_time = now, frames
        if self._diagnostics.clock_stopped:
            self._session.problem("clock_stalls", NO_CLOCK)

    def _publish_state(self, state: State) -> None:
        self._state = state
        self._state_out.publish(String(data=str(state)))

    def _match_publishers(self) -> None:
        for subscription in (self._image_in, *self._selector.inputs, *self._locator.inputs):
            subscription.match()

    def _apply_settings(self, settings: Settings) -> None:
        if settings.refresh_interval != self._session.tracker.settings.refresh_interval:
            self.destroy_timer(self._refresh_timer)
            self._refresh_timer = self.create_timer(settings.refresh_interval, self._session.request_refresh)
        self._session.tracker.settings = settings


def _vision_msgs() -> Any:
    try:
        return importlib.import_module("vision_msgs.msg")
    except ImportError:
        logger.warning("~/detections is off, as vision_msgs is not installed: apt install ros-$ROS_DISTRO-vision-msgs")
        return None
