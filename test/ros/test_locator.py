import signal

import numpy as np
import pytest

from support.ros import header, wait_for  # isort: skip

from sensor_msgs.msg import CameraInfo, Image

from concattrk_ros.ros.images import image_message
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
