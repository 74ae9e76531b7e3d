import dataclasses

import pytest

from concattrk_ros.runtime.bundle import CHECKPOINT, Bundle
from support.scenes import ROOT

torch = pytest.importorskip("torch")
pytest.importorskip("yaml")

from concattrk_ros.networks.checkpoint import build_network, load_checkpoint
from concattrk_ros.networks.cttrack.config import CTTrackConfig
from concattrk_ros.training.cttrack_objective import CTTrackOptions
from concattrk_ros.training.recipe import Recipe, section
from concattrk_ros.training.weights import build_objective
from support.cttrack import multiply_adds


def network_of(name):
    config = dict(Recipe.load(name).network)
    return build_network(config.pop("family"), config).eval()


@pytest.mark.parametrize(("name", "millions", "billions"), [("cttrack-b", 93.8, 48.1), ("cttrack-l", 313.9, 163.7)])
def test_the_published_sizes_are_table_2s(name, millions, billions):
    with torch.device("meta"):
        network = network_of(name)
        encoder = network.encoder

        def joint_pass():
            templates = encoder.embed_template(torch.empty(2, 3, 128, 128), torch.empty(2, 2)).flatten(0, 1)[None]
            tokens = encoder.joint(templates, encoder.embed_search(torch.empty(1, 3, 320, 320)))[1]
            return network.head(network.feature_map(tokens)), network.score_head(tokens[:, -1])

        assert multiply_adds(network, joint_pass) / 1e9 == pytest.approx(billions, abs=0.1)
    assert sum(parameter.numel() for parameter in network.parameters()) / 1e6 == pytest.approx(millions, abs=0.15)
    assert network.geometry.context_side(40, 10) * 320 / 128 == 5 * 20
    assert section(CTTrackOptions, Recipe.load(name).objective, "objective") == CTTrackOptions()


def test_the_tiny_recipe_describes_the_shipped_network():
    shipped = load_checkpoint(Bundle.open("cttrack-tiny").folder / CHECKPOINT)[0]
    assert network_of("cttrack-tiny").config == shipped.config


def test_the_two_sides_of_the_decoder_comparison_differ_in_nothing_else():
    control, masked = (Recipe.load(f"cttrack-tiny-{side}-decoder") for side in ("without", "with"))
    assert (
        dataclasses.replace(masked, name=control.name, objective={**masked.objective, "decoder_weight": 0}) == control
    )
    assert build_objective(control)[0].masked is None
    assert build_objective(masked)[0].masked.streams == ("s2s", "t2t", "s2t")


@pytest.mark.parametrize("name", ["cttrack-tiny-continue", "cttrack-tiny-corner"])
def test_a_recipe_starts_from_the_shipped_encoder_with_no_download(name, monkeypatch):
    monkeypatch.chdir(ROOT)
    shipped = load_checkpoint(Bundle.open("cttrack-tiny").folder / CHECKPOINT)[0].encoder.state_dict()
    started = build_objective(Recipe.load(name))[0].network.encoder.state_dict()
    assert all(torch.equal(started[part], tensor) for part, tensor in shipped.items())


def test_the_manual_names_every_recipe_and_setting():
    manual = (ROOT / "docs" / "cttrack.md").read_text(encoding="utf-8")
    names = [recipe.stem for recipe in ROOT.glob("config/training/cttrack-*.yaml")]
    names += [field.name for kind in (CTTrackConfig, CTTrackOptions) for field in dataclasses.fields(kind)]
    assert [name for name in names if f"`{name}`" not in manual] == []
