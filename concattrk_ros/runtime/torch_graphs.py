"""The torch back end: CUDA graphs in FP16 on a GPU, and eager FP32, the reference, on a CPU."""

from __future__ import annotations

from typing import Any

import numpy as np

from concattrk_ros.errors import needs
from concattrk_ros.runtime.backend import Backend

with needs("the torch back end", "pip install torch safetensors"):
    import torch

    from concattrk_ros.networks.base import TrackerNetwork
    from concattrk_ros.networks.graphs import Graph, deployed_graphs

WARM_UP_RUNS = 3


class _Runner:
    """One graph on fixed input tensors; on a GPU it is captured once and then replayed."""

    def __init__(self, graph: Graph, capture: bool) -> None:
        self._graph = graph
        self._inputs = tuple(graph.example_inputs.values())
        self._capture: torch.cuda.CUDAGraph | None = None
        if capture:
            side_stream = torch.cuda.Stream()
            side_stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(side_stream):
                for _ in range(WARM_UP_RUNS):
                    graph(*self._inputs)
            torch.cuda.current_stream().wait_stream(side_stream)
            self._capture = torch.cuda.CUDAGraph()
            with torch.cuda.graph(self._capture):
                self._outputs: tuple[torch.Tensor, ...] = graph(*self._inputs)

    def __call__(self, *values: Any) -> tuple[torch.Tensor, ...]:
        for tensor, value in zip(self._inputs, values):
            tensor.copy_(torch.as_tensor(value))
        if self._capture is None:
            self._outputs = self._graph(*self._inputs)
        else:
            self._capture.replay()
        return self._outputs


class TorchBackend(Backend[torch.Tensor]):
    def __init__(self, network: TrackerNetwork, *, device: str, threads: int, eager: bool = False) -> None:
        """`eager` keeps to eager FP32 on a GPU too, as a yardstick."""
        self.name = "torch-eager" if eager else "torch"
        captured = device == "cuda" and not eager
        torch.set_num_threads(threads)
        graphs = deployed_graphs(network, torch.float16 if captured else torch.float32, device)
        self._blank_template = graphs["locate"].example_inputs["template"]
        self._runners = {name: _Runner(graph, captured) for name, graph in graphs.items()}
        where = torch.cuda.get_device_name() if device == "cuda" else "the CPU"
        self.description = (
            f"torch {torch.__version__} on {where} ({'CUDA graphs, FP16' if captured else 'eager, FP32'})"
        )

    def new_template(self) -> torch.Tensor:
        return torch.zeros_like(self._blank_template)

    def encode(self, crop: np.ndarray, size: tuple[float, float], out: torch.Tensor) -> np.ndarray:
        template, descriptor = self._runners["encode"](crop, size)
        out.copy_(template)
        return descriptor[0].cpu().numpy()

    def fuse(self, base: torch.Tensor, fresh: torch.Tensor, out: torch.Tensor) -> None:
        out.copy_(self._runners["fuse"](base, fresh)[0])

    def locate(self, template: torch.Tensor, crop: np.ndarray) -> np.ndarray:
        return self._runners["locate"](template, crop)[0][0].cpu().numpy()


def best_device() -> str:
    return "cuda" if torch.cuda.is_available() else "cpu"
