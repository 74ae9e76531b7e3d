import runpy

import pytest

from support.scenes import LITE, ROOT, flight_frames, shared

torch = pytest.importorskip("torch")

from concattrk_ros.networks.checkpoint import save_checkpoint
from concattrk_ros.networks.concattrk import ConcatTrk, ConcatTrkConfig
from concattrk_ros.networks.export import export_bundle
from concattrk_ros.networks.graphs import deployed_graphs
from concattrk_ros.networks.layers import ConvBlock, undilated
from concattrk_ros.networks.mobilenet import MobileNetV2


@pytest.fixture(autouse=True)
def _no_gradients():
    with torch.no_grad():
        yield


def crops(side):
    frames = flight_frames(15)
    return torch.stack([torch.from_numpy(frames[index][200 : 200 + side, 40 : 40 + side]) for index in (0, 14)])


def planes(side):
    return crops(side).permute(0, 3, 1, 2).float()


def test_shapes_are_the_papers():
    network = ConcatTrk(ConcatTrkConfig()).eval()
    assert network.features(planes(255)).shape == (2, 256, 31, 31)
    template = network.encode(planes(127), torch.full((2, 2), 60.0))
    assert template.shape == network.fuse(template, template).shape == (2, 256, 1, 1)
    logits, boxes = network.locate(template, planes(255))
    assert (logits.shape, boxes.shape) == ((2, 31 * 31), (2, 4, 31 * 31))


@pytest.mark.parametrize("name", ["concattrk", LITE])
def test_converted_weights_give_the_prototypes_outputs(name):
    from safetensors.torch import load_file

    prototype, weights = runpy.run_path(str(shared("prototype/nets.py"))), shared(f"weights/{name}.safetensors")
    theirs = prototype["NETS"][name]().eval()
    theirs.load_state_dict(load_file(weights))
    ours = runpy.run_path(str(ROOT / "tools" / "convert_starting_weights.py"))["convert"](weights)
    size = torch.tensor([[70.0, 41.0], [25.0, 99.0]])

    template = ours.encode(planes(127), size)
    close = {"atol": 1e-3, "rtol": 1e-4}
    torch.testing.assert_close(template, theirs.encode(planes(127), prototype["template_mask"](theirs, size)), **close)
    torch.testing.assert_close(ours.fuse(template, template.flip(0)), theirs.fuse(template, template.flip(0)), **close)
    logits, boxes = ours.locate(template, planes(255))
    their_logits, distances = (output.flatten(-2) for output in theirs.locate(template, planes(255)))
    axis = prototype["cell_centres"](theirs.search_cells, theirs.stride)
    cells = torch.stack(torch.meshgrid(axis, axis, indexing="xy")).flatten(1)
    torch.testing.assert_close(logits, their_logits, **close)
    torch.testing.assert_close(boxes[:, :2] - boxes[:, 2:] / 2, cells - distances[:, :2], **close)
    torch.testing.assert_close(boxes[:, :2] + boxes[:, 2:] / 2, cells + distances[:, 2:], **close)


def test_a_refresh_keeps_the_first_templates_cells_and_replaces_the_latest():
    torch.manual_seed(0)
    network = ConcatTrk(ConcatTrkConfig(taps=(3, 4), stride=16, width=32, recall=8))
    first, latest = network.encode(planes(127), torch.full((2, 2), 60.0)).chunk(2)
    slots = [each[0, 32:].view(2, 7 * 7, 8) for each in (first, latest, network.fuse(first, latest))]
    assert not torch.equal(slots[0], slots[1])
    assert torch.equal(slots[2], torch.stack([slots[0][0], slots[1][0]]))
    assert network.describe(first).shape == (1, 32)


@pytest.mark.parametrize("recall", [0, 8])
def test_folding_changes_no_output(recall):
    torch.manual_seed(0)
    network = ConcatTrk(ConcatTrkConfig(taps=(2, 3, 4), stride=16, width=32, recall=recall))
    for parameter in network.parameters():
        parameter += 0.05 * torch.randn_like(parameter)
    size = torch.full((2, 2), 60.0)
    network.locate(network.encode(planes(127), size), planes(255))  # Moves the batch norms' statistics.
    template = network.eval().encode(planes(127), size)
    graphs = deployed_graphs(network, torch.float32)
    close = {"atol": 1e-3, "rtol": 1e-3}
    torch.testing.assert_close(graphs["encode"](crops(127), size)[0], template, **close)
    torch.testing.assert_close(graphs["fuse"](template, -template)[0], network.fuse(template, -template), **close)
    candidates = graphs["locate"](template, crops(255))[0]
    torch.testing.assert_close(candidates[:, 1:], network.locate(template, planes(255))[1], **close)


@pytest.mark.parametrize("matching", ["concatenation", "depthwise", "pixelwise"])
def test_an_ablation_matches_each_sample_with_its_own_template_and_exports(matching, tmp_path):
    torch.manual_seed(0)
    network = ConcatTrk(ConcatTrkConfig(taps=(3,), width=8, matching=matching))
    size = torch.full((2, 2), 60.0)
    for _ in range(20):  # Settles the batch norms' statistics.
        network.locate(network.encode(planes(127), size), planes(255))
    templates, search = network.eval().encode(planes(127), size), network.features(planes(255))
    together = network.matching(templates, search)
    torch.testing.assert_close(together[1:], network.matching(templates[1:], search[1:]), atol=1e-4, rtol=1e-4)
    assert not torch.allclose(together[1:], network.matching(templates[:1], search[1:]), atol=1e-3)
    save_checkpoint(network, tmp_path / "weights.safetensors", {})
    export_bundle(tmp_path / "weights.safetensors", tmp_path / "bundle", {})


@pytest.mark.parametrize(("dilation", "height", "width"), [(2, 31, 31), (4, 15, 18), (4, 3, 8)])
def test_regrouping_gives_the_dilated_convolution(dilation, height, width):
    conv, x = ConvBlock(6, 6, 3, dilation=dilation, groups=6).conv, torch.randn(3, 6, height, width)
    torch.testing.assert_close(undilated(conv, x), conv(x))


def test_timms_weights_fill_the_backbone_in_order():
    names, backbone = (
        [("conv_stem", "bn1"), ("blocks.0.0.conv_dw", "blocks.0.0.bn1"), ("blocks.0.0.conv_pw", "blocks.0.0.bn2")],
        MobileNetV2((2,), 8),
    )
    for block in ("blocks.1.0", "blocks.1.1"):
        names += [(f"{block}.conv_{part}", f"{block}.bn{n}") for n, part in enumerate(("pw", "dw", "pwl"), 1)]
    blocks, weights = [block for block in backbone.modules() if isinstance(block, ConvBlock)], {}
    for number, (block, pair) in enumerate(zip(blocks, names)):
        for layer, name in zip((block.conv, block.norm), pair):
            weights.update(
                {f"{name}.{key}": torch.full_like(value, number) for key, value in layer.state_dict().items()}
            )
    backbone.load_timm(weights)
    assert [{float(t.float().mean()) for t in block.state_dict().values()} for block in blocks] == [
        {n} for n in range(9)
    ]
