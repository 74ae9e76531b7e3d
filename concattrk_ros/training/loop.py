"""The training loop: budget, progress, checkpoints and resuming."""

from __future__ import annotations

import contextlib
import dataclasses
import logging
import math
import signal
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from concattrk_ros.errors import ConcatTrkError, InputError
from concattrk_ros.networks.checkpoint import save_checkpoint
from concattrk_ros.training.learner import Learner
from concattrk_ros.training.pool import Pools
from concattrk_ros.training.ranks import Ranks, joined
from concattrk_ros.training.recipe import Recipe
from concattrk_ros.training.run_folder import RunFolder
from concattrk_ros.training.samples import Sampler
from concattrk_ros.training.schedule import Progress, learning_rate
from concattrk_ros.training.weights import AFTER, build_objective

EARLY_LOG_STEPS = (1, 10)
"""Also logged, counted from a sitting's start: a broken or slow run shows at once."""

logger = logging.getLogger(__name__)


def train(recipe: Recipe, out: Path, *, pause_after: float = math.inf, began: float | None = None) -> Progress:
    """Start the run in the folder `out`, or resume it. `began` is when this sitting did, by `time.monotonic`.

    The first SIGINT or SIGTERM ends the sitting after its current step, with a checkpoint, in `KeyboardInterrupt`.
    """
    began = time.monotonic() if began is None else began
    if not (recipe.run.steps or recipe.run.seconds):
        raise InputError("the run has no budget: give --steps or --seconds")
    folder = RunFolder(out, recipe)
    if folder.header and folder.header["progress"]["share"] >= 1:
        logger.info("%s is finished. To train further, start a new run from %s", out, folder.weights)
        return Progress(**folder.header["progress"])
    try:
        with joined(recipe.run.device) as ranks:
            logging.getLogger(__package__).setLevel(logging.NOTSET if ranks.leads else logging.WARNING)
            return Sitting(recipe, folder, ranks).run(began, pause_after)
    except torch.cuda.OutOfMemoryError as error:
        raise ConcatTrkError("the GPU ran out of memory: lower run.batch or run.pool_gb") from error
    except MemoryError as error:
        raise ConcatTrkError("this machine ran out of memory: lower run.pool_gb") from error


class Sitting:
    """One process's stretch of a run."""

    def __init__(self, recipe: Recipe, folder: RunFolder, ranks: Ranks) -> None:
        self._recipe, self._folder, self._ranks, run = recipe, folder, ranks, recipe.run
        if run.batch % ranks.size or run.batch < 2 * ranks.size:
            raise InputError(f"run.batch is {run.batch}: {ranks.size} processes cannot each take the same 2 or more")
        objective, self._provenance = build_objective(
            recipe, so_far=folder.weights if folder.weights.exists() else None
        )
        geometry = objective.network.geometry
        self._learner = Learner(objective, recipe, ranks)
        self._progress = Progress()
        self._history: list[dict[str, float]] = []
        self._figures: list[dict[str, Tensor]] = []
        if folder.header:
            self._learner.restore(folder.tensors(), folder.header["scaler"])
            self._progress, self._history = Progress(**folder.header["progress"]), folder.header["history"]
        self._pools = Pools(recipe, geometry, ranks.device, ranks.rank)
        count = run.batch // ranks.size
        self._sampler = Sampler(recipe.samples, geometry, count, ranks.device, compiled=run.compile != "none")

    def run(self, began: float, pause_after: float) -> Progress:
        run, progress = self._recipe.run, self._progress
        earlier_steps, earlier_seconds = progress.step, progress.seconds
        with contextlib.closing(self._pools):
            gigabytes = self._pools.at(progress.step).pixels.nbytes / 1e9
            logger.info(
                "from step %d on %d x %s in %s; the data %s",
                *(progress.step, self._ranks.size, self._ranks.device.type, self._learner.precision),
                f"fits in {gigabytes:.1f} GB" if self._pools.resident else f"streams through {gigabytes:.1f} GB",
            )
            self._logged_at, saved_at = time.monotonic(), -math.inf
            with _deferred_interrupts() as interrupts:
                while True:
                    rate = self._step()
                    seconds, stop = self._ranks.highest([time.monotonic() - began, len(interrupts)])
                    progress.advance(run, earlier_seconds + seconds, warming_up=progress.step == earlier_steps)
                    last = progress.share >= 1 or stop > 0 or seconds >= pause_after
                    if last or progress.step % run.log_steps == 0 or progress.step - earlier_steps in EARLY_LOG_STEPS:
                        self._log(rate)
                    if last or seconds - saved_at >= run.checkpoint_seconds:
                        self._save(plot=last)
                        saved_at = seconds
                    if last:
                        break
        ending = "finished" if progress.share >= 1 else "paused: the same command resumes it"
        logger.info("wrote %s at step %d; the run is %s", self._folder.weights, progress.step, ending)
        if stop:
            raise KeyboardInterrupt
        return progress

    def _step(self) -> float:
        """Seeded by its own number, so no generator's state needs saving."""
        step = self._progress.step
        pool = self._pools.at(step)
        seed = int(np.random.SeedSequence([self._recipe.run.seed, self._ranks.rank, step]).generate_state(1)[0])
        torch.manual_seed(seed)
        rate = learning_rate(self._recipe.optimizer, self._progress.share)
        self._figures.append(self._learner.step(self._sampler(pool), rate))
        return rate

    def _log(self, rate: float) -> None:
        progress, names = self._progress, list(self._figures[0])
        table = torch.stack([value for figures in self._figures for value in figures.values()]).view(-1, len(names))
        means = dict(zip(names, self._ranks.mean(table.mean(0).tolist())))
        speed = len(table) * self._recipe.run.batch / (time.monotonic() - self._logged_at)
        self._figures, self._logged_at = [], time.monotonic()
        if not math.isfinite(means["loss"]) and self._learner.precision != "fp16":  # Its scaler skips such steps.
            raise self._diverged()
        self._history.append({"step": progress.step, "seconds": round(progress.seconds, 1), "rate": rate, **means})
        figures = ", ".join(f"{name} {value:.3f}" for name, value in means.items())
        logger.info(
            "step %d, %.0f%%, %.0f s, %.1f samples/s: %s",
            *(progress.step, 100 * progress.share, progress.seconds, speed, figures),
        )

    def _save(self, *, plot: bool) -> None:
        """The state goes first in a new folder, which it marks as a run's, and last at the end, which it declares."""
        if not self._learner.is_finite():
            raise self._diverged()
        if not self._ranks.leads:
            return
        writers = [self._save_state, lambda: self._save_results(plot)]
        if self._progress.share >= 1 and self._folder.weights.exists():
            writers.reverse()
        for write in writers:
            write()

    def _save_state(self) -> None:
        tensors, scaler = self._learner.state()
        progress = dataclasses.asdict(self._progress)
        self._folder.save_state(tensors, progress=progress, scaler=scaler, history=self._history)

    def _save_results(self, plot: bool) -> None:
        recipe = self._recipe
        layouts = " and ".join(dict.fromkeys(dataset.layout for dataset in recipe.data))
        origin = self._provenance.get("training") or Path(recipe.start.backbone).name or "random weights"
        training = f"{self._progress.step * recipe.run.batch} samples of {layouts} data by recipe {recipe.name}"
        provenance = {**self._provenance, "training": training + AFTER + origin}
        save_checkpoint(self._learner.objective.network, self._folder.weights, provenance)
        self._folder.save_curves(self._history, plot=plot)

    def _diverged(self) -> ConcatTrkError:
        return ConcatTrkError(
            f"training diverged by step {self._progress.step}: start a new run with a lower optimizer.rate. "
            f"No checkpoint in {self._folder.path} was overwritten with the result"
        )


@contextlib.contextmanager
def _deferred_interrupts() -> Iterator[list[int]]:
    """Collects signals, so that a step is never left half done. The same signal a second time interrupts at once."""
    received: list[int] = []

    def note(number: int, frame: object) -> None:
        if number in received:
            raise KeyboardInterrupt
        received.append(number)

    earlier = {number: signal.signal(number, note) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield received
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
