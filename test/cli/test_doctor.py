import sys
from types import SimpleNamespace

import pytest

from concattrk_ros import Tracker
from concattrk_ros.doctor import camera, jetson, network, software
from concattrk_ros.runtime import loader
from support.commands import concattrk
from support.scenes import LITE
from support.simulated_gpu import SimulatedGpu

XAVIER, ORIN = "# R35 (release), REVISION: 4.1, GCID: 1, BOARD: t186ref", "# R36 (release), REVISION: 3.0, GCID: 1"


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"{text}\n")
    return root


def fixes(findings):
    return [finding.fix for finding in findings if finding.level == "PROBLEM"]


def test_the_exit_code_says_whether_there_is_a_problem():
    process = concattrk("doctor", "--model", "none", "--listen", 0)
    assert process.returncode == 1
    assert "PROBLEM model" in process.stdout
    assert "Traceback" not in process.stderr


def test_with_no_gpu_the_cpu_is_tried_and_on_a_jetson_that_is_a_problem(tmp_path, monkeypatch):
    monkeypatch.setattr(loader, "has_cuda_device", lambda: False)
    assert [(each.level, each.subject) for each in software.inference(LITE, tmp_path)][1:] == [
        ("note", "GPU"),
        ("ok", "CPU"),
    ]
    write(tmp_path, {jetson.JETSON_RELEASE: XAVIER})
    assert "usermod" in fixes(software.inference(LITE, tmp_path))[0]
    findings = list(software.versions(tmp_path))
    assert "Jetson Linux 35.4.1" in [finding.detail for finding in findings]


def test_an_engine_that_is_missing_sound_or_damaged_on_a_simulated_gpu(tmp_path, monkeypatch, request):
    gpu = SimulatedGpu()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(loader, "has_cuda_device", lambda: True)
    monkeypatch.setitem(sys.modules, "tensorrt", None)
    assert "pip install tensorrt" in fixes(software.inference(LITE, tmp_path))
    modules = {"tensorrt": gpu.trt, "pycuda": SimpleNamespace(driver=gpu.cuda), "pycuda.driver": gpu.cuda}
    for name, module in modules.items():
        monkeypatch.setitem(sys.modules, name, module)
    for name in (f"concattrk_ros.runtime.tensorrt.{name}" for name in ("inference", "engines")):
        monkeypatch.delitem(sys.modules, name, raising=False)
        request.addfinalizer(lambda name=name: sys.modules.pop(name, None))

    assert fixes(software.inference(LITE, tmp_path)) == [f"concattrk engine --model {LITE}"]
    assert gpu.builds == 0
    Tracker(LITE, "tensorrt")
    assert fixes(software.inference(LITE, tmp_path)) == []
    next(tmp_path.rglob("*.zip")).write_bytes(b"cut")
    assert fixes(software.inference(LITE, tmp_path)) == [f"concattrk engine --model {LITE} --rebuild"]


def plug_in_a_d435i(root, speed=5000, reachable=True):
    device = {"product": "Intel(R) RealSense(TM) Depth Camera 435i", "speed": speed, "busnum": 2, "devnum": 13}
    write(root, {f"sys/bus/usb/devices/2-1/{name}": text for name, text in device.items()})
    write(root, {"sys/bus/usb/devices/1-1/product": "Keyboard", f"dev/bus/usb/002/{13 * reachable:03}": ""})


@pytest.mark.parametrize(("speed", "reachable", "fix"), [(5000, True, ""), (480, True, "USB 3"), (5000, False, "udev")])
def test_the_cameras_link_and_permissions(tmp_path, speed, reachable, fix):
    plug_in_a_d435i(tmp_path, speed, reachable)
    finding = next(camera.cameras(tmp_path))
    assert finding.level == ("PROBLEM" if fix else "ok")
    assert fix in finding.fix


def test_transport_faults_come_with_their_commands(tmp_path):
    write(tmp_path, {"proc/sys/net/core/rmem_max": 212992})
    assert "net.core.rmem_max" in fixes(network.transport("rmw_cyclonedds_cpp", {}, tmp_path))[0]
    assert fixes(network.transport("rmw_fastrtps_cpp", {}, tmp_path)) == []
    stale = {"FASTRTPS_DEFAULT_PROFILES_FILE": str(tmp_path / "gone.xml")}
    assert fixes(network.transport("rmw_fastrtps_cpp", stale, tmp_path)) == ["unset FASTRTPS_DEFAULT_PROFILES_FILE"]


def test_apts_driver_on_jetpack_6_gets_its_way_out(tmp_path):
    plug_in_a_d435i(tmp_path)
    write(tmp_path, {jetson.JETSON_RELEASE: XAVIER, "opt/ros/humble/lib/aarch64-linux-gnu/librealsense2.so.2.55": ""})
    assert next(camera.cameras(tmp_path)).level == "ok"
    write(tmp_path, {jetson.JETSON_RELEASE: ORIN})
    assert "FORCE_RSUSB_BACKEND" in next(camera.cameras(tmp_path)).fix
    write(tmp_path, {"sys/bus/iio/devices/iio:device0/name": "accel_3d"})
    assert next(camera.cameras(tmp_path)).level == "ok"


def test_clocks_that_a_reboot_unlocked(tmp_path):
    cpu, gpu = "sys/devices/system/cpu/cpufreq/policy0/scaling_", "sys/class/devfreq/17000000.gv11b/"
    write(
        tmp_path, {cpu + "min_freq": 1190400, cpu + "max_freq": 2265600, gpu + "min_freq": 114, gpu + "max_freq": 1377}
    )
    write(tmp_path, {"sys/class/devfreq/15340000.vic/min_freq": 1, "sys/class/devfreq/15340000.vic/max_freq": 9})
    assert not list(jetson.clocks(tmp_path))  # Not a Jetson.
    write(tmp_path, {jetson.JETSON_RELEASE: XAVIER})
    assert "CPU and GPU clocks" in next(jetson.clocks(tmp_path)).detail
    write(tmp_path, {cpu + "min_freq": 2265600})
    assert "jetson_clocks" in fixes(jetson.clocks(tmp_path))[0]
    write(tmp_path, {gpu + "min_freq": 1377})
    assert [finding.level for finding in jetson.clocks(tmp_path)] == ["ok"]


def test_a_discovery_limit_that_the_distribution_ignores_is_a_problem(tmp_path):
    environment = {"ROS_DISTRO": "humble", "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
    findings = list(network.transport("rmw_fastrtps_cpp", environment, tmp_path))
    assert "range SUBNET" in findings[0].detail
    assert "export ROS_LOCALHOST_ONLY=1" in fixes(findings)[0]
    assert not fixes(network.transport("rmw_fastrtps_cpp", {**environment, "ROS_LOCALHOST_ONLY": "1"}, tmp_path))
