"""Turning an ONNX graph into a serialised TensorRT engine."""

from __future__ import annotations

from pathlib import Path
from types import ModuleType
from typing import Any

from concattrk_ros.errors import BackendError
from concattrk_ros.runtime.bundle import FP32_PREFIX

WORKSPACE_BYTES = 1 << 30


class PlanBuilder:
    """Builds the graphs of one model, sharing kernel timings between them.

    `trt` is the `tensorrt` module, or another with its API: TensorRT for RTX builds with no GPU.
    Without `fp16`, the graphs must hold no FP16 tensor: see `write_fp32_graph`.
    """

    def __init__(self, trt: ModuleType, logger: Any, timings: bytes = b"", *, fp16: bool = True) -> None:
        self._trt, self._logger = trt, logger
        self._builder = trt.Builder(logger)
        # From TensorRT 10 a network can take every layer's precision from the file; 11 has no other way.
        self._strongly_typed = "STRONGLY_TYPED" in trt.NetworkDefinitionCreationFlag.__members__
        self._config = self._builder.create_builder_config()
        self._config.set_memory_pool_limit(trt.MemoryPoolType.WORKSPACE, WORKSPACE_BYTES)
        if fp16 and not self._strongly_typed:
            self._config.set_flag(trt.BuilderFlag.FP16)
            self._config.set_flag(trt.BuilderFlag.PREFER_PRECISION_CONSTRAINTS)
        self._timings = self._config.create_timing_cache(timings)
        if self._timings is None or not self._config.set_timing_cache(self._timings, False):
            self._timings = self._config.create_timing_cache(b"")
            self._config.set_timing_cache(self._timings, False)

    def build(self, graph: Path) -> bytes:
        flags = self._trt.NetworkDefinitionCreationFlag
        flag = flags.STRONGLY_TYPED if self._strongly_typed else flags.EXPLICIT_BATCH
        network = self._builder.create_network(1 << int(flag))
        parser = self._trt.OnnxParser(network, self._logger)
        if not parser.parse_from_file(str(graph)):
            causes = "; ".join(parser.get_error(index).desc() for index in range(parser.num_errors))
            raise BackendError(f"TensorRT {self._trt.__version__} cannot parse {graph}: {causes}")
        if not self._strongly_typed:
            self._pin_fp32_layers(network)
        plan = self._builder.build_serialized_network(network, self._config)
        if plan is None:
            raise BackendError(f"TensorRT {self._trt.__version__} failed to build {graph}: see its messages above")
        return bytes(plan)

    def timings(self) -> bytes:
        """The kernel timings so far, which shorten a later build on the same GPU."""
        return bytes(self._config.get_timing_cache().serialize())

    def _pin_fp32_layers(self, network: Any) -> None:
        """With the FP16 flag, TensorRT 8 is otherwise free to halve the sums that the graph keeps in FP32."""
        kinds = self._trt.LayerType
        arithmetic = (kinds.ELEMENTWISE, kinds.REDUCE, kinds.UNARY, kinds.ACTIVATION, kinds.SOFTMAX)
        for index in range(network.num_layers):
            layer = network.get_layer(index)
            if layer.name.startswith(FP32_PREFIX) and layer.type in arithmetic:
                layer.precision = self._trt.float32
                layer.set_output_type(0, self._trt.float32)
