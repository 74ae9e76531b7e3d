"""The scores of one-pass evaluation. Boxes are (N, 4) arrays of x, y, w, h, with NaN where there is none."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

OVERLAP_THRESHOLDS = np.linspace(0, 1, 21)
DISTANCE_THRESHOLDS_PX = np.arange(51)
RELATIVE_THRESHOLDS = np.arange(51) / 100
PRECISION_INDEX = 20
"""Precision is quoted at 20 pixels, and normalised precision at 0.2 of the target's size."""
WRONG_IOU = 0.1
"""A reported box with less overlap than this is on something else."""
RESAMPLES = 10_000


class Scores(NamedTuple):
    """Of one sequence, or the mean over several."""

    success_curve: np.ndarray
    precision_curve: np.ndarray
    normalised_curve: np.ndarray
    long_term_precision: float
    """Mean overlap over the frames reported as tracking."""
    long_term_recall: float
    """Mean overlap over the frames with a target, where a frame not reported as tracking counts as 0."""
    wrong: float
    """The share of all frames that are reported as tracking with an overlap under `WRONG_IOU`."""

    @property
    def success(self) -> float:
        """The area under the success curve."""
        return float(self.success_curve.mean())

    @property
    def precision(self) -> float:
        return float(self.precision_curve[PRECISION_INDEX])

    @property
    def normalised_precision(self) -> float:
        return float(self.normalised_curve[PRECISION_INDEX])

    @property
    def long_term_f(self) -> float:
        total = self.long_term_precision + self.long_term_recall
        return 2 * self.long_term_precision * self.long_term_recall / total if total else 0.0


class Interval(NamedTuple):
    mean: float
    low: float
    high: float


def overlaps(boxes: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Intersection over union per frame; 0 where either box is missing."""
    boxes, truth = np.nan_to_num(boxes), np.nan_to_num(truth)
    ends = np.minimum(boxes[:, :2] + boxes[:, 2:], truth[:, :2] + truth[:, 2:])
    common = np.maximum(ends - np.maximum(boxes[:, :2], truth[:, :2]), 0).prod(1)
    union = boxes[:, 2:].prod(1) + truth[:, 2:].prod(1) - common
    return np.clip(common / (union + np.finfo(float).eps), 0, 1)


def centre_errors(boxes: np.ndarray, truth: np.ndarray, *, relative: bool = False) -> np.ndarray:
    """In pixels or, if `relative`, in true widths and heights; infinite where either box is missing."""
    offsets = boxes[:, :2] + boxes[:, 2:] / 2 - truth[:, :2] - truth[:, 2:] / 2
    errors = np.linalg.norm(offsets / truth[:, 2:] if relative else offsets, axis=1)
    return np.where(np.isnan(errors), np.inf, errors)


def score(
    boxes: np.ndarray, truth: np.ndarray, reported: np.ndarray | None = None, *, absent_is_miss: bool = False
) -> Scores:
    """`reported` says per frame whether the state was `tracking`; by default it always was.

    The curves judge the best guess whatever the state. They leave out frames with no target, unless `absent_is_miss`.
    """
    present = ~np.isnan(truth[:, 0])
    reported = ~np.isnan(boxes[:, 0]) if reported is None else reported
    overlap, counted = overlaps(boxes, truth), present | absent_is_miss

    def share(hits: np.ndarray) -> np.ndarray:
        return hits[counted].sum(0) / max(counted.sum(), 1)

    return Scores(
        share(overlap[:, None] > OVERLAP_THRESHOLDS),
        share(centre_errors(boxes, truth)[:, None] <= DISTANCE_THRESHOLDS_PX),
        share(centre_errors(boxes, truth, relative=True)[:, None] <= RELATIVE_THRESHOLDS),
        float(overlap[reported].sum() / max(reported.sum(), 1)),
        float(overlap[reported].sum() / max(present.sum(), 1)),
        float((reported & (overlap < WRONG_IOU)).mean()),
    )


def mean_scores(scores: Sequence[Scores]) -> Scores:
    """Every sequence weighs the same, whatever its length."""
    return Scores(*(np.mean(values, 0) for values in zip(*scores)))


def got10k_overlaps(boxes: np.ndarray, truth: np.ndarray, size: tuple[int, int] | None) -> np.ndarray:
    """The overlaps that GOT-10k pools: after the first frame, where there is a target, within an image of `size`."""
    counted = ~np.isnan(truth[:, 0]) & (np.arange(len(truth)) > 0)

    def bounded(values: np.ndarray) -> np.ndarray:
        if size is None:
            return values
        corner = np.clip(values[:, :2], 0, size)  # The protocol moves a box that sticks out at the top or the left.
        return np.hstack([corner, np.minimum(values[:, 2:], size - corner)])

    return overlaps(bounded(np.nan_to_num(boxes[counted])), bounded(truth[counted]))


def mean_interval(values: Sequence[float] | np.ndarray) -> Interval:
    """The mean of per-sequence values, with its 95% bootstrap interval. For a paired one, pass differences."""
    values = np.asarray(values, float)
    random = np.random.RandomState(0)
    means = [values[random.randint(len(values), size=(100, len(values)))].mean(1) for _ in range(RESAMPLES // 100)]
    low, high = np.percentile(means, (2.5, 97.5))
    return Interval(float(values.mean()), float(low), float(high))
