import dataclasses

import pytest

from concattrk_ros.errors import InputError

torch = pytest.importorskip("torch")

from concattrk_ros.networks.cttrack.network import CTTrack
from concattrk_ros.training import losses
from concattrk_ros.training.cttrack_objective import CTTrackObjective, CTTrackOptions
from concattrk_ros.training.objective import Batch
from support.cttrack import SMALL, shaken

SMALL_DECODER = CTTrackOptions(decoder_width=16, decoder_depth=1, decoder_heads=2)
TABLE_3 = [(), ("s2s",), ("t2t",), ("s2t",), ("s2s", "t2t"), ("s2s", "t2t", "s2t")]


def objective_of(network, **changes):
    return CTTrackObjective(network, SMALL_DECODER.changed(changes))


def squares(count=8, absent=0):
    """A bright square somewhere on dark noise; the first `absent` search crops have none."""
    templates, search = 60 * torch.rand(2 * count, 3, 64, 64), 60 * torch.rand(count, 3, 96, 96)
    templates[:, :, 16:48, 16:48] = 230
    corners = torch.randint(10, 55, (count, 2))
    for crop, (x, y) in zip(search[absent:], corners[absent:].tolist()):
        crop[:, y : y + 32, x : x + 32] = 230
    box = torch.cat([corners + 16 - 48, torch.full((count, 2), 32)], 1).float()
    return Batch(templates, torch.full((2 * count, 2), 32.0), search, box, torch.arange(count) >= absent)


def learn(objective, steps, absent=0, rate=3e-3):
    """The figures of the first and the last step."""
    optimizer, history = torch.optim.Adam([p for p in objective.parameters() if p.requires_grad], rate), []
    for _ in range(steps):
        loss, figures = objective(squares(absent=absent))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        history.append({name: figure.item() for name, figure in figures.items()})
    return history[0], history[-1]


@pytest.fixture(autouse=True)
def _seeded_on_one_thread():
    threads = torch.get_num_threads()
    torch.manual_seed(0)
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.mark.parametrize("streams", TABLE_3, ids=str)
def test_the_loss_is_equation_7_over_the_chosen_reconstructions(streams):
    objective = objective_of(shaken(), **{name: name in streams for name in TABLE_3[-1]}).eval()
    batch = squares()
    objective.network.head.register_forward_hook(lambda *call: call[2] + torch.tensor([-9, -9, 9, 9]))
    loss, figures = objective(batch)
    assert tuple(name for name in figures if "2" in name) == streams
    network = objective.network
    template = network.fuse(*network.encode(batch.templates, batch.sizes).chunk(2))
    box = network.locate(template, batch.search)[1][:, :, 0]
    l1 = (losses.corners(box) - losses.corners(batch.box)).abs().mean() / 96
    expected = 5 * l1 + 2 * (1 - losses.overlaps(box, batch.box)[1]).mean() + 0.3 * sum(figures[s] for s in streams)
    assert loss.item() == pytest.approx(expected.item(), rel=1e-4)


@pytest.mark.parametrize(
    ("network", "options"),
    [
        ({}, {}),
        ({}, {"stage": "score"}),
        ({}, {"s2s": False, "t2t": False}),
        ({"streams": (1, 2, 3, 4), "relative_bias": True}, {}),
        ({"head": "dense", "positions": "learned", "mark_target": True, "relative_bias": True}, {"decoder_weight": 0}),
    ],
    ids=str,
)
@pytest.mark.parametrize("absent", [2, 8])
def test_every_trained_parameter_has_a_finite_gradient_in_mixed_precision(network, options, absent):
    objective = objective_of(shaken(**network), **options)
    with torch.autocast("cpu", torch.bfloat16):
        loss = objective(squares(absent=absent))[0]
    loss.backward()
    trained = {name: p for name, p in objective.named_parameters() if p.requires_grad}
    assert trained
    assert [name for name, p in trained.items() if p.grad is None or not p.grad.isfinite().all()] == []


@pytest.mark.parametrize(("ratio", "hidden"), [(0.25, 4), (0.5, 8), (0.75, 12), (0.9, 14), (0.99, 15)])
def test_a_decoder_sees_only_the_tokens_that_the_ratio_leaves(ratio, hidden):
    modelling = objective_of(shaken(), mask_ratio=ratio).masked
    masked, tokens = modelling.draw_mask(6, "cpu"), torch.randn(6, 16, SMALL.width)
    assert masked.sum(1).tolist() == [hidden] * 6
    assert len(masked.unique(dim=0)) > 1
    decoder = modelling.decoders["self"]
    assert torch.equal(decoder(tokens + masked[:, :, None], masked), decoder(tokens, masked))
    assert not torch.equal(decoder(tokens + ~masked[:, :, None], masked), decoder(tokens, masked))
    assert not torch.equal(decoder.pixels.weight, modelling.decoders["cross"].pixels.weight)


def test_search_tokens_are_pooled_from_what_a_template_of_the_target_would_show():
    modelling = objective_of(shaken()).masked
    assert modelling.target_region(torch.tensor([[10.0, -4.0, 40.0, 10.0]])).tolist() == [[38, 24, 78, 64]]


def test_no_template_is_reconstructed_from_a_crop_without_the_target():
    figures = objective_of(shaken())(squares(absent=8))[1]
    assert figures["s2t"] == figures["box_loss"] == 0 < figures["s2s"]


def test_crossed_corners_are_pushed_apart():
    objective = objective_of(shaken(), decoder_weight=0)
    corners = torch.tensor([[20.0, 20.0, -20.0, -20.0]], requires_grad=True)
    objective.network.head.forward = lambda features: corners.expand(8, 4)
    objective(squares())[0].backward()
    assert (corners.grad[0, :2] > corners.grad[0, 2:]).all()


def test_the_first_stage_learns_the_box_and_the_second_only_the_score():
    network = CTTrack(dataclasses.replace(SMALL, depth=1))
    start, end = learn(objective_of(network), 80)
    assert start["iou"] < 0.2 < 0.6 < end["iou"]
    assert all(end[stream] < 0.7 * start[stream] for stream in TABLE_3[-1])

    before = {name: tensor.clone() for name, tensor in network.state_dict().items()}
    start, end = learn(objective_of(network, stage="score").train(), 200, absent=4, rate=1e-3)
    assert start["absent_score"] > 0.3 > end["absent_score"]
    assert end["accuracy"] > 0.7
    moved = {name for name, tensor in network.state_dict().items() if not torch.equal(tensor, before[name])}
    assert moved == {name for name in before if name.startswith("score_head.")} | {"encoder.class_token"}


def test_training_the_box_again_silences_the_score_head():
    network = shaken()
    assert network.score_head(torch.randn(4, SMALL.width)).sigmoid().min() > 0.2
    objective_of(network)(squares())
    assert network.score_head(torch.randn(4, SMALL.width)).sigmoid().max() < 0.05


def test_the_dense_head_learns_too():
    start, end = learn(
        objective_of(CTTrack(dataclasses.replace(SMALL, depth=1, head="dense")), decoder_weight=0), 60, 2
    )
    assert start["iou"] < 0.4 < 0.6 < end["iou"]


def test_each_layer_learns_at_three_quarters_of_the_rate_of_the_next():
    objective = objective_of(shaken(relative_bias=True, positions="learned"))
    parameters = dict(objective.named_parameters())
    for name, layers_below_top, decays in [
        ("network.encoder.patches.weight", 4, True),
        ("network.encoder.search_positions", 4, False),
        ("network.encoder.blocks.0.query.weight", 3, True),
        ("network.encoder.relative_bias.tables.1", 2, False),
        ("network.encoder.blocks.2.mlp_norm.weight", 1, False),
        ("network.encoder.norm.bias", 0, False),
        ("network.head.top_left.0.conv.weight", 0, True),
        ("masked.decoders.self.blocks.0.query.weight", 0, True),
    ]:
        assert objective.rate_scale(name) == pytest.approx(0.75**layers_below_top)
        assert objective.decays(name, parameters[name]) == decays


@pytest.mark.parametrize(
    ("network", "options", "cause"),
    [({"head": "dense"}, {"stage": "score"}, "needs the corner head"), ({}, {"decoder_heads": 3}, "decoder_heads")],
)
def test_impossible_options_are_refused(network, options, cause):
    with pytest.raises(InputError, match=cause):
        objective_of(shaken(**network), **options)
