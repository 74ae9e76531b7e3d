"""A bundle's graphs as a GPU would run them if it ignored every request for FP32."""

import numpy as np
import pytest

pytest.importorskip("onnx")

from onnx.reference import ReferenceEvaluator

from concattrk_ros.runtime.backend import Backend
from concattrk_ros.runtime.bundle import GRAPHS
from concattrk_ros.runtime.tensorrt.fp32 import write_fp32_graph


def rounded(run):
    def run_and_round(*inputs, **options):
        with np.errstate(over="ignore"):
            return [
                value.astype(np.float16).astype(np.float32) if value.dtype == np.float32 else value
                for value in run(*inputs, **options)
            ]

    return run_and_round


class HalfPrecisionBackend(Backend):
    """Every operator's result is rounded to FP16, and overflows as that does."""

    name = description = "FP16 throughout"

    def __init__(self, bundle, folder):
        self._graphs = {
            graph: ReferenceEvaluator(str(write_fp32_graph(bundle.graph(graph), folder / f"{graph}.onnx")))
            for graph in GRAPHS
        }
        for operator in (operator for graph in self._graphs.values() for operator in graph.rt_nodes_):
            operator.run = rounded(operator.run)

    def new_template(self):
        return {}

    def encode(self, crop, size, out):
        out["value"], descriptor = self._graphs["encode"].run(None, {"crop": crop[None], "size": np.float32([size])})
        return descriptor[0]

    def fuse(self, base, fresh, out):
        (out["value"],) = self._graphs["fuse"].run(None, {"base": base["value"], "fresh": fresh["value"]})

    def locate(self, template, crop):
        return self._graphs["locate"].run(None, {"template": template["value"], "crop": crop[None]})[0][0]
