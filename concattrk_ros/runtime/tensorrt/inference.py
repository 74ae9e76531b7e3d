"""Running serialised TensorRT engines through pycuda."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from concattrk_ros.errors import BackendError, MissingDependencyError, needs, one_line
from concattrk_ros.runtime.backend import Backend
from concattrk_ros.runtime.tensorrt.cache import Plans

with needs("the tensorrt back end", "install TensorRT (JetPack: sudo apt install python3-libnvinfer) and pycuda"):
    import tensorrt as trt
with needs("the tensorrt back end", "pip install pycuda"):
    import pycuda.driver as cuda

TEMPLATE_TENSORS = ("template", "base", "fresh")
# TensorRT 8.5's own `nptype` fails on numpy 1.24 and later.
NUMPY_TYPES = {"FLOAT": np.float32, "HALF": np.float16, "UINT8": np.uint8}


class Gpu:
    """The first CUDA device, through the primary context that TensorRT also uses."""

    def __init__(self) -> None:
        try:
            cuda.init()
            device = cuda.Device(0)
            self._context = device.retain_primary_context()
        except cuda.Error as error:
            raise MissingDependencyError(f"CUDA finds no device ({one_line(error)}): check the driver") from error
        self.name = "{} sm{}{}".format(device.name(), *device.compute_capability())
        self.tensorrt_version = trt.__version__
        self.logger = trt.Logger(trt.Logger.WARNING)

    @contextlib.contextmanager
    def current(self) -> Iterator[None]:
        """pycuda keeps a context stack per thread, and aborts at exit if one is left pushed."""
        self._context.push()
        try:
            yield
        except cuda.Error as error:
            raise BackendError(f"CUDA failed: {one_line(error)}") from error
        finally:
            self._context.pop()


class _Engine:
    """One graph, with a page-locked and a device buffer for each tensor that crosses to or from the host."""

    def __init__(self, runtime: Any, graph: str, plan: bytes) -> None:
        self._graph = graph
        self._engine = runtime.deserialize_cuda_engine(plan)
        self._context = None if self._engine is None else self._engine.create_execution_context()
        if self._context is None:
            raise BackendError(f"TensorRT {trt.__version__} cannot load the {graph} engine")
        self._buffers: dict[str, tuple[np.ndarray, Any]] = {}
        for index in range(self._engine.num_io_tensors):
            name = self._engine.get_tensor_name(index)
            shape = tuple(self._engine.get_tensor_shape(name))
            dtype = np.dtype(NUMPY_TYPES[self._engine.get_tensor_dtype(name).name])
            if name in TEMPLATE_TENSORS:
                self.template_bytes = int(np.prod(shape)) * dtype.itemsize
            else:
                host = cuda.pagelocked_empty(shape, dtype)
                self._buffers[name] = host, cuda.mem_alloc(host.nbytes)
                self._context.set_tensor_address(name, int(self._buffers[name][1]))

    def enqueue(self, stream: Any, templates: Mapping[str, Any], **inputs: Any) -> None:
        assert self._context is not None
        for name, template in templates.items():
            self._context.set_tensor_address(name, int(template))
        for name, value in inputs.items():
            host, device = self._buffers[name]
            host[0] = value
            cuda.memcpy_htod_async(device, host, stream)
        if not self._context.execute_async_v3(stream.handle):
            raise BackendError(f"TensorRT failed to run the {self._graph} engine")

    def fetch(self, stream: Any, name: str) -> np.ndarray:
        host, device = self._buffers[name]
        cuda.memcpy_dtoh_async(host, device, stream)
        stream.synchronize()
        return np.array(host[0])


class TensorRtBackend(Backend[Any]):
    name = "tensorrt"

    def __init__(self, gpu: Gpu, plans: Plans) -> None:
        self.description = f"TensorRT {trt.__version__} on {gpu.name} ({'FP16' if plans.fp16 else 'FP32'})"
        with gpu.current():
            runtime = trt.Runtime(gpu.logger)
            self._engines = {graph: _Engine(runtime, graph, plan) for graph, plan in plans.by_graph.items()}
            self._stream = cuda.Stream()
        # Attributes are released in the order they were set, and these two must outlive the engines.
        self._runtime, self._gpu = runtime, gpu

    def new_template(self) -> Any:
        with self._gpu.current():
            return cuda.mem_alloc(self._engines["locate"].template_bytes)

    def encode(self, crop: np.ndarray, size: tuple[float, float], out: Any) -> np.ndarray:
        with self._gpu.current():
            self._engines["encode"].enqueue(self._stream, {"template": out}, crop=crop, size=size)
            return self._engines["encode"].fetch(self._stream, "descriptor")

    def fuse(self, base: Any, fresh: Any, out: Any) -> None:
        with self._gpu.current():
            self._engines["fuse"].enqueue(self._stream, {"base": base, "fresh": fresh, "template": out})
            self._stream.synchronize()  # A context's addresses must not change while its work is queued.

    def locate(self, template: Any, crop: np.ndarray) -> np.ndarray:
        with self._gpu.current():
            self._engines["locate"].enqueue(self._stream, {"template": template}, crop=crop)
            return self._engines["locate"].fetch(self._stream, "candidates")
