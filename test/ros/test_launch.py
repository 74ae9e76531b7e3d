"""The launch files under the real `ros2 launch`, in a sourced workspace that has this package."""

import importlib.util
import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from concattrk_ros.ros.transport import ALLOCATOR
from support.bags import write_bag
from support.ros import Rig, wait_for
from support.scenes import FLIGHT, LITE, flight_frames

pytestmark = pytest.mark.skipif(not shutil.which("ros2"), reason="needs ros2 launch, which no package index has")


def launch(rig, name, ros2="ros2", **arguments):
    arguments = {"namespace": rig.namespace, "model": LITE, "initial_box": FLIGHT.target(0), **arguments}
    command = [ros2, "launch", "concattrk_ros", f"{name}.launch.py"]
    return rig.spawn(command + [f"{key}:={value}" for key, value in arguments.items() if value])


def test_the_tracker_alone(rig):
    process = launch(rig, "tracker")
    wait_for(lambda: "ready for images" in process.log and rig.heard["state"])
    assert rig.show(flight_frames(2)[0], 1.0).iou(FLIGHT.target(0)) > 0.99
    pid = process.log.split("tracker_node-1]: process started with pid [")[1].partition("]")[0]
    variables = os.fsdecode(Path(f"/proc/{pid}/environ").read_bytes())
    assert all(f"{name}=" in variables for name in (*ALLOCATOR, "DEFAULT_PROFILES_FILE"))
    process.end()
    assert "finished cleanly" in process.log


def test_a_replay_runs_to_its_end_in_its_own_namespace(tmp_path):
    bag = write_bag(tmp_path / "my flight", {"/camera/image": ("rgb8", flight_frames(30))})
    with Rig("/replay") as rig:
        assert launch(rig, "replay", bag=bag, rate=0.2, namespace=None).popen.wait(60) == 0
        assert sum(bool(box.polygon.points) for box in rig.heard["box"]) > 10


def test_the_recorder_and_rviz_get_this_namespaces_topics(rig, tmp_path, monkeypatch):
    """No package index has either program, so stand-ins note what they were asked."""
    ros2 = shutil.which("ros2")
    noting = f"#!{sys.executable}\nimport json, sys\nprint('asked', json.dumps(sys.argv[1:]))\n"
    install(tmp_path, "rviz2", "rviz2", noting, monkeypatch)
    monkeypatch.setenv("PATH", str(install(tmp_path, "recorder", "ros2", noting, monkeypatch).parent), prepend=":")
    process = launch(rig, "tracker", ros2, image="/camera/rgb", rviz="true", record=tmp_path / "my flights")
    wait_for(lambda: process.log.count("asked [") == 2 and "ready for images" in process.log)
    rviz, recorder = sorted(
        json.loads(line.partition("asked ")[2]) for line in process.log.splitlines() if "asked [" in line
    )
    assert Path(rviz[1]).is_file()
    assert f"__ns:={rig.namespace}" in rviz
    assert Path(recorder[3]).parent == tmp_path / "my flights"
    assert {"/camera/rgb", f"{rig.namespace}/depth", f"{rig.namespace}/concattrk/selected"} < set(recorder)
    assert process.popen.poll() is None


def install(prefix, package, program, text, monkeypatch):
    marker, file = prefix / "share/ament_index/resource_index/packages" / package, prefix / "lib" / package / program
    for path, content in ((marker, ""), (file, text)):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
    file.chmod(0o755)
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(prefix), prepend=os.pathsep)
    return file


# Stands in for realsense-ros, which no package index has either: it only names its topic as that driver does.
DRIVER = """#!{python}
import rclpy
from sensor_msgs.msg import Image
rclpy.init()
node = rclpy.create_node("driver", automatically_declare_parameters_from_overrides=True)
print("profile", node.get_parameter("rgb_camera.color_profile").value, flush=True)
publisher = node.create_publisher(Image, "{topic}", 1)
image = Image(height=480, width=640, step=640, encoding="mono8", data=bytes(640 * 480))
node.create_timer(0.1, lambda: publisher.publish(image))
rclpy.spin(node)
"""


@pytest.fixture(params=["~/color/image_raw", "color/image_raw"], ids=["4.55", "4.54"])
def _realsense_ros(request, tmp_path, monkeypatch):
    text = DRIVER.format(python=sys.executable, topic=request.param)
    install(tmp_path, "realsense2_camera", "realsense2_camera_node", text, monkeypatch)


@pytest.mark.usefixtures("_realsense_ros")
def test_the_drone_connects_the_camera(rig):
    process = launch(rig, "drone", backend="cpu")
    wait_for(lambda: rig.heard["box"])
    assert "profile 1280x720x30" in process.log


@pytest.mark.skipif(importlib.util.find_spec("tensorrt") is not None, reason="TensorRT is installed")
@pytest.mark.usefixtures("_realsense_ros")
def test_the_drone_never_drops_to_the_cpu(rig):
    process = launch(rig, "drone")
    process.popen.wait(60)
    assert "install TensorRT" in process.log
    assert not rig.heard["state"]
