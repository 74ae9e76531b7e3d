"""Building, verifying, caching and buffer handling, against a simulated GPU."""

import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from concattrk_ros import Tracker
from concattrk_ros.errors import BackendError
from concattrk_ros.runtime import loader
from support.scenes import FLIGHT, LITE, flight_frames, follow
from support.simulated_gpu import SimulatedGpu


@pytest.fixture
def gpu(monkeypatch, tmp_path):
    gpu = SimulatedGpu()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    for name, module in {
        "tensorrt": gpu.trt,
        "pycuda": SimpleNamespace(driver=gpu.cuda),
        "pycuda.driver": gpu.cuda,
    }.items():
        monkeypatch.setitem(sys.modules, name, module)
    bound_to_a_gpu = [f"concattrk_ros.runtime.tensorrt.{name}" for name in ("inference", "engines")]
    for name in bound_to_a_gpu:
        monkeypatch.delitem(sys.modules, name, raising=False)
    yield gpu
    for name in bound_to_a_gpu:
        sys.modules.pop(name, None)


def engines(folder):
    return list(folder.rglob("*.zip"))


def test_boxes_match_the_cpu_from_another_thread_with_no_new_buffers(gpu, tracker):
    on_gpu = Tracker(LITE, "tensorrt")
    allocations = len(gpu.allocations)
    with ThreadPoolExecutor(1) as thread:
        results = thread.submit(follow, on_gpu, flight_frames(30), FLIGHT.target(0)).result()
        assert thread.submit(lambda: gpu.depth).result() == gpu.depth == 0
    for result, expected in zip(results, follow(tracker, flight_frames(30), FLIGHT.target(0))):
        assert result.box.iou(expected.box) > 0.97
    assert on_gpu.refreshes > 0
    assert len(gpu.allocations) == allocations
    assert set(gpu.uploads) == {(1, 127, 127, 3), (1, 2), (1, 255, 255, 3)}  # Never a template.


def test_an_engine_is_built_once_per_version_and_gpu(gpu, tmp_path):
    Tracker(LITE, "tensorrt")
    Tracker(LITE, "tensorrt")
    assert gpu.builds == 3
    gpu.name = "Another GPU"
    Tracker(LITE, "tensorrt")
    gpu.trt.__version__ = "10.3.0"
    Tracker(LITE, "tensorrt")
    assert (gpu.builds, len(engines(tmp_path))) == (9, 3)


@pytest.mark.parametrize("damage", [lambda data: data[: len(data) // 2], lambda data: data[:999] + b"?!" + data[1001:]])
def test_a_damaged_engine_is_rebuilt(gpu, tmp_path, damage, caplog):
    Tracker(LITE, "tensorrt")
    (file,) = engines(tmp_path)
    file.write_bytes(damage(file.read_bytes()))
    Tracker(LITE, "tensorrt")
    assert gpu.builds == 6
    assert "is damaged" in caplog.text


def test_an_engine_copied_from_another_gpu_is_rebuilt(gpu, tmp_path, caplog):
    Tracker(LITE, "tensorrt")
    (file,) = engines(tmp_path)
    gpu.name = "Another GPU"
    file.rename(str(file).replace("Simulated", "Another"))
    Tracker(LITE, "tensorrt")
    assert gpu.builds == 6
    assert "built for another" in caplog.text


@pytest.mark.parametrize("gain", [0.8, float("nan")])
def test_an_engine_with_wrong_outputs_is_refused_and_not_cached(gpu, tmp_path, gain):
    gpu.output_gains = {"f16": gain, "f32": gain}
    with pytest.raises(BackendError, match=r"does not reproduce the reference.*use another model"):
        Tracker(LITE, "tensorrt")
    assert gpu.builds == 6
    assert not [file for file in tmp_path.rglob("*") if file.is_file()]  # No timings either.


def test_an_engine_that_fails_in_fp16_is_built_in_fp32_once(gpu, caplog):
    gpu.output_gains["f16"] = 0.8
    assert "FP32" in Tracker(LITE, "tensorrt").backend.description
    assert "again with FP32" in caplog.text
    restarted = Tracker(LITE, "tensorrt")
    assert gpu.builds == 6
    assert "FP32" in restarted.backend.description
    assert follow(restarted, flight_frames(10), FLIGHT.target(0))[-1].box.iou(FLIGHT.target(9)) > 0.6


def test_tensorrt_keeps_its_default_tactics(gpu):
    Tracker(LITE, "tensorrt")
    gpu.trt.Builder().create_builder_config().set_tactic_sources.assert_not_called()


def test_auto_prefers_tensorrt_on_a_gpu(gpu, monkeypatch):
    monkeypatch.setattr(loader, "has_cuda_device", lambda: True)
    assert Tracker(LITE).backend.name == "tensorrt"
