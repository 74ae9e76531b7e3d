"""A short run of each scenario. `tools/fly_simulator.py` flies the long ones."""

import pytest

from support.closed_loop import FAULTS, SCENARIOS, Loop


@pytest.mark.parametrize(("seed", "name"), [(0, "walker"), (1, "upside down"), (2, "nadir"), (3, "cyclist")])
def test_the_target_is_followed(tracker, seed, name):
    loop = Loop(tracker, SCENARIOS[name], seed)
    loop.fly(20)
    shares = loop.log.shares()
    assert shares["in view"] == shares["height"] == 1
    assert min(shares["position ellipse"], shares["velocity ellipse"]) > 0.9
    if name != "cyclist":
        assert shares["stand-off"] > 0.95
        assert shares["target"] > 0.75  # Setting off and turning are more of a short run than of a long one.


@pytest.mark.parametrize("fault", FAULTS)
def test_nothing_moves_on_stale_input(tracker, fault):
    loop = Loop(tracker, SCENARIOS["walker"], 4)
    assert any(loop.fly(3)[-1])
    assert loop.seconds_to_stop(fault) <= 0.3


@pytest.mark.parametrize("seed", range(3))
def test_a_moments_doubt_does_not_set_off_stopping_and_going(tracker, seed):
    loop = Loop(tracker, SCENARIOS["nadir"], seed)
    for loop.world.hidden, seconds in ((False, 5), (True, 0.25), (False, 3)):
        loop.fly(seconds)
    assert all(map(any, loop.fly(2)))
