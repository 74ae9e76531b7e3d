import re

import pytest

pytest.importorskip("torch")

from concattrk_ros.errors import InputError
from concattrk_ros.training import recipe as recipes
from concattrk_ros.training.concattrk_objective import ConcatTrkOptions
from concattrk_ros.training.recipe import Recipe, Run
from concattrk_ros.training.schedule import Progress, learning_rate
from concattrk_ros.training.weights import build_objective, open_checkpoint
from support.scenes import LITE, ROOT


def test_a_file_changes_its_base_and_the_command_line_changes_the_file(tmp_path):
    text = (
        "\ufeffbase: concattrk-lite\r\noptimizer: {rate: 1e-4}\r\ndata:\r\n- {layout: coco, path: here, share: 3}\r\n"
    )
    (tmp_path / "mine.yaml").write_bytes(text.encode())
    recipe = Recipe.load(tmp_path / "mine.yaml", ["run.batch=4", "network.taps=[4, 5]"])
    assert (recipe.optimizer.rate, recipe.run.batch, recipe.run.steps) == (1e-4, 4, 12500)
    assert (recipe.network["taps"], recipe.network["width"], recipe.data[0].path) == (
        [4, 5],
        128,
        str(tmp_path / "here"),
    )
    data = Recipe.load(tmp_path / "mine.yaml", data=["coco=there", "flights"]).data
    assert [(d.layout, d.path, d.share) for d in data] == [("coco", "there", 3), ("videos", "flights", 1)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("run:\n\tbatch: 4", "line 2"),
        ("run:\n  batch: 4\n  batch: 8", "line 3: batch is given twice"),
        ("run: {batches: 4}", "no setting 'batches'"),
        ("run: {batch: 1}", "section run, batch must be"),
        ("runs: {}", "no section 'runs'"),
        ("run: 5", "NAME: VALUE"),
        ("data: videos", "data must be a list"),
        ("base: mine.yaml", "its own base"),
        ("run: !!python/object/apply:os.getcwd []", "line 1"),
        ("", "not a recipe"),
        ("network: {family: yolo}", "network.family must be"),
        ("network: {family: concattrk, stride: 7}", "stride must be"),
        ("network: {family: concattrk, depth: 7}", "depth"),
        ("base: finetune-lite\nnetwork: {width: 64}", "do not fit"),
        ("base: finetune-lite\nobjective: {loss: l2}", "section objective, loss must be"),
        ("base: concattrk-lite\nstart: {backbone: none.safetensors}", "cannot read none.safetensors"),
    ],
)
def test_a_bad_recipe_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        build_objective(Recipe.load(tmp_path / "mine.yaml"))


@pytest.mark.parametrize("name", [name for name in recipes.shipped_recipes() if not name.startswith("cttrack")])
def test_shipped_recipes_build(name):
    recipe = Recipe.load(name, ["start.backbone="])
    network = build_objective(recipe)[0].network
    assert recipe.run.steps
    if name in ("concattrk", LITE):
        assert network.config == open_checkpoint(name)[0].config


def test_the_papers_schedule():
    optimizer = Recipe.load("paper").optimizer
    rates = [learning_rate(optimizer, epoch / 20) for epoch in (0, 5, 12.5, 20)]
    assert rates == pytest.approx([0.001, 0.005, 0.0005, 0.00005])


def test_a_slow_start_skips_no_part_of_a_wall_clock_schedule():
    progress, shares = Progress(), []
    for seconds in (60, 70, 80, 90, 100):
        progress.advance(Run(seconds=100.0, steps=1000), seconds, warming_up=seconds == 60)
        shares.append(progress.share)
    assert shares == pytest.approx([0, 0.25, 0.5, 0.75, 1], abs=0.002)
    assert shares[-1] == 1


def test_the_manual_has_every_setting():
    named = set(re.findall(r"`(\w+)`", (ROOT / "docs" / "training.md").read_text()))
    for section in (recipes.Start, recipes.Samples, recipes.Optimizer, Run, recipes.Dataset, ConcatTrkOptions):
        assert set(section.declared()) <= named
