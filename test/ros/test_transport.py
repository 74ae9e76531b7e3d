from pathlib import Path

import pytest

from concattrk_ros.ros import transport
from concattrk_ros.ros.transport import (
    CONFINING,
    DISCOVERY_RANGE,
    LOCALHOST_ONLY,
    PROFILE_VARIABLES,
    discovery_range,
    fast_transport,
    replay_environment,
)


def uses_the_network(variables):
    (profile,) = {variables[name] for name in PROFILE_VARIABLES if variables.get(name)}
    return "UDPv4" in Path(profile).read_text()


def test_a_ground_station_stays_reachable():
    assert uses_the_network(fast_transport({}))


@pytest.mark.parametrize(
    ("distribution", "honoured"),
    [("foxy", [LOCALHOST_ONLY]), ("humble", [LOCALHOST_ONLY]), ("jazzy", [*CONFINING]), ("kilted", [DISCOVERY_RANGE])],
)
def test_a_limit_to_this_machine_counts_where_ros_honours_it(distribution, honoured, monkeypatch):
    monkeypatch.setattr(transport, "_kilted_or_later", lambda: distribution == "kilted")
    for name, value in CONFINING.items():
        assert uses_the_network(fast_transport({"ROS_DISTRO": distribution, name: value})) == (name not in honoured)
    assert (
        discovery_range({"ROS_DISTRO": distribution, **replay_environment({"ROS_DISTRO": distribution})}) == "LOCALHOST"
    )


def test_the_users_own_profile_stays():
    assert not set(PROFILE_VARIABLES) & set(fast_transport({PROFILE_VARIABLES[0]: "mine.xml"}))


def test_a_replay_is_confined_whatever_was_set():
    given = {"ROS_DISTRO": "humble", "ROS_STATIC_PEERS": "drone", PROFILE_VARIABLES[0]: "mine.xml"}
    variables = {**given, **replay_environment(given)}
    assert not uses_the_network(variables)
    assert (variables["ROS_LOCALHOST_ONLY"], variables["ROS_STATIC_PEERS"]) == ("1", "")


def test_a_replay_leaves_no_empty_discovery_server_which_foxy_takes_for_a_bad_one(monkeypatch):
    assert "ROS_DISCOVERY_SERVER" not in replay_environment({})
    monkeypatch.setattr(transport.os, "environ", {"ROS_DISCOVERY_SERVER": "127.0.0.1:11811"})
    transport.isolate_replay()
    assert "ROS_DISCOVERY_SERVER" not in transport.os.environ


def test_only_foxys_controller_is_kept_out_of_shared_memory():
    (profile,) = transport.controller_transport({"ROS_DISTRO": "foxy"}).values()
    assert "metatrafficUnicastLocatorList" in Path(profile).read_text()
    assert not transport.controller_transport({"ROS_DISTRO": "humble"})
    assert not transport.controller_transport({"ROS_DISTRO": "foxy", PROFILE_VARIABLES[0]: "mine.xml"})
