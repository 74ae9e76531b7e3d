import numpy as np
import pytest

from support.ros import header, wait_for  # isort: skip

pytest.importorskip("tf2_ros", reason="needs tf2, which no package index has")

from geometry_msgs.msg import TransformStamped
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from concattrk_ros.ros.images import image_message
from concattrk_ros.ros.realsense_ros import DEPTH_TOPICS, TOPICS
from concattrk_ros.sources.raw_image import depth_view


def test_depth_moves_by_the_pose_between_the_cameras_and_keeps_its_stamp(rig):
    """The colour camera is 10 cm to the right, and turned a quarter about its axis."""
    pose = TransformStamped(header=Header(frame_id="depth"), child_frame_id="colour")
    pose.transform.translation.x = 0.1
    pose.transform.rotation.z = pose.transform.rotation.w = 0.5**0.5
    depth = np.zeros((120, 160), np.uint16)
    depth[55:66, 105:116] = 1000
    rig.listen(Image, TOPICS["depth"])
    rig.run("align")
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    rig.publisher(TFMessage, "/tf_static", latched).publish(TFMessage(transforms=[pose]))
    for frame, topics in (("depth", DEPTH_TOPICS), ("colour", TOPICS)):
        matrix = [100.0, 0.0, 80.0, 0.0, 100.0, 60.0, 0.0, 0.0, 1.0]
        info = CameraInfo(header=Header(frame_id=frame), width=160, height=120, k=matrix)
        rig.publisher(CameraInfo, topics["camera_info"]).publish(info)

    image, camera = image_message(depth, "16UC1", header(5.0)), rig.publisher(Image, DEPTH_TOPICS["image"])
    aligned = wait_for(lambda: camera.publish(image) or rig.heard["image_raw"])[0]
    assert (aligned.header.stamp, aligned.header.frame_id) == (image.header.stamp, "colour")
    rows, columns = np.nonzero(depth_view(aligned)[0] == 1000)
    assert (columns.mean(), rows.mean()) == pytest.approx((80, 40), abs=1)
