"""The CPU back end, on OpenVINO."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

import numpy as np

from concattrk_ros.errors import BackendError, needs, one_line
from concattrk_ros.runtime.backend import Backend
from concattrk_ros.runtime.bundle import GRAPHS, Bundle

# Importing OpenVINO sends a usage report over the network, unless this module cannot be imported.
sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]
with needs("the cpu back end", "pip install openvino"):
    import openvino as ov


class CpuBackend(Backend[ov.Tensor]):
    name = "cpu"

    def __init__(self, bundle: Bundle, threads: int) -> None:
        core = ov.Core()
        # Pinning would put every tracker process on the same core.
        options = {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_NUM_THREADS": threads, "ENABLE_CPU_PINNING": False}
        try:
            models = {graph: core.compile_model(_read(core, bundle.graph(graph)), "CPU", options) for graph in GRAPHS}
        except RuntimeError as error:
            raise BackendError(f"OpenVINO cannot load {bundle.folder}: {one_line(error)}") from error
        self._requests = {graph: model.create_infer_request() for graph, model in models.items()}
        self._template_port = models["locate"].input("template")
        precision = models["locate"].get_property("INFERENCE_PRECISION_HINT").get_type_name()
        self.description = f"OpenVINO {ov.get_version().split('-')[0]} on the CPU ({precision}, threads: {threads})"

    def new_template(self) -> ov.Tensor:
        return ov.Tensor(self._template_port.element_type, self._template_port.shape)

    def encode(self, crop: np.ndarray, size: tuple[float, float], out: ov.Tensor) -> np.ndarray:
        return self._run("encode", {"template": out}, crop=crop, size=size).get_tensor("descriptor").data[0].copy()

    def fuse(self, base: ov.Tensor, fresh: ov.Tensor, out: ov.Tensor) -> None:
        self._run("fuse", {"base": base, "fresh": fresh, "template": out})

    def locate(self, template: ov.Tensor, crop: np.ndarray) -> np.ndarray:
        return self._run("locate", {"template": template}, crop=crop).get_tensor("candidates").data[0].copy()

    def _run(self, graph: str, templates: dict[str, ov.Tensor], **inputs: Any) -> ov.InferRequest:
        request = self._requests[graph]
        for name, template in templates.items():
            request.set_tensor(name, template)
        for name, value in inputs.items():
            request.get_tensor(name).data[0] = value
        request.infer(share_outputs=True)
        return request


def _read(core: ov.Core, path: Path) -> ov.Model:
    """Crops go in as FP32: a convolution reads those where they lie, and would have uint8 ones transposed twice."""
    model = core.read_model(str(path))
    for parameter in model.get_parameters():
        if parameter.get_element_type() == ov.Type.u8:
            parameter.set_element_type(ov.Type.f32)
    model.validate_nodes_and_infer_types()
    return model
