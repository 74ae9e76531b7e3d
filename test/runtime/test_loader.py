import importlib.util
import logging
import subprocess
import sys

import pytest

from concattrk_ros import Tracker
from concattrk_ros.errors import InputError, MissingDependencyError
from concattrk_ros.runtime.loader import has_cuda_device
from support.commands import environment
from support.scenes import FLIGHT, LITE, MODELS, flight_frames, follow


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("backend", ["torch", "tensorrt"])
def test_back_ends_give_the_boxes_of_the_cpu(model, backend):
    pytest.importorskip(backend)
    if backend == "tensorrt" and not has_cuda_device():
        pytest.skip("needs a GPU")
    runs = [follow(Tracker(model, name), flight_frames(15), FLIGHT.target(0)) for name in (backend, "cpu")]
    for result, expected in zip(*runs):
        assert result.box.iou(expected.box) > 0.9
        assert result.state == expected.state == "tracking"


def test_auto_says_what_it_chose(caplog):
    with caplog.at_level(logging.INFO, "concattrk_ros"):
        tracker = Tracker(LITE)
    assert f"back end '{tracker.backend.name}'" in caplog.text


@pytest.mark.skipif(importlib.util.find_spec("tensorrt") is not None, reason="TensorRT is installed")
def test_a_missing_back_end_says_what_to_install():
    with pytest.raises(MissingDependencyError, match="install TensorRT"):
        Tracker(LITE, "tensorrt")


@pytest.mark.parametrize("arguments", [{"backend": "gpu"}, {"threads": 0}, {"threads": 1.5}])
def test_unknown_choices_are_refused(arguments):
    with pytest.raises(InputError, match=f"{next(iter(arguments))} must be"):
        Tracker(LITE, **arguments)


def test_the_cpu_path_imports_no_torch_ros_or_telemetry():
    program = (
        f"import sys, concattrk_ros.cli.track; concattrk_ros.Tracker({LITE!r}, 'cpu');"
        "print([name for name in ('torch', 'rclpy', 'onnx', 'openvino_telemetry') if sys.modules.get(name)])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True, env=environment()).strip() == "[]"
