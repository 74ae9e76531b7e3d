"""Stand-ins for `tensorrt` and `pycuda.driver` on a machine with no GPU, where neither can run.

They check our side of the contract: the context is current, every tensor has an address, and nothing queued
happens before a synchronise. OpenVINO does the arithmetic. They prove nothing about TensorRT itself.
"""

import threading
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numpy as np

from concattrk_ros.runtime.cpu import ov


class SimulatedGpu:
    def __init__(self):
        self.name = "Simulated GPU"
        self.output_gains = {"f16": 1.0, "f32": 1.0}
        self.builds, self.allocations, self.uploads = 0, [], []
        self._thread = threading.local()
        context = SimpleNamespace(push=lambda: self._nest(1), pop=lambda: self._nest(-1))
        device = SimpleNamespace(
            retain_primary_context=lambda: context, name=lambda: self.name, compute_capability=lambda: (7, 2)
        )
        self.cuda = SimpleNamespace(
            init=lambda: None,
            Error=type("Error", (Exception,), {}),
            Device=lambda index: device,
            Stream=self._stream,
            pagelocked_empty=np.empty,
            mem_alloc=self._allocate,
            memcpy_htod_async=self._upload,
            memcpy_dtoh_async=lambda host, address, stream: stream.handle.append(
                lambda: np.copyto(host, self._view(address, host.dtype, host.shape))
            ),
        )
        self.trt = mock.MagicMock(__version__="8.5.2.2")
        self.trt.NetworkDefinitionCreationFlag.__members__ = {"EXPLICIT_BATCH": 0}
        builder = self.trt.Builder.return_value
        builder.create_network.side_effect = lambda flags: SimpleNamespace(num_layers=0)
        builder.build_serialized_network.side_effect = self._build
        builder.create_builder_config.return_value.get_timing_cache.return_value.serialize.return_value = b"timings"
        self.trt.OnnxParser.side_effect = lambda network, logger: SimpleNamespace(
            parse_from_file=lambda path: setattr(network, "path", path) or True
        )
        self.trt.Runtime.return_value.deserialize_cuda_engine.side_effect = self._engine

    @property
    def depth(self):
        return getattr(self._thread, "depth", 0)

    def _nest(self, step):
        self._thread.depth = self.depth + step

    def _allocate(self, size):
        assert self.depth
        self.allocations.append(np.full(size, 255, np.uint8))
        return len(self.allocations)

    def _view(self, address, dtype, shape):
        assert self.depth
        return self.allocations[address - 1].view(dtype).reshape(shape)

    def _upload(self, address, host, stream):
        self.uploads.append(host.shape)
        stream.handle.append(lambda: np.copyto(self._view(address, host.dtype, host.shape), host))

    def _stream(self):
        queue = []

        def synchronize():
            while queue:
                queue.pop(0)()

        return SimpleNamespace(handle=queue, synchronize=synchronize)

    def _build(self, network, config):
        assert self.depth
        self.builds += 1
        return Path(network.path).read_bytes()

    def _engine(self, plan):
        def name(port):
            return min(port.names, key=len)  # OpenVINO adds the names of the nodes that it merged.

        core = ov.Core()
        graph = core.read_model(plan, b"")
        model = core.compile_model(graph, "CPU", {"INFERENCE_NUM_THREADS": 1})
        ports = {name(port): port for port in (*model.inputs, *model.outputs)}
        addresses = {}
        halved = any(node.get_output_element_type(0) == ov.Type.f16 for node in graph.get_ops())

        def tensor(port):
            return self._view(addresses[name(port)], port.element_type.to_dtype(), tuple(port.shape))

        def run():
            results = model([tensor(port) for port in model.inputs])
            for port in model.outputs:
                tensor(port)[:] = results[port] * self.output_gains["f16" if halved else "f32"]

        context = SimpleNamespace(
            set_tensor_address=addresses.__setitem__, execute_async_v3=lambda queue: queue.append(run) or True
        )
        type_names = {"f32": "FLOAT", "f16": "HALF", "u8": "UINT8"}
        return SimpleNamespace(
            create_execution_context=lambda: context,
            num_io_tensors=len(ports),
            get_tensor_name=lambda index: list(ports)[index],
            get_tensor_shape=lambda name: ports[name].shape,
            get_tensor_dtype=lambda name: SimpleNamespace(name=type_names[ports[name].element_type.get_type_name()]),
        )
