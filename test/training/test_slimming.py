import dataclasses

import pytest

torch = pytest.importorskip("torch")

from concattrk_ros.errors import InputError
from concattrk_ros.networks.concattrk import ConcatTrk
from concattrk_ros.networks.export import export_bundle
from concattrk_ros.networks.layers import ConvBlock
from concattrk_ros.training.loop import train
from concattrk_ros.training.pruning import inherit
from concattrk_ros.training.recipe import Recipe
from concattrk_ros.training.weights import build_objective, open_checkpoint
from support.labelled import flight, write_flights
from support.scenes import LITE

QUICK = ["run.batch=2", "run.device=cpu", "run.pool_gb=0.1", "samples.decoys=0", "samples.blur=0", "run.log_steps=5"]


@torch.no_grad()
def test_pruning_drops_the_channels_that_do_not_matter_and_keeps_their_mean():
    wide = open_checkpoint(LITE)[0]
    for block in wide.backbone.blocks()[1:]:
        norm = block.depthwise.norm
        norm.weight[::3], norm.bias[::3] = 0, 0.1
        for live in (norm.weight[1::3], norm.weight[2::3]):
            live.clamp_(min=0.3)
        norm.bias.clamp_(-0.1, 3)
    thin = ConcatTrk(dataclasses.replace(wide.config, expansion=4)).eval()
    inherit(thin, wide)
    crop = 255 * torch.rand(1, 3, 127, 127, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(thin.features(crop), wide.features(crop), atol=0.02, rtol=0.01)


def test_a_frozen_batch_norm_gives_what_it_does_outside_training():
    torch.manual_seed(0)
    block, x = ConvBlock(4, 8, 3, stride=2), torch.randn(2, 4, 9, 9)
    block(3 * x + 1)
    expected = block.eval()(x)
    block.train().norm.eval()
    torch.testing.assert_close(block(x), expected)


def test_both_steps_come_closer_to_the_teacher_and_the_result_exports(tmp_path):
    write_flights(tmp_path / "flights")
    data, teacher = [str(tmp_path / "flights")], open_checkpoint(LITE)[0]
    front, whole = (tmp_path / name / "weights.safetensors" for name in ("front", "whole"))
    train(Recipe.load("slim-front", [*QUICK, "run.steps=20"], data), front.parent)
    train(Recipe.load("slim", [*QUICK, "run.steps=10", f"start.checkpoint={front}"], data), whole.parent)
    first, second = (open_checkpoint(str(path))[0] for path in (front, whole))
    torch.testing.assert_close(list(first.head.parameters()), list(teacher.head.parameters()))
    torch.testing.assert_close(list(second.embedding.parameters()), list(teacher.embedding.parameters()))
    crop = torch.from_numpy(flight(0, 1)[0][0][:127, :127].copy()).permute(2, 0, 1)[None].float()
    with torch.no_grad():
        before, after = ((each.features(crop) - teacher.features(crop)).square().mean() for each in (first, second))
    assert after < before
    export_bundle(whole, tmp_path / "bundle", {})


def test_the_recipes_lead_to_the_shipped_slim_network():
    network = {**Recipe.load("slim").network, **Recipe.load("slim-recall").network}
    assert (
        dataclasses.replace(open_checkpoint(LITE)[0].config, **network) == open_checkpoint("concattrk-slim")[0].config
    )


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("objective.teacher=", "needs a teacher"),
        ("objective.teacher=cttrack-tiny", "ConcatTrk teacher"),
        ("network.front=[]", "no front"),
        ("network.front=[8]", "two numbers"),
        ("network.expansion=9", "expansion must be"),
    ],
)
def test_a_recipe_that_cannot_imitate_is_refused(change, cause):
    with pytest.raises(InputError, match=cause):
        build_objective(Recipe.load("slim-front", [change]))
