"""The launch files under the real `ros2 launch`, in a sourced workspace that has this package."""

import importlib.util
import os
import re
import shutil
import signal
import sqlite3
import sys
from pathlib import Path

import pytest

from support.ros import Rig, wait_for  # isort: skip

from geometry_msgs.msg import TwistStamped

from concattrk_ros.ros.transport import ALLOCATOR
from support.closed_loop import SCENARIOS
from support.live_loop import LiveLoop
from support.scenes import FLIGHT, LITE, ROOT, flight_frames

pytestmark = pytest.mark.skipif(not shutil.which("ros2"), reason="needs ros2 launch, which no package index has")


def launch(rig, name, **arguments):
    namespace = rig.namespace if rig.namespace not in ("/", "/replay") else None
    arguments = {"namespace": namespace, "model": LITE, "initial_box": FLIGHT.target(0), **arguments}
    command = ["ros2", "launch", "concattrk_ros", f"{name}.launch.py"]
    return rig.spawn(command + [f"{key}:={value}" for key, value in arguments.items() if value])


def pid_of(process, name):
    return int(wait_for(lambda: re.search(rf"{name}-\d\]: process started with pid \[(\d+)", process.log))[1])


def assert_clean(process):
    assert not re.search("error|died|traceback", process.log, re.IGNORECASE)


def test_the_tracker_alone(rig):
    process = launch(rig, "tracker")
    wait_for(lambda: "ready for images" in process.log and rig.heard["state"])
    assert rig.show(flight_frames(2)[0], 1.0).iou(FLIGHT.target(0)) > 0.99
    variables = os.fsdecode(Path(f"/proc/{pid_of(process, 'tracker_node')}/environ").read_bytes())
    assert all(f"{name}=" in variables for name in (*ALLOCATOR, "DEFAULT_PROFILES_FILE"))
    assert process.end() == 0
    assert_clean(process)


@pytest.mark.parametrize("namespace", ["/", "/drone1"])
@pytest.mark.parametrize("key", ["concattrk", "{full}", "/**"])
def test_arguments_beat_the_parameter_file_however_it_is_keyed(tmp_path, namespace, key):
    key = key.format(full=namespace.rstrip("/") + "/concattrk")
    (tmp_path / "mine.yaml").write_text(f"{key}:\n  ros__parameters:\n    model: concattrk-slim\n")
    with Rig(namespace) as rig:
        launch(rig, "tracker", params_file=tmp_path / "mine.yaml")
        assert rig.diagnostics()["model"] == LITE


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("tracker", {"view": "maybe"}, "view must be"),
        ("tracker", {"recrod": "flights"}, "no launch argument"),
        ("drone", {"driver": "v4l2"}, "driver must be"),
        ("drone", {"driver": "pyrealsense2", "profile": "720p", "backend": "cpu"}, "profile must be"),
        ("replay", {}, "bag:="),
    ],
)
def test_a_bad_argument_is_one_line_and_a_failure(rig, name, arguments, cause):
    process = launch(rig, name, **arguments)
    assert process.wait() == 1
    (line,) = [line for line in process.log.splitlines() if not line.startswith("[INFO]")]
    assert cause in line


def test_a_tracker_that_dies_fails_the_launch(rig):
    process = launch(rig, "tracker")
    wait_for(lambda: rig.heard["state"])
    os.kill(pid_of(process, "tracker_node"), signal.SIGKILL)
    assert process.wait() == 1
    assert "Traceback" not in process.log


def test_a_replay_runs_to_its_end_in_its_own_namespace(tmp_path, monkeypatch):
    from support.bags import write_bag

    bag = write_bag(tmp_path / "my flight", {"/camera/image": ("rgb8", flight_frames(30))})
    with Rig("/replay") as rig:
        monkeypatch.setenv("ROS_DISCOVERY_SERVER", "127.0.0.1:11811")
        process = launch(rig, "replay", bag=bag, rate=0.2)
        assert process.wait() == 0
        assert sum(bool(box.polygon.points) for box in rig.heard["box"]) > 10
        assert_clean(process)


def test_a_flight_with_the_follower_is_recorded_and_its_replay_steers_alike(rig, tmp_path):
    arguments = {"follow": "true", "camera_pitch": 35, "distance": 10}
    loop = LiveLoop(rig, SCENARIOS["walker"], 0)
    process = launch(rig, "tracker", initial_box=loop.world.picture().box, record=tmp_path, **arguments)
    wait_for(lambda: "concattrk/target'" in process.log)
    loop.connect()
    loop.fly(6)
    assert loop.log.shares()["stand-off"] == 1
    assert process.end() == 0
    assert_clean(process)
    assert "no parameter" not in process.log
    with Rig("/replay") as replay:
        replay.listen(TwistStamped, "cmd_vel")
        assert launch(replay, "replay", initial_box="", bag=next(tmp_path.iterdir()), **arguments).wait() == 0
        assert max(abs(each.twist.linear.x) + abs(each.twist.linear.y) for each in replay.heard["cmd_vel"]) > 0.7


def test_a_recording_outlives_its_killed_recorder(rig, tmp_path):
    from concattrk_ros.sources.opener import open_source

    process = launch(rig, "tracker", record=tmp_path / "my flights")
    wait_for(lambda: rig.heard["state"])
    wait_for(lambda: rig.show(flight_frames(2)[0], 1.0) and f"{rig.namespace}/image'" in process.log)
    for index, rgb in enumerate(flight_frames(30)):
        rig.show(rgb, 2 + index / 30)
    rig.diagnostics()
    os.kill(pid_of(process, "recorder"), signal.SIGKILL)
    assert rig.show(flight_frames(30)[-1], 3.0)
    (bag,) = (tmp_path / "my flights").iterdir()
    assert len(list(open_source(bag, 30))) > 20
    for file in bag.glob("*.db3"):
        assert sqlite3.connect(str(file)).execute("PRAGMA journal_mode").fetchone() == ("wal",)


@pytest.fixture(params=["4.51", "4.55"])
def _stand_in_driver(request, tmp_path, monkeypatch):
    marker = tmp_path / "share/ament_index/resource_index/packages/realsense2_camera"
    program = tmp_path / "lib/realsense2_camera/realsense2_camera_node"
    script = f'#!/bin/sh\nexec {sys.executable} {ROOT}/test/support/realsense_ros.py {request.param} "$@"\n'
    for path, content in ((marker, ""), (program, script)):
        path.parent.mkdir(parents=True)
        path.write_text(content)
    program.chmod(0o755)
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path), prepend=os.pathsep)


@pytest.mark.usefixtures("_stand_in_driver")
@pytest.mark.parametrize("namespace", ["/", "/drone1"])
def test_the_drone_connects_the_camera(namespace):
    with Rig(namespace) as rig:
        launch(rig, "drone", backend="cpu")
        assert wait_for(lambda: rig.heard["box"])


@pytest.mark.skipif(importlib.util.find_spec("tensorrt") is not None, reason="TensorRT is installed")
@pytest.mark.usefixtures("_stand_in_driver")
def test_the_drone_never_drops_to_the_cpu(rig):
    process = launch(rig, "drone")
    assert process.wait() == 1
    assert "install TensorRT" in process.log
    assert not rig.heard["state"]
