import math
import random

import pytest

from concattrk_ros.control import Command, FollowSettings, follow

SETTINGS = FollowSettings(max_descent=0.3)


def test_signs_are_those_of_rep_103():
    forward, up, yaw_rate = follow((0.1, -0.1, 1), (0.4, -0.4, 4), SETTINGS)
    assert forward > 0  # Too far.
    assert up > 0  # Above.
    assert yaw_rate < 0  # To the right.
    assert all(map(float.__lt__, follow((0.1, 0.1, 1), (0.1, 0.1, 1), SETTINGS), Command()))


def test_without_a_position_it_only_turns_and_by_default_it_never_descends():
    assert follow((-0.1, 0.5, 1), None, FollowSettings()) == (0, 0, pytest.approx(2 * math.atan(0.1)))


def test_any_input_stays_within_the_limits():
    rng = random.Random(0)
    for _ in range(1000):
        values = [rng.choice([rng.uniform(-9, 9), rng.uniform(0, 1), 0, 1e300, math.inf, math.nan]) for _ in range(6)]
        forward, up, yaw_rate = follow(values[:3], values[3:], SETTINGS)
        assert abs(forward) <= SETTINGS.max_speed
        assert -SETTINGS.max_descent <= up <= SETTINGS.max_climb
        assert abs(yaw_rate) <= SETTINGS.max_yaw_rate
