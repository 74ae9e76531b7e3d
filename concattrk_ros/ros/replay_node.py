"""The replay node: a recording's frames, published as a camera would."""

from __future__ import annotations

import logging
import time
from pathlib import Path

from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from concattrk_ros.ros.images import image_message, time_message
from concattrk_ros.ros.parameters import Parameters
from concattrk_ros.ros.process import Finished, ManagedNode
from concattrk_ros.ros.settings import ReplaySettings
from concattrk_ros.ros.subscriptions import OUTPUT_QUEUE
from concattrk_ros.ros.transport import REPLAY_NAMESPACE
from concattrk_ros.sources.opener import open_source
from concattrk_ros.tracking.clock import FrameClock

FRAME_ID = "camera_color_optical_frame"
SETTLE_S = 0.5
"""For discovery to finish before the first frame, and for the last to be delivered."""

logger = logging.getLogger(__name__)


class ReplayNode(ManagedNode):
    """Only images go out, and in a namespace of their own: commands recorded in a bag are never repeated."""

    def __init__(self, path: Path) -> None:
        super().__init__("player", REPLAY_NAMESPACE)
        parameters = Parameters(self)
        self._settings = parameters.fixed(ReplaySettings())
        parameters.finish()
        self._source = open_source(path, self._settings.fps, self._settings.topic)
        self._image_out = self.create_publisher(Image, "image", OUTPUT_QUEUE)
        self._clock_out = self.create_publisher(Clock, "clock", OUTPUT_QUEUE)
        self.in_background(self._play)

    def _play(self) -> None:
        if self._settings.wait_for_subscriber:
            logger.info("waiting for a subscriber to %s", self._image_out.topic_name)
            while not self._image_out.get_subscription_count() and not self.closing.wait(0.05):
                pass
            self.closing.wait(SETTLE_S)
        self._play_once()
        while self._settings.loop and not self.closing.wait(1 / self._source.fps / self._settings.rate):
            self._play_once()
        self.closing.wait(SETTLE_S)
        raise Finished

    def _play_once(self) -> None:
        for index, (frame, stamp) in enumerate(self._source):
            if index == 0:
                clock, began = FrameClock(stamp), time.monotonic()
            else:
                clock.advance(stamp, self._source.fps)
            header = Header(stamp=time_message(stamp), frame_id=FRAME_ID)
            image = image_message(frame.rgb(), "rgb8", header)
            if self.closing.wait(began + clock.now / self._settings.rate - time.monotonic()):
                return
            self._clock_out.publish(Clock(clock=header.stamp))
            self._image_out.publish(image)
