import sys
from types import SimpleNamespace

import pytest

from concattrk_ros import Tracker
from concattrk_ros.doctor import camera, network, software
from concattrk_ros.runtime import loader
from support.commands import concattrk
from support.scenes import LITE
from support.simulated_gpu import SimulatedGpu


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
    write(tmp_path, {software.JETSON_RELEASE: "# R35 (release), REVISION: 4.1, GCID: 1, BOARD: t186ref"})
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


@pytest.mark.parametrize(("speed", "reachable", "fix"), [(5000, True, ""), (480, True, "USB 3"), (5000, False, "udev")])
def test_the_cameras_link_and_permissions(tmp_path, speed, reachable, fix):
    device = {"product": "Intel(R) RealSense(TM) Depth Camera 435i", "speed": speed, "busnum": 2, "devnum": 13}
    write(tmp_path, {f"sys/bus/usb/devices/2-1/{name}": text for name, text in device.items()})
    write(tmp_path, {"sys/bus/usb/devices/1-1/product": "Keyboard", f"dev/bus/usb/002/{13 * reachable:03}": ""})
    finding = next(camera.cameras(tmp_path))
    assert finding.level == ("PROBLEM" if fix else "ok")
    assert fix in finding.fix


def test_transport_faults_come_with_their_commands(tmp_path):
    write(tmp_path, {"proc/sys/net/core/rmem_max": 212992})
    assert "net.core.rmem_max" in fixes(network.transport("rmw_cyclonedds_cpp", {}, tmp_path))[0]
    assert fixes(network.transport("rmw_fastrtps_cpp", {}, tmp_path)) == []
    stale = {"FASTRTPS_DEFAULT_PROFILES_FILE": str(tmp_path / "gone.xml")}
    assert fixes(network.transport("rmw_fastrtps_cpp", stale, tmp_path)) == ["unset FASTRTPS_DEFAULT_PROFILES_FILE"]
