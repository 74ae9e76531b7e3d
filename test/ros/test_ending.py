"""However a node ends, it ends soon, and a controller hears of it."""

import signal
import sys
import time

import pytest

from support.ros import header, wait_for  # isort: skip

from sensor_msgs.msg import Image

from concattrk_ros.ros.images import image_message
from support.scenes import FLIGHT, LITE, flight_frames

# The wait is in C and outlasts signals, as a GPU driver's does.
HANGING_NODE = """
import ctypes, pathlib, sys
from concattrk_ros.cli.main import main
from concattrk_ros.runtime.cpu import CpuBackend

locate, libc, mutex = CpuBackend.locate, ctypes.CDLL(None), ctypes.create_string_buffer(64)

def hang(*arguments):
    while pathlib.Path(sys.argv[1]).exists():
        print("hanging")
        libc.pthread_mutex_lock(mutex)
    return locate(*arguments)

CpuBackend.locate = hang
sys.exit(main(["node", *sys.argv[2:]]))
"""


@pytest.mark.parametrize(("loading", "number"), [(False, signal.SIGINT), (True, signal.SIGTERM)])
def test_a_back_end_that_hangs_does_not_keep_the_node(rig, tmp_path, loading, number):
    trigger, settings = tmp_path / "hang", (f"model:={LITE}", "backend:=cpu", "look_interval:=0", "camera_timeout:=30")
    options = [part for setting in settings for part in ("-p", setting)]
    if loading:
        trigger.touch()
    node = rig.spawn(
        [sys.executable, "-c", HANGING_NODE, trigger, "--ros-args", "-r", f"__ns:={rig.namespace}", *options]
    )
    if not loading:
        rig.show(flight_frames(2)[0], 1.0)
        rig.select(FLIGHT.target(0))
        rig.wait_for_state("tracking")
        trigger.touch()
        rig.publisher(Image, "image").publish(image_message(flight_frames(2)[1], "rgb8", header(1.1)))
    wait_for(lambda: node.log.count("hanging") == 2)
    began = time.monotonic()
    assert node.end(number) == 1
    assert time.monotonic() - began < 3
    assert "does not answer" in node.log
    assert loading or not rig.heard["box"][-1].polygon.points


def test_the_last_box_is_empty(rig):
    node = rig.start_tracker(initial_box=f"'{FLIGHT.target(0)}'")
    assert rig.show(flight_frames(2)[0], 1.0)
    assert node.end() == 0
    wait_for(lambda: not rig.heard["box"][-1].polygon.points, timeout=2)
