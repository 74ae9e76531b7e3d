"""The paper's hyperparameter search, over any of the tracker's settings, checked on sequences that it never saw."""

from __future__ import annotations

import functools
import logging
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from concattrk_ros.errors import InputError
from concattrk_ros.evaluation import metrics
from concattrk_ros.evaluation.one_pass import run_sequence
from concattrk_ros.evaluation.parallel import TrackerPool
from concattrk_ros.evaluation.sequences import LabelledSequence
from concattrk_ros.evaluation.summary import score_table
from concattrk_ros.tracking.settings import Settings
from concattrk_ros.tracking.tracker import Tracker

PAPERS_SETTINGS = ("similarity_low", "similarity_high", "refresh_interval", "window")
LINEAR_REACH, LOG_REACH = 0.2, 4.0
"""A range lies around the present value: this share of the limits' span each way or, for a time, this factor."""
DRAWS_PER_TRIAL = 20
"""Settings that contradict each other cost no trial, up to this many draws for each."""

logger = logging.getLogger(__name__)


class Outcome(NamedTuple):
    changes: dict[str, Any]
    """The best trial's values, where they differ from the present ones."""
    searched_gain: metrics.Interval
    held_out_gain: metrics.Interval | None

    @property
    def is_better(self) -> bool:
        return bool(self.changes) and (self.held_out_gain or self.searched_gain).mean > 0


def merit(scores: metrics.Scores) -> float:
    """Success ignores the state, so the long-term F-score joins it, and wrong boxes reported as tracked cost extra."""
    return (scores.success + scores.long_term_f) / 2 - scores.wrong


def search_space(requests: Sequence[str], present: Settings) -> dict[str, BaseDistribution]:
    """From NAME or NAME=LOW:HIGH each; by default the paper's settings, the window and every threshold on the score."""
    usual = [name for name in Settings.declared() if name in PAPERS_SETTINGS or name.endswith("_score")]
    space: dict[str, BaseDistribution] = {}
    for name, _, span in (request.partition("=") for request in requests or usual):
        option, value = Settings.named(name), getattr(present, name)
        if not option.limits:
            if span:
                raise InputError(f"{name} is not a number, so it takes no range")
            space[name] = CategoricalDistribution(option.choices or (False, True))
            continue
        lowest, highest = option.limits
        logarithmic = highest > 100 * max(lowest, 0.1) and value > 0
        if span:
            low, high = (option.parse(text) for text in span.partition(":")[::2])
            if low >= high:
                raise InputError(f"the range of {name} must be LOW:HIGH, not {span}")
        else:
            reach = LINEAR_REACH * (highest - lowest)
            low, high = (value / LOG_REACH, value * LOG_REACH) if logarithmic else (value - reach, value + reach)
            low, high = max(low, lowest), min(high, highest)
        if isinstance(value, int):
            space[name] = IntDistribution(int(low), int(np.ceil(high)))
        else:
            space[name] = FloatDistribution(low, high, log=logarithmic and low > 0)
    return space


def split(sequences: Sequence[LabelledSequence], share: float) -> tuple[list[LabelledSequence], list[LabelledSequence]]:
    """Those to search on and those held out, which are spread evenly through the list."""
    count = int(np.ceil(share * len(sequences)))
    if count >= len(sequences):
        raise InputError("holding out leaves no sequence to search on: give more sequences, or --hold-out 0")
    held = {int((index + 0.5) * len(sequences) / count) for index in range(count)}
    return [s for i, s in enumerate(sequences) if i not in held], [s for i, s in enumerate(sequences) if i in held]


class Search:
    def __init__(
        self, pool: TrackerPool, present: Settings, space: Mapping[str, BaseDistribution], layout: str
    ) -> None:
        self._pool, self._present, self._space, self._layout = pool, present, dict(space), layout

    def run(
        self, searched: Sequence[LabelledSequence], held_out: Sequence[LabelledSequence], trials: int, seed: int
    ) -> Outcome:
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))
        best = before = self._merits(self._present, searched)
        logger.info("the present settings have merit %.4f", before.mean())
        winner, done = self._present, 0
        for _ in range(DRAWS_PER_TRIAL * trials):
            trial = study.ask(self._space)
            values = {name: _rounded(value) for name, value in trial.params.items()}
            try:
                settings = self._present.changed(values)
            except InputError:
                study.tell(trial, state=optuna.trial.TrialState.PRUNED)
                continue
            merits, done = self._merits(settings, searched), done + 1
            study.tell(trial, float(merits.mean()))
            logger.info("trial %d: %.4f with %s", done, merits.mean(), " ".join(f"{k}={v}" for k, v in values.items()))
            if merits.mean() > best.mean():
                winner, best = settings, merits
            if done == trials:
                break
        if not done:
            raise InputError("every draw from these ranges gave settings that contradict each other")
        changes = {k: getattr(winner, k) for k in self._space if getattr(winner, k) != getattr(self._present, k)}
        checked = None
        if changes and held_out:
            checked = metrics.mean_interval(self._merits(winner, held_out) - self._merits(self._present, held_out))
        return Outcome(changes, metrics.mean_interval(best - before), checked)

    def _merits(self, settings: Settings, sequences: Sequence[LabelledSequence]) -> np.ndarray:
        found = dict(self._pool.map(functools.partial(_merit_of, settings, self._layout), sequences))
        return np.array([found[sequence] for sequence in sequences])


def _merit_of(settings: Settings, layout: str, tracker: Tracker, sequence: LabelledSequence) -> float:
    tracker.configure(**{name: getattr(settings, name) for name in Settings.declared()})
    return merit(score_table(run_sequence(tracker, sequence), sequence, layout))


def _rounded(value: Any) -> Any:
    return float(f"{value:.3g}") if isinstance(value, float) else value
