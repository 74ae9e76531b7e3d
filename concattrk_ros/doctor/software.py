"""Versions, the model, the GPU and its engine."""

from __future__ import annotations

import contextlib
import importlib
import io
import platform
import shlex
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

import cv2
import numpy as np

from concattrk_ros import __version__
from concattrk_ros.doctor.finding import Finding, note, ok, problem
from concattrk_ros.doctor.jetson import jetson_linux
from concattrk_ros.errors import BackendError, ConcatTrkError, one_line
from concattrk_ros.runtime import loader
from concattrk_ros.runtime.bundle import Bundle
from concattrk_ros.runtime.reference import verify
from concattrk_ros.runtime.tensorrt.cache import EngineCache

EXTRAS = {
    "bags": (("rosbags", "mcap", "zstandard"), "pip install rosbags mcap zstandard"),
    "mouse": (("tkinter",), "sudo apt install python3-tk"),
}
OLDEST_TENSORRT = (8, 5)


def import_failure(*modules: str) -> str:
    """Why one of them cannot be loaded, or nothing. One built for another numpy fails in many ways, and noisily."""
    try:
        with contextlib.redirect_stderr(io.StringIO()):
            for module in modules:
                importlib.import_module(module)
    except Exception as error:
        return one_line(error) or type(error).__name__
    return ""


def version_of(package: str) -> str:
    return next((f"{package} {found.version}" for found in metadata.distributions(name=package)), package)


def versions(root: Path) -> Iterator[Finding]:
    yield ok("concattrk", f"{__version__} on Python {platform.python_version()}, {platform.machine()}")
    yield ok("libraries", f"numpy {np.__version__}, OpenCV {cv2.__version__}")
    if release := jetson_linux(root):
        yield ok("Jetson", f"Jetson Linux {release}")
        numpys = {found.version for found in metadata.distributions(name="numpy")}
        hiding = ["numpy"] * (len(numpys) > 1) + ["opencv-python", "opencv-python-headless"]
        for found in (found for name in hiding for found in metadata.distributions(name=name)):
            if (found.read_text("INSTALLER") or "").strip() == "pip":
                name = found.metadata["Name"]
                detail = f"pip's {name} {found.version} hides the system's, which ROS was built for"
                yield problem("libraries", detail, f"pip uninstall {name}")
    for subject, (modules, fix) in EXTRAS.items():
        failure = import_failure(*modules)
        yield note(subject, failure, fix) if failure else ok(subject, ", ".join(map(version_of, modules)))


def inference(model: str, root: Path) -> Iterator[Finding]:
    try:
        bundle = Bundle.open(model)
    except ConcatTrkError as error:
        yield problem("model", str(error), "name another with --model, or pip install --force-reinstall --no-deps .")
        return
    yield ok("model", f"{bundle.name}, with every checksum right")
    if loader.has_cuda_device():
        yield from _tensorrt(bundle, f"concattrk engine --model {shlex.quote(model)}", root)
        return
    if jetson_linux(root):
        yield problem("GPU", "CUDA finds no device", 'sudo usermod -aG video "$USER", then log in again')
    else:
        yield note("GPU", "CUDA finds no device, so the tracker runs on the CPU")
    try:
        yield ok("CPU", f"{loader.load_backend(bundle, 'cpu', 1).description} gives the model's reference outputs")
    except ConcatTrkError as error:
        yield problem("CPU", str(error), "pip install --upgrade openvino")


def _tensorrt(bundle: Bundle, build: str, root: Path) -> Iterator[Finding]:
    jetson = jetson_linux(root)
    install = "sudo apt install python3-libnvinfer" if jetson else "pip install tensorrt"
    needed = {"tensorrt": install, "pycuda.driver": 'PATH="/usr/local/cuda/bin:$PATH" pip install pycuda'}
    failures = [problem("GPU", why, fix) for module, fix in needed.items() if (why := import_failure(module))]
    yield from failures
    if failures:
        return
    from concattrk_ros.runtime.tensorrt.inference import Gpu, TensorRtBackend

    try:
        gpu = Gpu()
    except ConcatTrkError as error:
        yield problem("GPU", str(error), "sudo reboot")
        return
    if tuple(map(int, gpu.tensorrt_version.split(".")[:2])) < OLDEST_TENSORRT:
        upgrade = "flash JetPack 5.1 or later" if jetson else "pip install --upgrade tensorrt"
        yield problem("GPU", f"TensorRT {gpu.tensorrt_version} is older than 8.5", upgrade)
        return
    yield ok("GPU", f"{gpu.name}, TensorRT {gpu.tensorrt_version}")
    cache = EngineCache(bundle, gpu.tensorrt_version, gpu.name)
    if not cache.path.exists():
        yield problem("engine", "not built yet, so the node would take minutes to start", build)
        return
    try:
        verify(TensorRtBackend(gpu, cache.read()), bundle)
    except BackendError as error:
        yield problem("engine", str(error), f"{build} --rebuild")
    else:
        yield ok("engine", f"{cache.path} gives the model's reference outputs")
