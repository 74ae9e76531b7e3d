import dataclasses
import runpy

import pytest

from concattrk_ros import Tracker
from concattrk_ros.errors import InputError
from concattrk_ros.runtime.bundle import CHECKPOINT, GRAPHS, Bundle
from concattrk_ros.tracking.box import Box
from concattrk_ros.tracking.frame import Frame
from support.scenes import FLIGHT, ROOT, flight_frames, shared

torch = pytest.importorskip("torch")

from concattrk_ros.networks.checkpoint import load_checkpoint, save_checkpoint
from concattrk_ros.networks.cttrack.config import CTTrackConfig
from concattrk_ros.networks.cttrack.heads import CornerHead, corners_to_box, with_positive_size
from concattrk_ros.networks.cttrack.network import CTTrack
from concattrk_ros.networks.graphs import deployed_graphs
from support.cttrack import SMALL, multiply_adds, random_crops, shaken

TABLE_1 = [(1, 2, 3, 4), (1, 3, 4), (2, 3, 4), (1, 2, 3), (2, 3)]
SIZE = torch.tensor([[30.0, 22.0], [14.0, 50.0]])


@pytest.fixture(autouse=True)
def _no_gradients():
    with torch.no_grad():
        yield


def embedded(encoder):
    first, online = (encoder.embed_template(random_crops(64), SIZE) for _ in range(2))
    return first, online, encoder.embed_search(random_crops(96))


@pytest.mark.parametrize("head", ["corner", "dense"])
@pytest.mark.parametrize("relative_bias", [False, True])
def test_cached_templates_equal_joint_attention_masked_to_the_papers_streams(head, relative_bias):
    encoder = shaken(head=head, relative_bias=relative_bias, mark_target=True).encoder
    first, online, search = embedded(encoder)
    caches, templates = zip(*(encoder.remember(tokens, finish=True) for tokens in (first, online)))
    cached = torch.cat(templates, 1), encoder.search(torch.cat(caches, 2), search)
    torch.testing.assert_close(cached, encoder.joint(torch.cat([first, online], 1), search), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("streams", TABLE_1)
def test_information_flows_only_along_the_chosen_streams(streams):
    encoder = shaken(streams=streams, depth=1).encoder
    tokens = torch.cat(embedded(encoder), 1)
    first, online, search, class_token = 0, 16, 32, 68

    def encoded(tokens):
        return torch.cat(encoder.joint(tokens[:, :search], tokens[:, search:]), 1)

    def reads(reader, read):
        changed = tokens.clone()
        changed[:, read] = torch.randn(SMALL.width)
        return not torch.equal(encoded(changed)[:, reader], encoded(tokens)[:, reader])

    pairs = {1: (online, online + 1), 2: (first, search), 3: (search, online), 4: (search, search + 1)}
    assert tuple(stream for stream, pair in pairs.items() if reads(*pair)) == streams
    assert reads(class_token, first)
    assert not any(reads(*pair) for pair in [(first, online), (online, first), (search, class_token)])


@pytest.mark.parametrize("streams", TABLE_1[:2])
def test_fusing_keeps_the_first_template_and_replaces_the_online_one(streams):
    network = shaken(streams=streams)
    first, second, third = (network.encode(random_crops(64), SIZE) for _ in range(3))
    twice, crop = network.fuse(network.fuse(first, second), third), random_crops(96)
    assert torch.equal(twice, network.fuse(first, third))
    assert torch.equal(network.describe(twice), network.describe(first))
    assert not torch.equal(network.locate(twice, crop)[1], network.locate(first, crop)[1])


def test_the_corner_head_reads_corners_from_the_peaks_of_its_maps():
    head = CornerHead(8, 8, grid=4, stride=16)
    del head.top_left, head.bottom_right
    head.top_left, head.bottom_right = (lambda maps, index=index: maps[:, [index]] for index in range(2))
    maps = torch.zeros(1, 2, 4, 4)
    maps[0, 0, 1, 0] = maps[0, 1, 3, 2] = maps[0, 1, 3, 3] = 50
    corners = head(maps)
    assert corners[0].tolist() == pytest.approx([-24, -8, 16, 24])
    assert corners_to_box(corners)[0].tolist() == pytest.approx([-4, 8, 40, 32])
    assert (with_positive_size(corners_to_box(corners.roll(2, 1)))[:, 2:] > 0).all()


def test_an_untrained_score_head_never_claims_the_target():
    network = CTTrack(SMALL).eval()
    logits, boxes = network.locate(network.encode(random_crops(64), SIZE), random_crops(96))
    assert (logits.shape, boxes.shape) == ((2, 1), (2, 4, 1))
    assert logits.sigmoid().max() < 0.05


@pytest.mark.parametrize("head", ["corner", "dense"])
def test_folding_changes_no_output(head):
    network, crop, search = shaken(head=head, relative_bias=True), random_crops(64), random_crops(96)
    graphs = deployed_graphs(network, torch.float32)
    template = graphs["encode"](crop.permute(0, 2, 3, 1), SIZE)[0]
    logits, boxes = network.locate(network.encode(crop, SIZE), search)
    expected = torch.cat([logits.sigmoid()[:, None], boxes], 1)
    torch.testing.assert_close(
        graphs["locate"](template, search.permute(0, 2, 3, 1))[0], expected, atol=1e-3, rtol=1e-3
    )


def test_the_papers_design_exports_and_runs(tmp_path):
    """It has a single candidate, and it ignores the target's size."""
    pytest.importorskip("onnx")
    from concattrk_ros.networks.export import export_bundle

    save_checkpoint(shaken(relative_bias=True), tmp_path / "small.safetensors", {})
    export_bundle(tmp_path / "small.safetensors", tmp_path / "small", {})
    tracker = Tracker(tmp_path / "small", "cpu")
    assert dataclasses.astuple(tracker.bundle.geometry) == (64, 96, 1, False, "area")
    tracker.start(flight_frames(2)[0], FLIGHT.target(0))
    assert tracker.update(flight_frames(2)[1]).box.is_finite

    pytest.importorskip("tensorrt_rtx_libs")
    from concattrk_ros.runtime.tensorrt.build import PlanBuilder

    trt = pytest.importorskip("tensorrt_rtx_bindings")
    builder = PlanBuilder(trt, trt.Logger(trt.Logger.ERROR))
    assert all(builder.build(tracker.bundle.graph(graph)) for graph in GRAPHS)


@pytest.mark.parametrize(
    "change",
    [
        {"streams": [1, 4]},
        {"streams": [3, 4]},
        {"streams": [1, 3, 5]},
        {"streams": "134"},
        {"heads": 5},
        {"depth": 0},
        {"depth": 1.5},
        {"width": 10**6},
        {"search_size": 250},
        {"head": "centre"},
        {"mark_target": "no"},
    ],
    ids=str,
)
def test_an_impossible_network_is_refused_by_name(change):
    with pytest.raises(InputError, match=next(iter(change))):
        CTTrackConfig(**change)


def flight_crop(index, side, box=None):
    box = box or FLIGHT.target(index)
    return Frame(flight_frames(15)[index]).crop(box.centre, 128 / 96, side)


def test_converted_weights_give_the_prototypes_outputs():
    from safetensors.torch import load_file

    prototype, weights = runpy.run_path(str(shared("prototype/nets.py"))), shared("weights/vit-tiny.safetensors")
    theirs = prototype["NETS"]["vit-tiny"]().eval()
    theirs.load_state_dict(load_file(weights))
    ours = runpy.run_path(str(ROOT / "tools" / "convert_starting_weights.py"))["convert"](weights)
    crops, search = (
        torch.stack([torch.from_numpy(flight_crop(index, side)) for index in (0, 14)]).permute(0, 3, 1, 2).float()
        for side in (128, 256)
    )
    template = ours.encode(crops, 2 * SIZE)
    logits, boxes = ours.locate(ours.fuse(template, template.flip(0)), search)
    template = theirs.encode(crops, prototype["template_mask"](theirs, 2 * SIZE))
    their_logits, distances = (
        out.flatten(-2) for out in theirs.locate(theirs.fuse(template, template.flip(0)), search)
    )
    close = {"atol": 2e-3, "rtol": 1e-4}
    torch.testing.assert_close(logits, their_logits, **close)
    torch.testing.assert_close(boxes[:, :2] - boxes[:, 2:] / 2, ours.head.cells - distances[:, :2], **close)
    torch.testing.assert_close(boxes[:, :2] + boxes[:, 2:] / 2, ours.head.cells + distances[:, 2:], **close)


def test_the_shipped_descriptor_tells_the_target_from_the_ground():
    backend, target = Tracker("cttrack-tiny", "cpu").backend, FLIGHT.target(14)
    places = [FLIGHT.target(0), target, *(Box(target.x + 90 * step, 90, target.w, target.h) for step in range(4))]
    first, later, *ground = (
        backend.encode(flight_crop(index, 128, box), (box.w * 4 / 3, box.h * 4 / 3), backend.new_template())
        for index, box in zip([0] + [14] * 5, places)
    )
    assert first @ later > 0.9
    assert max(first @ other for other in ground) < 0.75


def test_the_shipped_model_costs_under_two_billion_multiply_adds_a_frame():
    network = load_checkpoint(Bundle.open("cttrack-tiny").folder / CHECKPOINT)[0]
    template = network.encode(random_crops(128)[:1], SIZE[:1])
    assert 1e9 < multiply_adds(network, lambda: network.locate(template, random_crops(256)[:1])) < 2e9
