"""What realsense-ros is asked for, and the names of a camera's topics. The same serves releases 4.51 and later."""

from __future__ import annotations

from concattrk_ros.sources.camera_settings import CameraSettings

PACKAGE, EXECUTABLE, NODE = "realsense2_camera", "realsense2_camera_node", "camera"
TOPICS = {
    "image": "camera/color/image_raw",
    "camera_info": "camera/color/camera_info",
    "depth": "camera/aligned_depth_to_color/image_raw",
}
"""By the tracker's names for them."""
DEPTH_TOPICS = {"image": "camera/depth/image_rect_raw", "camera_info": "camera/depth/camera_info"}
"""Before alignment."""
REMAPPINGS = [(topic.partition("/")[2], topic) for topic in (*TOPICS.values(), *DEPTH_TOPICS.values())]
"""From 4.55 the driver's topics are under its node's name. These put those of earlier releases there too."""
UNUSED_STREAMS = ("infra", "infra1", "infra2", "gyro", "accel", "motion")
"""The driver's node turns on every stream that the camera has."""


def driver_parameters(camera: CameraSettings) -> dict[str, str | bool]:
    return {
        "rgb_camera.color_profile": camera.profile,
        "rgb_camera.profile": camera.profile,  # Its name up to 4.54.
        "enable_depth": camera.use_depth,
        # With either of these, each colour frame waits for work on depth.
        "align_depth.enable": False,
        "enable_sync": False,
        **{f"enable_{stream}": False for stream in UNUSED_STREAMS},
        **({"rosbag_filename": camera.recording} if camera.recording else {}),
    }
