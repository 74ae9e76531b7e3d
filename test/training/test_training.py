import csv
import functools
import os
import signal
import subprocess
import sys

import pytest

torch = pytest.importorskip("torch")

from safetensors import safe_open
from safetensors.torch import load_file, save

from concattrk_ros import Box, Tracker
from concattrk_ros.errors import ConcatTrkError, InputError
from concattrk_ros.networks.checkpoint import save_checkpoint
from concattrk_ros.networks.export import export_bundle
from concattrk_ros.training import losses
from concattrk_ros.training.distillation import Teacher
from concattrk_ros.training.loop import train
from concattrk_ros.training.pool import Pools
from concattrk_ros.training.recipe import Recipe
from concattrk_ros.training.samples import Sampler
from concattrk_ros.training.weights import build_objective, open_checkpoint
from support.commands import COMMAND, assert_refused, concattrk, environment
from support.labelled import flight, write_flights
from support.scenes import LITE, follow

TINY = """
network: {family: concattrk, taps: [2, 3], stride: 8, width: 16, head_depth: 1, template_size: 63, search_size: 95}
data: [{layout: videos, path: flights}]
samples: {decoys: 0, backdrop: 0, blur: 0, absent: 0, light: 0.3, occlusion: 0, shift: 0.25}
optimizer: {rate: 0.01, warmup: 0.1}
run: {batch: 4, steps: 4, device: cpu, pool_gb: 0.1, log_steps: 10}
"""


@pytest.fixture(autouse=True)
def _one_thread():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    write_flights(folder / "flights")
    (folder / "tiny.yaml").write_text(TINY)
    return folder / "tiny.yaml"


def curves(out):
    with (out / "curves.csv").open() as file:
        return [{name: float(value) for name, value in row.items()} for row in csv.DictReader(file)]


def assert_same_state(one, other):
    torch.testing.assert_close(*(load_file(out / "state.safetensors") for out in (one, other)), atol=0, rtol=0)


def one_batch(recipe, geometry, count):
    torch.manual_seed(0)
    cpu = torch.device("cpu")
    return Sampler(recipe.samples, geometry, count, cpu)(Pools(recipe, geometry, cpu).at(0))


def test_a_tiny_run_learns_to_track(tiny, tmp_path):
    train(Recipe.load(tiny, ["run.steps=120"]), tmp_path / "run")
    history = curves(tmp_path / "run")
    assert history[1]["iou"] < 0.45 < 0.6 < history[-1]["iou"]
    assert (tmp_path / "run" / "curves.png").is_file()
    export_bundle(tmp_path / "run" / "weights.safetensors", tmp_path / "bundle", {})
    pictures, boxes = flight(0, 30)
    tracker = Tracker(tmp_path / "bundle", "cpu")
    assert follow(tracker, pictures, boxes[0])[-1].box.iou(Box(*boxes[-1])) > 0.4
    assert tracker.bundle.provenance["training"].startswith("480 samples of videos data by recipe tiny")


@pytest.mark.parametrize(
    "changes",
    [
        ["run.pool_gb=0.002", "run.pool_steps=2"],
        ["optimizer.kind=sgd", "objective.loss=siamban", "objective.constraint=false", "run.precision=bf16"],
    ],
)
def test_a_resumed_run_equals_one_that_never_paused(tiny, tmp_path, changes):
    recipe = Recipe.load(tiny, ["run.steps=3", *changes])
    train(recipe, tmp_path / "whole")
    assert [train(recipe, tmp_path / "paused", pause_after=0).step for _ in range(4)] == [1, 2, 3, 3]
    assert_same_state(tmp_path / "whole", tmp_path / "paused")


def test_a_run_resumes_after_its_starting_model_is_replaced_and_settings_are_added(tiny, tmp_path):
    start, state = tmp_path / "start.safetensors", tmp_path / "run" / "state.safetensors"
    recipe = Recipe.load(tiny, [f"start.checkpoint={start}"])
    save_checkpoint(build_objective(Recipe.load(tiny))[0].network, start, {"training": "the old"})
    train(recipe, state.parent, pause_after=0)
    save_checkpoint(build_objective(Recipe.load(tiny, ["network.recall=8"]))[0].network, start, {"training": "the new"})
    with safe_open(state, "pt") as file:
        header = {key: text.replace('"samples.turned": 0.0, ', "") for key, text in file.metadata().items()}
        assert header != file.metadata()
    state.write_bytes(save(load_file(state), header))
    assert train(recipe, state.parent).step == 4
    provenance = open_checkpoint(str(state.with_name("weights.safetensors")))[1]
    assert provenance["training"] == "16 samples of videos data by recipe tiny, after the old"


def test_with_frozen_features_only_what_follows_them_learns(tiny, tmp_path):
    recipe = Recipe.load(tiny, ["objective.features=false", "network.recall=8"])
    train(recipe, tmp_path)
    before, after = build_objective(recipe)[0].state_dict(), load_file(tmp_path / "state.safetensors")
    moved = {name.split(".")[1] for name in before if not torch.equal(before[name], after[f"model/{name}"])}
    assert moved == {"recall", "matching", "constraint", "head"}


def test_a_wall_clock_budget_ends_the_run(tiny, tmp_path):
    progress = train(Recipe.load(tiny, ["run.steps=0", "run.seconds=1"]), tmp_path)
    assert (progress.share, progress.seconds >= 1) == (1, True)


def test_earlier_work_is_never_overwritten(tiny, tmp_path):
    (tmp_path / "weights.safetensors").write_text("mine")
    with pytest.raises(InputError, match="not a training run"):
        train(Recipe.load(tiny), tmp_path)
    train(Recipe.load(tiny), tmp_path / "run", pause_after=0)
    with pytest.raises(InputError, match=r"run.seed = 0, not 1"):
        train(Recipe.load(tiny, ["run.seed=1"]), tmp_path / "run")
    wild = ["optimizer.kind=sgd", "optimizer.rate=10", "optimizer.weight_decay=1", "run.steps=100"]
    with pytest.raises(ConcatTrkError, match="diverged"):
        train(Recipe.load(tiny, wild), tmp_path / "wild")
    assert all(tensor.isfinite().all() for tensor in load_file(tmp_path / "wild" / "weights.safetensors").values())


def test_the_command_checkpoints_when_it_is_terminated(tiny, tmp_path):
    command = [*COMMAND, "train", str(tiny), "--steps", "100000", "--out", str(tmp_path)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment(OMP_NUM_THREADS="1")) as process:
        assert any(line.startswith("step 10,") for line in process.stderr)
        process.send_signal(signal.SIGTERM)
        ending = process.stderr.read()
    assert (process.returncode, "paused" in ending) == (130, True)
    reached = curves(tmp_path)[-1]["step"]
    assert reached >= 10
    assert train(Recipe.load(tiny, ["run.steps=100000"]), tmp_path, pause_after=0).step == reached + 1


def test_the_command_refuses_in_one_line(tmp_path):
    assert_refused(concattrk("train", "finetune", "--steps", "many", "--out", tmp_path), "steps must be a whole number")


def test_two_ranks_learn_from_each_others_samples(tiny, tmp_path):
    """Rank 0 draws what a lone process with half the batch draws, so only the other rank can make them differ."""
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d"]
    launcher += ["--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1", "-m", "concattrk_ros", "train", str(tiny)]
    process = subprocess.run(
        [*launcher, "--out", str(tmp_path / "two")],
        capture_output=True,
        text=True,
        env=environment(GLOO_SOCKET_IFNAME="lo", OMP_NUM_THREADS="1"),
        timeout=600,
    )
    assert process.returncode == 0, process.stderr
    assert process.stderr.count("from step 0 on 2 x cpu") == process.stderr.count("the run is finished") == 1
    train(Recipe.load(tiny, ["run.batch=2"]), tmp_path / "one")
    one, two = (load_file(tmp_path / name / "state.safetensors") for name in ("one", "two"))
    bias = "model/network.head.regress.1.bias"
    assert not torch.allclose(one[bias], two[bias], atol=1e-4)


def test_the_shipped_model_is_at_home_in_these_samples(tiny):
    recipe = Recipe.load("finetune-lite", ["run.pool_gb=0.1"], [str(tiny.parent / "flights")])
    objective = build_objective(recipe)[0].eval()
    with torch.no_grad():
        assert objective(one_batch(recipe, objective.network.geometry, 8))[1]["iou"] > 0.7


def test_a_teacher_of_another_geometry_answers_in_the_students_pixels_and_teaches(tiny):
    recipe = Recipe.load(tiny, [f"objective.teacher={LITE}", "objective.hard_negatives=1", "samples.shift=0.15"])
    objective = build_objective(recipe)[0]
    geometry = objective.network.geometry
    batch = one_batch(recipe, geometry, 4)
    for name in (LITE, "cttrack-tiny"):
        box = losses.best_candidate(*Teacher(open_checkpoint(name)[0], geometry).answer(batch))[1]
        assert losses.overlaps(box, batch.box)[0].mean() > 0.7
    figures = objective(batch)[1]
    figures["teacher_loss"].backward()
    assert figures["negative_loss"] > 0
    assert objective.network.head.regress[-1].bias.grad.abs().sum() > 0
    assert all(name.startswith("network.") for name in objective.state_dict())


def test_distillation_does_not_fight_the_labels(tiny):
    """Cells far from the target often know its box too, and must still score nothing."""
    recipe = Recipe.load("distil", ["run.pool_gb=0.1", "samples.absent=0"], [str(tiny.parent / "flights")])
    objective = build_objective(recipe)[0].eval()
    with torch.no_grad():
        figures = objective(one_batch(recipe, objective.network.geometry, 3))[1]
    assert figures["teacher_loss"] < 2 * (figures["score_loss"] + figures["box_loss"])


def test_the_compiled_parts_are_each_one_graph(tiny, monkeypatch):
    """A break would not fail on a GPU: it would only, and silently, cost time."""
    monkeypatch.setattr(torch, "compile", functools.partial(torch.compile, fullgraph=True, backend="eager"))
    recipe, cpu = Recipe.load(tiny, ["samples.blur=14", "objective.hard_negatives=1"]), torch.device("cpu")
    objective = build_objective(recipe)[0]
    geometry = objective.network.geometry
    pool = Pools(recipe, geometry, cpu).at(0)
    torch.manual_seed(0)
    batch = Sampler(recipe.samples, geometry, 4, cpu, compiled=True)(pool)
    torch.testing.assert_close(batch, one_batch(recipe, geometry, 4))
    assert torch.compile(objective)(batch)[0].isfinite()


@pytest.mark.skipif(not os.environ.get("CONCATTRK_TEST_HUB"), reason="downloads 14 MB: set CONCATTRK_TEST_HUB=1")
def test_the_hubs_backbone_is_the_one_that_the_shipped_model_began_with():
    fresh, trained = build_objective(Recipe.load(LITE))[0].network.backbone, open_checkpoint(LITE)[0].backbone
    for name, parameter in fresh.named_parameters():
        if parameter.ndim == 4:
            assert torch.cosine_similarity(parameter.flatten(), trained.get_parameter(name).flatten(), 0) > 0.8
