"""Every shipped graph through NVIDIA's real parser and builder, in the edition that needs no GPU."""

import pytest

from concattrk_ros.errors import BackendError
from concattrk_ros.runtime.bundle import GRAPHS, Bundle
from concattrk_ros.runtime.tensorrt.build import PlanBuilder
from support.scenes import MODELS

pytest.importorskip("tensorrt_rtx_libs")
trt = pytest.importorskip("tensorrt_rtx_bindings")
LOGGER = trt.Logger(trt.Logger.ERROR)


@pytest.mark.parametrize("model", MODELS)
def test_every_graph_builds(model):
    builder, bundle = PlanBuilder(trt, LOGGER), Bundle.open(model)
    for graph in GRAPHS:
        assert len(builder.build(bundle.graph(graph))) > 1000
    assert builder.timings()


@pytest.mark.parametrize("model", MODELS)
def test_the_fp32_graphs_build(model, tmp_path):
    from concattrk_ros.runtime.tensorrt.fp32 import write_fp32_graph

    graph = write_fp32_graph(Bundle.open(model).graph("locate"), tmp_path / "locate.onnx")
    assert len(PlanBuilder(trt, LOGGER, fp16=False).build(graph)) > 1000


def test_damaged_timings_are_ignored():
    assert PlanBuilder(trt, LOGGER, b"not a timing cache").build(Bundle.open(MODELS[0]).graph("fuse"))


def test_a_graph_that_does_not_parse_is_named(tmp_path):
    (tmp_path / "bad.onnx").write_bytes(b"\xff" * 64)
    with pytest.raises(BackendError, match=r"cannot parse .*bad\.onnx"):
        PlanBuilder(trt, LOGGER).build(tmp_path / "bad.onnx")
