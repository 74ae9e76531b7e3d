"""The launch files under the real `ros2 launch`, in a sourced workspace that has this package."""

import importlib.util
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


def launch(rig, name, **arguments):
    arguments = {"namespace": rig.namespace, "model": LITE, "initial_box": FLIGHT.target(0), **arguments}
    command = ["ros2", "launch", "concattrk_ros", f"{name}.launch.py"]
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
    marker = tmp_path / "share/ament_index/resource_index/packages/realsense2_camera"
    driver = tmp_path / "lib/realsense2_camera/realsense2_camera_node"
    for file, text in ((marker, ""), (driver, DRIVER.format(python=sys.executable, topic=request.param))):
        file.parent.mkdir(parents=True)
        file.write_text(text)
    driver.chmod(0o755)
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path), prepend=os.pathsep)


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
