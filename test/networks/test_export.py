import pytest

from concattrk_ros import Tracker
from concattrk_ros.runtime.bundle import CHECKPOINT, FP32_PREFIX, GRAPHS, Bundle
from concattrk_ros.runtime.reference import verify
from support.commands import assert_refused, concattrk
from support.scenes import FLIGHT, LITE, MODELS, flight_frames, follow

torch = pytest.importorskip("torch")
onnx = pytest.importorskip("onnx")


def test_a_checkpoint_becomes_a_bundle_that_tracks_alike(tmp_path, tracker):
    out = tmp_path / "new" / "mine"
    process = concattrk("export", tracker.bundle.folder / CHECKPOINT, "--out", out, "--settings-from", LITE)
    assert process.returncode == 0, process.stderr
    exported = Tracker(out, "cpu")
    assert (exported.bundle.name, exported.settings) == ("mine", tracker.settings)
    ours, shipped = (follow(each, flight_frames(15), FLIGHT.target(0))[-1] for each in (exported, tracker))
    assert ours.box.iou(shipped.box) > 0.97


def test_export_never_replaces_a_folder(tmp_path):
    (tmp_path / "notes").write_text("mine")
    assert_refused(concattrk("export", Bundle.open(LITE).folder / CHECKPOINT, "--out", tmp_path), "exists")
    assert (tmp_path / "notes").read_text() == "mine"


def test_a_pickle_is_refused(tmp_path):
    torch.save({"weight": torch.zeros(1)}, tmp_path / "model.pth")
    assert_refused(concattrk("export", tmp_path / "model.pth", "--out", tmp_path / "out"), "safetensors")
    assert not (tmp_path / "out").exists()


# Each has an importer in release 8.5 of NVIDIA's ONNX parser. LayerNormalization and Gelu have none.
TENSORRT_8_5_OPERATORS = """
    Add AveragePool Cast Clip Concat Constant ConstantOfShape Conv Div Equal Erf Exp Expand Flatten Gather Gemm
    GlobalAveragePool Identity MatMul Max Min Mul Neg Pow ReduceMean ReduceSum Relu Reshape Shape Sigmoid Slice Softmax
    Split Sqrt Sub Transpose Unsqueeze Where
"""


@pytest.mark.parametrize("model", MODELS)
def test_graphs_stay_within_tensorrt_8_5(model):
    for name in GRAPHS:
        graph = onnx.load(Bundle.open(model).graph(name))
        assert graph.opset_import[0].version <= 16
        for node in graph.graph.node:
            assert node.op_type in TENSORRT_8_5_OPERATORS.split()
            assert "crop" not in node.input or node.op_type == "Cast"
            assert node.op_type not in ("Pow", "ReduceMean", "Sqrt") or node.name.startswith(FP32_PREFIX)


@pytest.mark.parametrize("model", MODELS)
def test_true_half_precision_reproduces_the_reference(model, monkeypatch):
    """A GPU computes in FP16, which can overflow where the CPU back end's formats cannot."""
    from concattrk_ros.networks.checkpoint import load_checkpoint
    from concattrk_ros.networks.graphs import deployed_graphs
    from concattrk_ros.runtime import torch_graphs

    monkeypatch.setattr(torch_graphs, "deployed_graphs", lambda network, *_: deployed_graphs(network, torch.float16))
    bundle = Bundle.open(model)
    backend = torch_graphs.TorchBackend(load_checkpoint(bundle.folder / CHECKPOINT)[0], device="cpu", threads=2)
    verify(backend, bundle)
    template, side = backend.new_template(), bundle.geometry.template_size
    for level in (0, 255):
        flat = flight_frames(1)[0] * 0 + level
        assert torch.isfinite(torch.tensor(backend.encode(flat[:side, :side], (60, 60), template))).all()


@pytest.mark.parametrize("model", MODELS)
def test_the_graphs_are_right_even_if_nothing_stays_in_fp32(model, tmp_path):
    from support.half_precision import HalfPrecisionBackend

    bundle = Bundle.open(model)
    verify(HalfPrecisionBackend(bundle, tmp_path), bundle)
