"""Choosing a back end by name, and loading it. Each imports its library only when it is chosen."""

from __future__ import annotations

import ctypes
import logging
from typing import Any

from concattrk_ros.errors import MissingDependencyError
from concattrk_ros.runtime.backend import Backend
from concattrk_ros.runtime.bundle import CHECKPOINT, Bundle
from concattrk_ros.runtime.reference import verify

BACKENDS = ("auto", "tensorrt", "torch", "cpu", "torch-eager")
"""The last is slow on purpose: it is what the others are checked and timed against."""

logger = logging.getLogger(__name__)


def load_backend(bundle: Bundle, name: str, threads: int) -> Backend[Any]:
    """One of `BACKENDS`, once it has reproduced the bundle's reference outputs on this machine."""
    backend = _fastest(bundle, threads) if name == "auto" else _load(bundle, name, threads)
    logger.info("%s runs on back end '%s': %s", bundle.name, backend.name, backend.description)
    return backend


def has_cuda_device() -> bool:
    """Asks the driver itself, so that a machine without a GPU never pays for importing torch or TensorRT."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    count = ctypes.c_int()
    return driver.cuInit(0) == 0 and driver.cuDeviceGetCount(ctypes.byref(count)) == 0 and count.value > 0


def _fastest(bundle: Bundle, threads: int) -> Backend[Any]:
    for name in ("tensorrt", "torch") if has_cuda_device() else ():
        try:
            return _load(bundle, name, threads, require_gpu=True)
        except MissingDependencyError as error:
            logger.warning("this machine has a GPU, but %s", error)
    return _load(bundle, "cpu", threads)


def _load(bundle: Bundle, name: str, threads: int, *, require_gpu: bool = False) -> Backend[Any]:
    backend: Backend[Any]
    if name == "tensorrt":
        from concattrk_ros.runtime.tensorrt.engines import load_or_build

        return load_or_build(bundle)
    if name in ("torch", "torch-eager"):
        from concattrk_ros.runtime.torch_graphs import TorchBackend, best_device  # isort: skip
        from concattrk_ros.networks.checkpoint import load_checkpoint

        if require_gpu and best_device() == "cpu":
            raise MissingDependencyError("torch cannot use it: install a CUDA build of torch")
        network = load_checkpoint(bundle.folder / CHECKPOINT)[0]
        backend = TorchBackend(network, device=best_device(), threads=threads, eager=name == "torch-eager")
    else:
        from concattrk_ros.runtime.cpu import CpuBackend

        backend = CpuBackend(bundle, threads)
    verify(backend, bundle)
    return backend
