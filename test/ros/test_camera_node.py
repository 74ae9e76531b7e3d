import time

import pytest

from support.ros import wait_for
from support.scenes import FLIGHT, flight_frames
from support.software_camera import DEPTH_M, record

TOPICS = {"image": "color/image_raw", "camera_info": "color/camera_info", "depth": "aligned_depth_to_color/image_raw"}


def test_a_recording_through_both_nodes_gives_the_targets_position(rig, tmp_path):
    rig.start_tracker(initial_box=f"'{FLIGHT.target(0)}'")
    remappings = [part for name, topic in TOPICS.items() for part in ("-r", f"~/{topic}:={name}")]
    recording = record(tmp_path / "flight.db3", flight_frames(2) * 15)  # The first box fits whichever comes first.
    camera = rig.run("camera", "--ros-args", *remappings, recording=recording, loop="true")
    position = wait_for(lambda: rig.heard["position"])[-1]
    assert position.point.z == pytest.approx(DEPTH_M)
    assert position.header.frame_id == "camera_color_optical_frame"
    assert position.header.stamp.sec == pytest.approx(time.time(), abs=5)
    assert camera.end() == 0


def test_with_no_camera_it_says_so_and_waits(rig):
    camera = rig.run("camera")
    wait_for(lambda: "no RealSense is connected" in camera.log)
    assert camera.end() == 0
