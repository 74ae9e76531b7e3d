import signal
import time

import numpy as np
import pytest

from support.ros import header, wait_for  # isort: skip

from nav_msgs.msg import Odometry
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from concattrk_ros.following.odometry import Pose
from concattrk_ros.ros.boxes import xyz
from concattrk_ros.ros.images import image_message
from concattrk_ros.ros.odometry import ODOMETRY_QOS
from support.live_loop import odometry_message
from support.scenes import FLIGHT, flight_frames

FRAMES = flight_frames(10)


def test_bearing_and_position_come_with_their_frames_and_depth_never_delays_a_box(rig):
    def send_depth(millimetres, stamp):
        rig.publisher(Image, "depth").publish(
            image_message(np.full((480, 640), millimetres, np.uint16), "16UC1", header(stamp))
        )
        rig.diagnostics()

    rig.start_tracker(initial_box=f"'{FLIGHT.target(0)}'")
    info = CameraInfo(width=640, height=480, k=[600.0, 0.0, 320.0, 0.0, 600.0, 240.0, 0.0, 0.0, 1.0])
    rig.publisher(CameraInfo, "camera_info").publish(info)
    assert rig.show(FRAMES[0], 1.0)  # No depth at all.
    send_depth(0, 1.1)
    assert rig.show(FRAMES[1], 1.1)
    send_depth(9000, 1.2)  # Out of range.
    assert rig.show(FRAMES[2], 1.2)
    send_depth(2000, 1.3)  # Early.
    assert rig.show(FRAMES[3], 1.3)
    box = rig.show(FRAMES[4], 1.4)
    send_depth(3000, 1.4)  # Late.

    wait_for(lambda: len(rig.heard["position"]) == 2)
    assert [(each.header, each.point.z) for each in rig.heard["position"]] == [
        (header(1.3), pytest.approx(2)),
        (header(1.4), pytest.approx(3)),
    ]
    direction = np.array([(box.centre[0] - 320.5) / 600, (box.centre[1] - 240.5) / 600, 1])
    bearing, point = rig.heard["bearing"][-1], rig.heard["position"][-1].point
    assert bearing.header == header(1.4)
    assert (bearing.vector.x, bearing.vector.y, bearing.vector.z) == pytest.approx(
        direction / np.linalg.norm(direction)
    )
    assert (point.x, point.y, point.z) == pytest.approx(3 * direction)

    assert rig.show(FRAMES[5] * 0, 1.5) is None
    send_depth(3000, 1.5)
    assert (len(rig.heard["position"]), rig.heard["bearing"][-1]) == (2, bearing)
    values = rig.diagnostics()
    assert (values["state"], values["backend"], values["frames"]) == ("lost", "cpu", "6")
    assert {"rate_hz", "latency_p99_ms", "overhead_p50_ms", "dropped_frames", "score"} <= set(values)


def test_depth_that_comes_in_a_burst_is_all_used(rig):
    node = rig.start_tracker(initial_box=f"'{FLIGHT.target(0)}'")
    info = CameraInfo(width=640, height=480, k=[600.0, 0.0, 320.0, 0.0, 600.0, 240.0, 0.0, 0.0, 1.0])
    rig.publisher(CameraInfo, "camera_info").publish(info)
    depth, stamps = rig.publisher(Image, "depth"), [1 + index / 30 for index in range(4)]
    assert all(rig.show(rgb, stamp) for rgb, stamp in zip(FRAMES, stamps))
    node.popen.send_signal(signal.SIGSTOP)
    for stamp in stamps:
        depth.publish(image_message(np.full((480, 640), 2000, np.uint16), "16UC1", header(stamp)))
    node.popen.send_signal(signal.SIGCONT)
    wait_for(lambda: len(rig.heard["position"]) == len(stamps), timeout=10)


def calibrate(rig, **fields):
    info = CameraInfo(
        **{"width": 640, "height": 480, "k": [600.0, 0.0, 320.0, 0.0, 600.0, 240.0, 0.0, 0.0, 1.0], **fields}
    )
    rig.publisher(CameraInfo, "camera_info").publish(info)
    rig.diagnostics()


@pytest.mark.parametrize(
    ("frame_id", "offset_s", "cause"), [("depth_optical", 0, "aligned to colour"), ("optical", 0.7, "+0.70 s")]
)
def test_depth_of_another_frame_or_time_gives_no_position_and_says_why(rig, frame_id, offset_s, cause):
    node = rig.start_tracker(initial_box=f"'{FLIGHT.target(0)}'")
    calibrate(rig)
    for index, rgb in enumerate(FRAMES):
        assert rig.show(rgb, 1 + index / 30)
        depth = image_message(np.full((480, 640), 2000, np.uint16), "16UC1", header(1 + index / 30 + offset_s))
        depth.header.frame_id = frame_id
        rig.publisher(Image, "depth").publish(depth)
        time.sleep(0.03)
    assert int(rig.diagnostics()["bad_depth"]) > 0
    assert cause in node.log
    assert not rig.heard["position"]


def test_an_identity_matrix_gives_no_bearing_and_a_binned_calibration_gives_the_right_one(rig):
    rig.start_tracker(initial_box=f"'{FLIGHT.target(0)}'")
    calibrate(rig, k=np.eye(3).ravel())
    assert rig.show(FRAMES[0], 1.0)
    assert (rig.diagnostics()["bad_camera_info"], rig.heard["bearing"]) == ("1", [])
    calibrate(
        rig, width=1280, height=960, binning_x=2, binning_y=2, k=[1200.0, 0.0, 640.0, 0.0, 1200.0, 480.0, 0.0, 0.0, 1.0]
    )
    box = rig.show(FRAMES[1], 1.03)
    ray = wait_for(lambda: rig.heard["bearing"])[0].vector
    assert ray.x / ray.z == pytest.approx((box.centre[0] - 320.25) / 600)


def test_the_target_needs_the_mount_and_a_pose_at_its_stamp_and_never_delays_a_box(rig):
    rig.listen(Odometry, "concattrk/target")
    rig.listen(MarkerArray, "concattrk/markers")
    node = rig.start_tracker(initial_box=f"'{FLIGHT.target(0)}'")
    calibrate(rig)

    def hover(*stamps):
        for stamp in stamps:
            pose = Pose(stamp, np.array([100.0, 50, 7]), np.eye(3), "map")
            rig.publisher(Odometry, "odom", ODOMETRY_QOS).publish(odometry_message(pose))
        return rig.diagnostics()

    hover(0.95, 1.01)
    assert rig.show(FRAMES[0], 1.0)
    wait_for(lambda: "set camera_pitch" in node.log)
    pitch = Parameter("camera_pitch", value=90).to_parameter_msg()
    assert (
        rig.call(SetParameters, "concattrk/set_parameters", SetParameters.Request(parameters=[pitch]))
        .results[0]
        .successful
    )
    box = rig.show(FRAMES[1], 1.05)
    assert box
    assert not rig.heard["target"]
    hover(1.1)
    (target,) = rig.heard["target"]
    assert (target.header.stamp, target.header.frame_id) == (header(1.05).stamp, "map")
    below = 100 - 7 * (box.centre[1] - 240) / 600, 50 - 7 * (box.centre[0] - 320) / 600, 0
    assert xyz(target.pose.pose.position) == pytest.approx(below, abs=0.3)
    assert 0 < target.pose.covariance[0] < 1

    assert rig.show(FRAMES[2], 1.1)
    trail = wait_for(lambda: [m for each in rig.heard["markers"] for m in each.markers if m.ns == "ground_trail"])[0]
    assert (trail.header.frame_id, trail.points[-1].z) == ("map", 0)
    seen = len(rig.heard["target"])
    assert rig.show(FRAMES[3], 1.15)
    assert rig.show(FRAMES[4] * 0, 1.2) is None
    hover(1.25)
    assert len(rig.heard["target"]) == seen
    rig.publisher(Odometry, "odom").publish(Odometry(header=Header(frame_id="odom_ned")))
    assert rig.diagnostics()["bad_odometry"] == "1"


def test_a_second_camera_on_the_topic_is_left_out_and_reported(rig):
    node = rig.start_tracker(initial_box=f"'{FLIGHT.target(0)}'")
    assert rig.show(FRAMES[0], 1.0)
    second = rig.node.create_publisher(Image, "image", 5)
    wait_for(second.get_subscription_count)
    rig.diagnostics()
    for index, rgb in enumerate(FRAMES[1:], 1):
        second.publish(image_message(rgb[::-1, ::-1], "rgb8", header(50 + index / 30)))
        assert rig.show(rgb, 1 + index / 30).iou(FLIGHT.target(index)) > 0.6
    assert rig.diagnostics()["other_camera_frames"] == "9"
    assert "a second camera" in node.log
    assert all(box.header.stamp.sec == 1 for box in rig.heard["box"])
