import itertools
import signal
import time

import cv2
import numpy as np
import pytest

from support.ros import header, wait_for  # isort: skip

from rcl_interfaces.srv import DescribeParameters, SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Image
from std_srvs.srv import Trigger

from concattrk_ros import Box
from concattrk_ros.ros.boxes import box_of
from concattrk_ros.ros.images import image_message
from concattrk_ros.sources.raw_image import stamp_seconds
from concattrk_ros.sources.video import VideoFile
from support.commands import assert_refused, concattrk
from support.scenes import FLIGHT, LITE, ROOT, flight_frames, shared

START = FLIGHT.target(0)
FRAMES = flight_frames(60)


def stamp(index):
    return 100 + index / 30


def set_parameter(rig, name, value):
    request = SetParameters.Request(parameters=[Parameter(name, value=value).to_parameter_msg()])
    return rig.call(SetParameters, "concattrk/set_parameters", request).results[0]


def test_select_track_stop_and_interrupt(rig):
    node = rig.start_tracker()
    assert rig.show(FRAMES[0], stamp(0)) is None
    rig.wait_for_state("idle")
    rig.select(START)
    rig.wait_for_state("tracking")
    for index in range(1, 20):
        assert rig.show(FRAMES[index], stamp(index)).iou(FLIGHT.target(index)) > 0.6
    assert rig.call(Trigger, "concattrk/stop", Trigger.Request()).success
    rig.wait_for_state("idle")
    assert rig.show(FRAMES[20], stamp(20)) is None

    rig.select(FLIGHT.target(20), stamp(20))
    rig.wait_for_state("tracking")
    assert rig.diagnostics()["track_id"] == "2"
    assert node.end() == 0
    rig.wait_for_state("idle")  # Its last word.
    assert "Traceback" not in node.log
    assert node.log.count("vision_msgs is not installed") <= 1


def test_a_real_720p_sequence_at_30_hz_under_default_middleware_settings(rig, tmp_path):
    video = shared("data/dev/dtb70_Yacht2.mp4")
    truth = [Box(*row) for row in np.loadtxt(video.with_suffix(".txt"), delimiter=",")]
    (tmp_path / "default.xml").write_text(
        '<profiles><participant profile_name="unused"><rtps/></participant></profiles>'
    )
    variables = dict.fromkeys(
        ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE"), str(tmp_path / "default.xml")
    )
    rig.start_tracker(initial_box=f"'{truth[0]}'", variables=variables)
    for index, (frame, _) in zip(range(90), VideoFile(video, 30)):
        if index == 0:
            rig.show(frame.rgb(), stamp(0))
        else:
            rig.publisher(Image, "image").publish(image_message(frame.rgb(), "rgb8", header(stamp(index))))
        time.sleep(1 / 30)
    wait_for(lambda: rig.heard["box"][-1].header == header(stamp(89)))
    boxes = {round((stamp_seconds(box.header) - 100) * 30): box for box in rig.heard["box"] if box.polygon.points}
    print(len(boxes), "boxes")
    assert len(boxes) > 20  # On a busy machine, the default transport loses many of the 90.
    assert all(box.header == header(stamp(index)) for index, box in boxes.items())
    assert np.mean([box_of(box).iou(truth[index]) for index, box in boxes.items()]) > 0.55


def test_every_encoding_gives_the_same_boxes(rig):
    rig.start_tracker(refresh_rule="off")
    conversions = {"bgr8": cv2.COLOR_RGB2BGR, "rgba8": cv2.COLOR_RGB2RGBA, "bgra8": cv2.COLOR_RGB2BGRA}
    runs = {}
    for run, (encoding, code) in enumerate({"rgb8": None, **conversions, "mono8": cv2.COLOR_RGB2GRAY}.items()):
        frames = [rgb if code is None else cv2.cvtColor(rgb, code) for rgb in FRAMES[:8]]
        rig.call(Trigger, "concattrk/stop", Trigger.Request())
        rig.wait_for_state("idle")
        rig.show(frames[0], stamp(10 * run), encoding)
        rig.select(START)
        rig.wait_for_state("tracking")
        runs[encoding] = [rig.show(frames[index], stamp(10 * run + index), encoding) for index in range(1, 8)]
    for encoding in conversions:
        assert np.array(runs[encoding]) == pytest.approx(np.array(runs["rgb8"]), abs=0.5)
    assert runs["mono8"][-1].iou(FLIGHT.target(7)) > 0.6


def test_a_best_effort_camera_is_followed(rig):
    node = rig.start_tracker()
    camera = rig.publisher(Image, "image", qos_profile_sensor_data)

    def answered():
        camera.publish(image_message(FRAMES[0][:120, :160], "rgb8", header(1)))
        time.sleep(0.05)
        return rig.heard["box"]

    assert wait_for(answered)[0].header == header(1)
    assert f"{rig.namespace}/image: best effort" in node.log


def test_simulated_time_that_stands_still_is_reported(rig):
    node, stamps = rig.start_tracker(use_sim_time="true"), itertools.count()
    wait_for(lambda: rig.show(FRAMES[0], next(stamps)) or "/clock does not advance" in node.log)
    assert int(rig.diagnostics()["clock_stalls"]) > 0


def test_a_silent_topic_is_named_beside_those_that_exist(rig):
    rig.node.create_publisher(Image, "camera/color/image_raw", 1)
    node = rig.start_tracker(camera_timeout=0.5)
    rig.wait_for_state("no_camera")
    wait_for(lambda: f"no images on {rig.namespace}/image" in node.log)
    assert f"{rig.namespace}/camera/color/image_raw" in node.log
    wait_for(lambda: len(rig.heard["state"]) > 15)  # The heartbeat needs no frames.


def test_bad_frames_and_selections_are_counted_and_the_track_survives(rig, tmp_path):
    (tmp_path / "cv_bridge.py").write_text("raise AttributeError('_ARRAY_API not found')")  # As under numpy 2.
    node = rig.start_tracker(initial_box=list(START), variables={"PYTHONPATH": str(tmp_path)})
    rig.show(FRAMES[0], stamp(0))
    short, exotic, huge = (image_message(FRAMES[1], "rgb8", header(stamp(1))) for _ in range(3))
    short.height += 1
    exotic.encoding, huge.width = "yuv422", 20000
    for count, image in enumerate((exotic, short, huge), 1):
        rig.publisher(Image, "image").publish(image)
        wait_for(lambda count=count: rig.diagnostics()["bad_frames"] == str(count))
    for box in (Box(5, 5, 0, 0), Box(float("nan"), 5, 9, 9), Box(900, 5, 30, 30), None):
        rig.select(box)
    rig.select(START, 42.0)
    wait_for(lambda: rig.diagnostics()["refused_selections"] == "5")
    assert rig.show(FRAMES[2], stamp(2)).iou(FLIGHT.target(2)) > 0.6
    assert rig.diagnostics()["track_id"] == "1"
    for cause in ("needs cv_bridge", "empty", "not finite", "outside", "two opposite corners", "42.000"):
        assert cause in node.log


def test_the_refresh_runs_on_a_timer_and_parameters_change_live(rig):
    rig.start_tracker(initial_box=f"'{START}'", refresh_interval=3600)
    for index in range(30):
        rig.show(FRAMES[index], stamp(index))
    assert rig.diagnostics()["refreshes"] == "0"
    assert set_parameter(rig, "refresh_interval", 0.1).successful
    wait_for(lambda: rig.diagnostics()["refreshes"] == "1")  # With no new frame, and once per frame at most.

    for name, value in (("window", 1.5), ("window", 2), ("refresh_rule", "never"), ("model", "concattrk")):
        assert not set_parameter(rig, name, value).successful
    assert set_parameter(rig, "lost_score", 1).successful
    assert rig.show(FRAMES[30], stamp(30)) is None
    request = DescribeParameters.Request(names=["window"])
    (window,) = rig.call(DescribeParameters, "concattrk/describe_parameters", request).descriptors
    assert window.description
    assert window.floating_point_range[0].to_value == 1


def test_the_shipped_parameter_file_loads_and_a_misspelt_name_is_noticed(rig):
    node = rig.run("node", "--ros-args", "--params-file", ROOT / "config" / "tracker.yaml", model=LITE, windw=0.1)
    wait_for(lambda: "ready for images" in node.log)
    assert node.log.count("there is no parameter") == 1
    assert node.end(signal.SIGTERM) == 0


@pytest.mark.parametrize(
    ("assignment", "cause"),
    [("backend:=tpu", "backend must be"), ("window:=3.0", "window must be"), ("initial_box:=1,2,0,0", "empty")],
)
def test_a_bad_parameter_ends_the_node_with_one_line(assignment, cause):
    assert_refused(concattrk("node", "--ros-args", "-p", f"model:={LITE}", "-p", assignment), cause)
