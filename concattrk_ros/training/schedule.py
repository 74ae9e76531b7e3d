"""How far through its budget a run is, and the learning rate there."""

from __future__ import annotations

import math
from dataclasses import dataclass

from concattrk_ros.training.recipe import Optimizer, Run


@dataclass
class Progress:
    step: int = 0
    seconds: float = 0.0
    """By the wall clock, over all sittings, start-up included."""
    share: float = 0.0
    """Of the schedule. It reaches 1 when the tighter of the two budgets runs out."""

    def advance(self, run: Run, seconds: float, *, warming_up: bool) -> None:
        """Count a step that ended at `seconds`.

        What is left of the schedule is spread over what is left of the budget. So loading and compiling, which come
        before a sitting's first step ends, shorten the schedule evenly instead of skipping a part of it.
        """
        gains = [1 / max(run.steps - self.step, 1)] if run.steps else []
        if run.seconds and seconds >= run.seconds:
            gains.append(1.0)
        elif run.seconds and not warming_up:
            gains.append((seconds - self.seconds) / (run.seconds - self.seconds))
        self.share = 1 - (1 - self.share) * (1 - max(gains, default=0.0))
        self.step, self.seconds = self.step + 1, seconds


def learning_rate(options: Optimizer, share: float) -> float:
    if share < options.warmup:
        return options.rate * (options.warmup_from + (1 - options.warmup_from) * share / options.warmup)
    late = (share - options.warmup) / (1 - options.warmup)
    if options.decay == "exponential":
        return options.rate * options.decay_to**late
    return options.rate * (options.decay_to + (1 - options.decay_to) * (1 + math.cos(math.pi * late)) / 2)
