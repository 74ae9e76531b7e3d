from support.ros import Rig, wait_for  # isort: skip

import time

import numpy as np
import pytest
import rclpy
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image

from concattrk_ros.ros.boxes import box_of
from support.bags import FIRST_STAMP_S, FRAME_ID, Messages, write_bag, write_ros1, write_sqlite
from support.commands import COMMAND, assert_refused, concattrk
from support.scenes import FLIGHT, flight_frames


def test_a_bag_plays_into_the_tracker_in_the_replay_namespace(tmp_path):
    bag = write_bag(tmp_path / "flight", {"/camera/image": ("rgb8", flight_frames(30))})
    with Rig("/replay") as rig:
        rig.listen(Clock, "clock")
        rig.start_tracker(initial_box=f"'{FLIGHT.target(0)}'")
        # Slowly, because discovering a third process can take three seconds.
        assert rig.spawn([*COMMAND, "replay", bag, "--ros-args", "-p", "rate:=0.25"]).popen.wait(60) == 0
        last = wait_for(lambda: rig.heard["box"])[-1]
        assert last.header.stamp == rig.heard["clock"][-1].clock
        assert last.header.stamp.sec == FIRST_STAMP_S
        assert box_of(last).iou(FLIGHT.target(29)) > 0.6


def test_calibration_depth_selections_and_stops_are_repeated_and_nothing_else(tmp_path):
    messages = Messages(ros1=True).images("/camera/color/image_raw", "rgb8", flight_frames(30))
    messages.images("/camera/aligned_depth_to_color/image_raw", "16UC1", [np.full((480, 640), 2500, np.uint16)] * 30)
    messages.camera_info("/camera/color/camera_info", 30).add("/mavros/command", 12, "std_msgs/msg/String", "arm")
    messages.selection("/concattrk/selected", 15, FLIGHT.target(14), 14).selection("/concattrk/selected", 25.5, None)
    with Rig("/replay") as rig:
        rig.start_tracker()
        player = rig.run("replay", write_ros1(tmp_path / "flight.bag", messages.records), rate=0.15)
        position = wait_for(lambda: rig.heard["position"])[0]
        assert not [name for name, _ in rig.node.get_topic_names_and_types() if "mavros" in name]
        assert player.popen.wait(60) == 0
        assert (position.point.z, position.header.frame_id) == (pytest.approx(2.5), FRAME_ID)
        tracked = [round(box.header.stamp.nanosec * 30e-9) for box in rig.heard["box"] if box.polygon.points]
        assert 14 <= min(tracked) < max(tracked)
        rig.wait_for_state("idle")


def test_a_replay_with_odometry_gives_targets_and_drives_the_follower_in_its_namespace(tmp_path):
    messages = Messages().images("/image", "rgb8", flight_frames(60)).camera_info("/camera_info", 60)
    messages.hovering("/mavros/local_position/odom", 60, 7.0).hovering("/concattrk/target", 60, -1.0)
    mount = "--ros-args", "-p", "camera_pitch:=35"
    with Rig("/replay") as rig:
        rig.listen(TwistStamped, "cmd_vel")
        rig.listen(Odometry, "concattrk/target")
        rig.spawn([*COMMAND, "follower", "--replay", *mount])
        rig.start_tracker(initial_box=f"'{FLIGHT.target(0)}'", camera_pitch=35)
        rig.run("replay", write_sqlite(tmp_path / "flight", messages.records), rate=0.4, loop=True)
        wait_for(lambda: any(command.twist.linear.x > 0.5 for command in rig.heard["cmd_vel"]))
        assert wait_for(lambda: rig.heard["target"])[0].pose.pose.position.x > 3
        assert not rig.node.count_publishers("/cmd_vel")


def test_a_recorder_alone_does_not_start_the_replay(rig, clip):
    recorder = rclpy.create_node("rosbag2_recorder", namespace=rig.namespace, context=rig.node.context)
    recorder.create_subscription(Image, "image", print, 1)
    rig.listen(Clock, "clock")
    player = rig.run("replay", clip)
    wait_for(lambda: "waiting for a subscriber" in player.log and rig.node.count_publishers("clock"))
    time.sleep(1)
    assert not rig.heard["clock"]
    rig.listen(Image, "image")
    wait_for(lambda: rig.heard["image"])
    recorder.destroy_node()


def test_a_missing_recording_gets_one_line(tmp_path):
    assert_refused(concattrk("replay", tmp_path / "none"), "does not exist")
