"""What an operator sees and does: the overlay, the markers, the viewer, a detector's box, and the doctor."""

import re
import threading
import time
from types import SimpleNamespace

import numpy as np
import pytest

from support.ros import header, wait_for  # isort: skip

from geometry_msgs.msg import PolygonStamped
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from visualization_msgs.msg import Marker, MarkerArray

from concattrk_ros import Box, Result, State
from concattrk_ros.drawing import STATE_RGB
from concattrk_ros.ros import overlay
from concattrk_ros.ros.boxes import box_of, detected_box
from concattrk_ros.ros.images import image_message
from concattrk_ros.sources.raw_image import colour_view, decompressed
from concattrk_ros.tracking.frame import Frame
from concattrk_ros.tracking.history import Shot
from concattrk_ros.tracking.session import Report
from support.commands import COMMAND, assert_refused, concattrk
from support.scenes import FLIGHT, LITE, ROOT, flight_frames
from support.screen import virtual_screen

START, FRAMES = FLIGHT.target(0), flight_frames(30)


def test_the_overlay_and_markers_show_the_target(rig):
    topics = {"overlay": Image, "overlay/compressed": CompressedImage, "markers": MarkerArray}
    for name, kind in topics.items():
        rig.listen(kind, f"concattrk/{name}")
    rig.start_tracker(initial_box=f"'{START}'", frozen_timeout=600)
    info = CameraInfo(width=640, height=480, k=[500.0, 0.0, 320.0, 0.0, 500.0, 240.0, 0.0, 0.0, 1.0])

    def marked():
        stamp = time.monotonic()
        rig.publisher(CameraInfo, "camera_info").publish(info)
        depth = image_message(np.full((480, 640), 3000, np.uint16), "16UC1", header(stamp))
        rig.publisher(Image, "depth").publish(depth)
        rig.show(FRAMES[0], stamp)
        drawn = [array.markers for array in rig.heard["markers"] if len(array.markers) == 3]
        return rig.heard["overlay"] and rig.heard["compressed"] and [each for each in drawn if each[2].points[1:]]

    ray, ball, trail = next(each for each in wait_for(marked) + wait_for(marked) if each[1].action == Marker.ADD)
    position = ball.pose.position
    assert (position.x, position.z) == pytest.approx((3 * (START.centre[0] - 320) / 500, 3), abs=0.05)
    assert (ray.points[1].x, ray.points[1].z) == pytest.approx((position.x, 3), abs=0.05)
    assert trail.header.frame_id == "optical"

    image = rig.heard["overlay"][-1]
    box = box_of(wait_for(lambda: [box for box in rig.heard["box"] if box.header == image.header])[0])
    picture = colour_view(image).rgb()
    assert STATE_RGB[State.TRACKING] in map(tuple, picture[round(box.y) - 1 : round(box.y) + 2, round(box.centre[0])])
    assert picture[48, -48, 0] > 2 * picture[48, -48, 1]  # The red car, in the middle of the template.
    assert np.abs(decompressed(rig.heard["compressed"][-1]).rgb().astype(int) - picture).mean() < 6

    wait_for(lambda: rig.show(np.zeros_like(FRAMES[0]), time.monotonic()) is None)
    wait_for(lambda: rig.heard["markers"][-1].markers[0].action == Marker.DELETEALL)
    assert re.findall(r"Value: concattrk/(\w+)", (ROOT / "config" / "concattrk.rviz").read_text()) == [
        "overlay",
        "markers",
    ]


def test_nothing_is_drawn_for_nobody_and_slow_drawing_holds_nothing_up(rig, monkeypatch):
    drawn, release = [], threading.Event()
    monkeypatch.setattr(overlay, "annotated", lambda rgb, *_: drawn.append(rgb) or (release.wait(60) and rgb))
    painter = overlay.Overlay(rig.node, SimpleNamespace(template_picture=None))
    thread = threading.Thread(target=painter.work, daemon=True)
    thread.start()

    def offer(index):
        state = (State.TRACKING, State.LOST)[index % 2]  # Each change of state is due at once.
        painter.offer(Report(Shot(Frame(FRAMES[index]), 0, 0, index, header(index)), state, Result(START, 1, state), 1))

    offer(0)
    time.sleep(0.1)
    assert not drawn
    rig.listen(Image, "rig/overlay")
    wait_for(painter._raw.get_subscription_count)
    offer(1)
    wait_for(lambda: drawn)
    for index in range(2, 30):
        offer(index)
    release.set()
    wait_for(lambda: rig.heard["overlay"] and rig.heard["overlay"][-1].header == header(29))
    assert len(drawn) == 2
    painter.close()
    thread.join()


def test_the_viewer_sends_the_dragged_box_with_the_stamp_of_its_frame_and_stops_the_track(rig):
    for name in ("select", "selected"):
        rig.listen(PolygonStamped, f"concattrk/{name}")
    rig.start_tracker(frozen_timeout=600, selection_max_age=10)
    with virtual_screen() as screen:
        viewer = rig.run("view", variables={"DISPLAY": screen.display})
        stamps = []

        def showing():
            stamps.append(header(100 + len(stamps)))
            rig.show(FRAMES[0], 99 + len(stamps))
            time.sleep(0.1)
            return "showing" in viewer.log and rig.node.count_publishers("concattrk/select")

        wait_for(showing)
        screen.wait_for_window(640)
        showing()
        screen.drag(START)
        (sent,), (taken,) = wait_for(lambda: rig.heard["select"]), wait_for(lambda: rig.heard["selected"])
        assert sent.header == taken.header
        assert sent.header in stamps
        assert box_of(taken) == pytest.approx(START, abs=1)
        wait_for(lambda: "took the selection" in viewer.log)
        screen.xdotool("key", "s")
        wait_for(lambda: rig.heard["selected"][-1].polygon.points == [])
        rig.wait_for_state("idle")
        screen.xdotool("key", "q")
        assert viewer.popen.wait(30) == 0


def test_the_viewer_needs_a_screen(monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    assert_refused(concattrk("view"), "no screen")


def test_a_detections_box_is_read_in_foxys_layout_and_in_humbles():
    point = SimpleNamespace(x=50.0, y=40.0)
    for centre in (point, SimpleNamespace(position=point)):
        detection = SimpleNamespace(bbox=SimpleNamespace(center=centre, size_x=20.0, size_y=10.0))
        assert detected_box(detection) == Box(40, 35, 20, 10)


def test_a_detection_starts_a_track_on_its_own_frame(rig):
    detection = pytest.importorskip("vision_msgs.msg").Detection2D(header=header(1))
    centre = getattr(detection.bbox.center, "position", detection.bbox.center)
    centre.x, centre.y, detection.bbox.size_x, detection.bbox.size_y = *START.centre, START.w, START.h
    rig.start_tracker(selection_max_age=10)
    detector = rig.publisher(type(detection), "concattrk/select_detection")
    for index in range(5):
        rig.show(FRAMES[index], 1 + index / 30)
    detector.publish(detection)
    rig.wait_for_state("tracking")
    assert rig.show(FRAMES[5], 1 + 5 / 30).iou(FLIGHT.target(5)) > 0.6


def test_the_doctor_lists_image_topics_with_their_qos_and_rate(rig):
    rig.node.create_publisher(Image, "silent", qos_profile_sensor_data)
    camera, image = rig.node.create_publisher(Image, "live", 5), image_message(FRAMES[0][:48, :64], "rgb8", header(1))
    rig.node.create_timer(1 / 30, lambda: camera.publish(image))
    doctor = rig.spawn([*COMMAND, "doctor", "--model", LITE, "--listen", 2])
    assert doctor.popen.wait(120) == 1
    assert 5 < float(re.search(r"/live \(reliable, volatile\): 64x48 rgb8 at (\S+) Hz", doctor.log)[1]) < 45
    assert re.search(r"PROBLEM.*/silent \(best effort, volatile\): no image came\n +fix: export ", doctor.log)
