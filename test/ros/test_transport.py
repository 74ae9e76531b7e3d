from pathlib import Path

import pytest

from concattrk_ros.ros.transport import PROFILE_VARIABLES, fast_transport, replay_environment


def uses_the_network(variables):
    (profile,) = {variables[name] for name in PROFILE_VARIABLES if variables.get(name)}
    return "UDPv4" in Path(profile).read_text()


def test_a_ground_station_stays_reachable():
    assert uses_the_network(fast_transport({}))


@pytest.mark.parametrize("limit", [{"ROS_LOCALHOST_ONLY": "1"}, {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}])
def test_a_limit_to_this_machine_is_not_undone(limit):
    assert not uses_the_network(fast_transport(limit))


def test_the_users_own_profile_stays():
    assert not set(PROFILE_VARIABLES) & set(fast_transport({PROFILE_VARIABLES[0]: "mine.xml"}))


def test_a_replay_is_confined_whatever_was_set():
    given = {"ROS_DISTRO": "humble", "ROS_STATIC_PEERS": "drone", PROFILE_VARIABLES[0]: "mine.xml"}
    variables = {**given, **replay_environment(given)}
    assert not uses_the_network(variables)
    assert (variables["ROS_LOCALHOST_ONLY"], variables["ROS_STATIC_PEERS"]) == ("1", "")
