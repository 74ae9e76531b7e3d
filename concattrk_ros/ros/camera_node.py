"""The RealSense node, with the topic names of realsense-ros."""

from __future__ import annotations

import contextlib
import queue
from typing import Any

from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from concattrk_ros.ros.images import image_message, time_message
from concattrk_ros.ros.parameters import Parameters
from concattrk_ros.ros.process import Finished, ManagedNode
from concattrk_ros.ros.subscriptions import OUTPUT_QUEUE
from concattrk_ros.sources.camera_settings import CameraSettings
from concattrk_ros.sources.raw_image import OPTICAL_FRAME
from concattrk_ros.sources.realsense import Capture, RealSense

DELIVERY_S = 0.5


class CameraNode(ManagedNode):
    """Depth is aligned in a thread of its own, and only while someone listens, so it never holds colour back."""

    def __init__(self) -> None:
        super().__init__("camera")
        parameters = Parameters(self)
        self._settings = parameters.fixed(CameraSettings())
        parameters.finish()
        self._camera = RealSense(self._settings)
        self._image_out = self.create_publisher(Image, "~/color/image_raw", OUTPUT_QUEUE)
        self._info_out = self.create_publisher(CameraInfo, "~/color/camera_info", OUTPUT_QUEUE)
        self._depth_out = self.create_publisher(Image, "~/aligned_depth_to_color/image_raw", OUTPUT_QUEUE)
        self._to_align: queue.Queue[tuple[Capture, Header]] = queue.Queue(1)
        self.in_background(self._publish_colour)
        self.in_background(self._publish_depth)

    def _publish_colour(self) -> None:
        for capture in self._camera.captures(self.closing):
            header = Header(stamp=time_message(capture.stamp), frame_id=OPTICAL_FRAME)
            self._info_out.publish(camera_info(capture.intrinsics, header))
            self._image_out.publish(image_message(capture.rgb, "rgb8", header))
            if self._settings.use_depth and self._depth_out.get_subscription_count():
                with contextlib.suppress(queue.Full):
                    self._to_align.put_nowait((capture, header))
        self.closing.wait(DELIVERY_S)
        raise Finished

    def _publish_depth(self) -> None:
        while not self.closing.is_set():
            # The library raises RuntimeError for frames of a camera that has just been unplugged.
            with contextlib.suppress(queue.Empty, RuntimeError):
                capture, header = self._to_align.get(timeout=0.1)
                if (depth := self._camera.aligned_depth(capture)) is not None:
                    self._depth_out.publish(image_message(depth, "16UC1", header))


def camera_info(intrinsics: Any, header: Header) -> CameraInfo:
    fx, fy, cx, cy = (float(getattr(intrinsics, name)) for name in ("fx", "fy", "ppx", "ppy"))
    return CameraInfo(
        header=header,
        width=intrinsics.width,
        height=intrinsics.height,
        distortion_model="plumb_bob",
        d=[float(term) for term in intrinsics.coeffs],
        k=[fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0],
        r=[1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0],
        p=[fx, 0.0, cx, 0.0, 0.0, fy, cy, 0.0, 0.0, 0.0, 1.0, 0.0],
    )
