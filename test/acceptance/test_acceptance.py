"""What `colcon test` runs: the installed package, in the sourced workspace, under the real ROS 2 commands.

It needs only what docs/setup.md installs. It has a namespace and a domain of its own and stays on this machine, so it
steers nothing. Ubuntu 20.04's pytest, 4.6, must be able to run it.
"""

import csv
import importlib.util
import os
import threading
import time

import numpy as np
import pytest

from support.ros import Rig, header, wait_for  # isort: skip

from geometry_msgs.msg import PolygonStamped
from sensor_msgs.msg import Image

from concattrk_ros import Box
from concattrk_ros.evaluation.speed import SIZES, footage
from concattrk_ros.ros.boxes import box_of
from concattrk_ros.ros.images import image_message
from concattrk_ros.ros.transport import fast_transport
from concattrk_ros.sources.raw_image import stamp_seconds
from support.scenes import FLIGHT, LITE, flight_frames

ON_GPU = importlib.util.find_spec("tensorrt") is not None
MODEL = os.environ.get("CONCATTRK_MODEL") or ("concattrk" if ON_GPU else LITE)
BACKEND = "tensorrt" if ON_GPU else "cpu"
FPS, TIMED_FRAMES, FLOWN_FRAMES = 30, 300, 90
LEAD_S = 3.5
"""Of hovering before the selection: a player and a tracker may take that long to find each other."""
ENGINE_BUILD_S = 3600


@pytest.fixture(autouse=True, scope="session")
def _private_folders():
    """In place of the other tests' empty cache: this one uses the engine that will fly."""
    os.environ.update(fast_transport(os.environ))


class Flight(Rig):
    """A launched tracker, and a camera for it."""

    def __init__(self):
        super().__init__("/acceptance", installed=True)
        self.boxes, self.latencies_s = {}, {}
        self.node.create_subscription(PolygonStamped, "concattrk/box", self._on_box, 200)

    def _on_box(self, message):
        stamp = stamp_seconds(message.header)
        if message.polygon.points:
            self.boxes[stamp], self.latencies_s[stamp] = box_of(message), time.time() - stamp

    def launch(self, *arguments):
        arguments = f"namespace:={self.namespace}", f"model:={MODEL}", f"backend:={BACKEND}", *arguments
        process = self.spawn(["ros2", "launch", "concattrk_ros", "tracker.launch.py", *arguments])
        wait_for(lambda: self.heard["state"] or process.popen.poll() is not None, ENGINE_BUILD_S if ON_GPU else 60)
        assert process.popen.poll() is None, "the tracker did not start: see its log below"
        return process

    def film(self, images, until=None):
        """Publish them at the camera's rate, or again and again until an event. Returns their stamps."""
        camera, stamps, began = self.publisher(Image, "image"), [], time.monotonic()
        while not until.is_set() if until else len(stamps) < len(images):
            image = images[len(stamps) % len(images)]
            image.header = header(time.time())
            camera.publish(image)
            stamps.append(stamp_seconds(image.header))
            time.sleep(max(0, began + len(stamps) / FPS - time.monotonic()))
        return stamps

    def hover_and_select(self, pixels, box, lead_s=0):
        noisy = pixels.copy()
        noisy[0, 0] ^= 1  # A real camera never repeats itself.
        selected = threading.Event()
        camera = threading.Thread(target=self.film, args=(messages([pixels, noisy]), selected))
        camera.start()
        try:
            time.sleep(lead_s)
            assert self.spawn(["concattrk", "select", box, "--ros-args", "-r", f"__ns:={self.namespace}"]).wait() == 0
        finally:
            selected.set()
            camera.join()


def messages(pictures):
    return [image_message(pixels, "rgb8", header(0)) for pixels in pictures]


def assert_ends_cleanly(launch):
    assert launch.end() == 0
    assert not [line for line in launch.log.splitlines() if "ERROR" in line or "Traceback" in line]


def assert_on_target(boxes, expected, least_iou):
    """`boxes` has a box or None for each frame."""
    agreeing = [box is not None and box.iou(other) >= least_iou for box, other in zip(boxes, expected) if other]
    assert len(agreeing) > len(expected) / 2
    assert np.mean(agreeing) >= 0.9


def test_720p_at_30_hz_is_answered(capsys):
    clip = footage(SIZES["720p"], "small")
    loop = messages(frame.rgb() for frame in clip.loop)
    with Flight() as flight:
        launch = flight.launch()
        flight.hover_and_select(clip.first.rgb(), clip.box)
        stamps = flight.film([loop[index % len(loop)] for index in range(TIMED_FRAMES)])
        engine = flight.heard["diagnostics"][-1].status[0].hardware_id
        assert_ends_cleanly(launch)
    latencies_ms = [1000 * flight.latencies_s[stamp] for stamp in stamps if stamp in flight.latencies_s]
    assert latencies_ms, "no frame got a box"
    rate_hz = len(latencies_ms) / (stamps[-1] - stamps[0] + 1 / FPS)
    with capsys.disabled():
        print(f"\n{MODEL}, {engine}")
        print(f"720p at {FPS} Hz: {len(latencies_ms)} of {len(stamps)} frames got a box, at {rate_hz:.1f} Hz")
        print("from image to box: median {:.1f} ms, p99 {:.1f} ms".format(*np.percentile(latencies_ms, (50, 99))))
    assert rate_hz >= 0.9 * FPS, "too slow for the camera: run `concattrk doctor`, or take a lighter model"


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """The bag, and the box that was published for each stamp of the flight."""
    folder, pictures = tmp_path_factory.mktemp("flights"), flight_frames(FLOWN_FRAMES)
    with Flight() as flight:
        launch = flight.launch(f"record:={folder}")
        wait_for(lambda: "concattrk/selected'" in launch.log)  # The recorder has subscribed.
        flight.hover_and_select(pictures[0], FLIGHT.target(0), LEAD_S)
        stamps = flight.film(messages(pictures))
        time.sleep(0.3)
        assert_ends_cleanly(launch)
    (bag,) = folder.iterdir()
    return bag, {stamp: flight.boxes.get(stamp) for stamp in stamps}


def test_the_selected_target_is_followed_and_recorded(recorded):
    bag, flown = recorded
    assert_on_target(flown.values(), [FLIGHT.target(index) for index in range(FLOWN_FRAMES)], 0.6)
    assert (bag / "metadata.yaml").is_file()


def test_the_bag_played_into_the_tracker_gives_the_flights_boxes(recorded):
    bag, flown = recorded
    with Flight() as replay:
        launch = replay.launch()
        image, select = f"{replay.namespace}/image", f"{replay.namespace}/concattrk/select"
        topics = "--topics", image, f"{select}ed", "--remap", f"{select}ed:={select}"
        assert replay.spawn(["ros2", "bag", "play", bag, *topics]).wait() == 0
        assert_ends_cleanly(launch)
    assert_on_target([replay.boxes.get(stamp) for stamp in flown], flown.values(), 0.7)


def test_the_bag_tracked_without_ros_gives_the_flights_boxes(recorded, tmp_path):
    pytest.importorskip("rosbags", reason="the optional packages that read bags are not installed")
    bag, flown = recorded
    with Flight() as shell:
        options = "--out", tmp_path / "boxes.csv", "--model", MODEL, "--backend", BACKEND
        assert shell.spawn(["concattrk", "track", bag, *options]).wait() == 0
    assert_on_target(tracked_boxes(tmp_path / "boxes.csv", flown), flown.values(), 0.7)


def tracked_boxes(file, stamps):
    with file.open() as text:
        rows = {round(float(row["stamp"]), 3): row for row in csv.DictReader(text) if row["state"] == "tracking"}
    return [
        row and Box(*(float(row[name]) for name in "xywh")) for row in (rows.get(round(stamp, 3)) for stamp in stamps)
    ]
