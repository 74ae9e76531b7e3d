import numpy as np
import pytest

from concattrk_ros import Box
from concattrk_ros.evaluation import metrics

TRUTH = np.array([[0, 0, 100, 50]] * 3 + [[np.nan] * 4])
BOXES = np.array([[0, 0, 100, 50], [25, 0, 100, 50], [0, 12, 100, 50], [0, 0, 10, 10]], float)


def test_a_worked_case():
    scores = metrics.score(BOXES, TRUTH, np.array([True, True, False, True]))
    assert scores.precision == pytest.approx(2 / 3)  # 0, 25 and 12 pixels off.
    assert scores.normalised_precision == pytest.approx(1 / 3)  # 0, 0.25 and 0.24 sizes off.
    assert scores.long_term_precision == pytest.approx((1 + 0.6 + 0) / 3)
    assert scores.long_term_recall == pytest.approx((1 + 0.6 + 0) / 3)
    assert scores.wrong == 0.25


def test_staying_silent_without_a_target_raises_long_term_precision():
    scores = metrics.score(BOXES, TRUTH, np.array([True, True, False, False]))
    assert (scores.long_term_precision, scores.wrong) == (pytest.approx(0.8), 0)


def test_absent_frames_can_count_as_misses():
    assert metrics.score(BOXES, TRUTH, absent_is_miss=True).success == pytest.approx(
        0.75 * metrics.score(BOXES, TRUTH).success
    )


def test_overlaps_are_those_of_the_box_type():
    one, two = np.random.RandomState(0).uniform(1, 50, (2, 200, 4))
    np.testing.assert_allclose(metrics.overlaps(one, two), [Box(*a).iou(Box(*b)) for a, b in zip(one, two)])


def test_the_interval_is_near_the_normal_one():
    values = np.random.RandomState(0).normal(0.5, 0.1, 400)
    mean, low, high = metrics.mean_interval(values)
    half = 1.96 * values.std() / 20
    assert (mean, low, high) == pytest.approx((values.mean(), mean - half, mean + half), abs=5e-4)
