"""What the launch files decide, as far as that needs no `launch`."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

from concattrk_ros.errors import InputError
from concattrk_ros.ros import realsense_ros, recorder
from concattrk_ros.ros.launch_arguments import FOLLOWERS, TRACKERS, common_arguments, parsed, refuse_unknown, stated
from concattrk_ros.ros.settings import VehicleTopics
from concattrk_ros.sources.camera_settings import CameraSettings
from support.scenes import ROOT

OPTIONS = [*common_arguments(), CameraSettings.named("recording"), VehicleTopics.named("cmd_vel")]


def given(**texts):
    return parsed({**{option.name: str(option.default) for option in OPTIONS}, **texts}, OPTIONS)


@pytest.mark.parametrize(
    ("texts", "namespace"),
    [
        ({}, "/"),
        ({"namespace": "drone1/"}, "/drone1"),
        ({"namespace": "drone1", "ros_namespace": "/fleet"}, "/fleet/drone1"),
        ({"recording": "flight.bag"}, "/replay"),
        ({"recording": "flight.bag", "namespace": "/"}, "/"),
    ],
)
def test_the_namespace_is_always_stated(texts, namespace):
    assert given(**texts)["namespace"] == namespace


@pytest.mark.parametrize(
    ("name", "text"), [("view", "yes"), ("backend", "tpu"), ("namespace", "my-drone"), ("params_file", "none.yaml")]
)
def test_a_bad_value_is_named(name, text):
    with pytest.raises(InputError, match=f"^{name} .*{text}"):
        given(**{name: text})


def test_the_mount_goes_to_both_nodes_and_nothing_is_assumed():
    assert stated(given(), TRACKERS) == stated(given(), FOLLOWERS) == {}
    level = given(camera_pitch="0", distance="10")
    assert stated(level, TRACKERS) == {"camera_pitch": 0}
    assert stated(level, FOLLOWERS) == {"camera_pitch": 0, "distance": 10}
    assert not given()["follow"]


def test_a_recording_steers_nothing_outside_its_namespace():
    with pytest.raises(InputError, match="steers no vehicle"):
        given(recording="flight.bag", cmd_vel="/mavros/setpoint_velocity/cmd_vel")


def test_a_misspelt_name_is_refused():
    refuse_unknown(["record:=flights", "sigterm_timeout:=9"], OPTIONS)
    with pytest.raises(InputError, match="no launch argument 'recrod'"):
        refuse_unknown(["recrod:=flights"], OPTIONS)


@pytest.mark.parametrize("release", ["4.51", "4.55"])
def test_images_arrive_from_each_release_of_the_driver(release):
    from support.ros import Rig, wait_for

    remappings = [("__ns", given()["namespace"]), ("__node", realsense_ros.NODE), *realsense_ros.REMAPPINGS]
    with Rig("/") as rig:
        rules = [part for rule in remappings for part in ("-r", ":=".join(rule))]
        rig.spawn([sys.executable, ROOT / "test/support/realsense_ros.py", release, "--ros-args", *rules])
        rig.run("node", "--ros-args", "-r", f"image:={realsense_ros.TOPICS['image']}", model="concattrk-lite")
        assert wait_for(lambda: rig.heard["box"])


def test_the_driver_streams_only_colour_and_depth_and_colour_never_waits():
    parameters = realsense_ros.driver_parameters(CameraSettings())
    assert [name for name, value in parameters.items() if value is True] == ["enable_depth"]
    assert {"enable_infra", "align_depth.enable", "enable_sync"} < set(parameters)


@pytest.mark.parametrize(("distribution", "preset"), [("foxy", False), ("humble", True), ("jazzy", False)])
def test_the_recorder_keeps_a_journal_where_it_has_none(distribution, preset, tmp_path):
    command = recorder.recorder_command(Path("bag"), "/drone1", {"image": "/camera/rgb"}, distribution, tmp_path)
    assert ("resilient" in command) == preset
    assert {"/camera/rgb", "/drone1/odom", "/drone1/concattrk/selected", "/diagnostics"} < set(command)


def test_foxys_recorder_gets_no_sigint_handler_from_python_and_its_arguments_stay_text():
    script = "import signal, sys; print(int(signal.getsignal(signal.SIGINT)), sys.argv[1])"
    output = subprocess.check_output([*recorder.WITHOUT_PYTHONS_SIGINT, sys.executable, "-c", script, "$(id) ;"])
    assert output.decode() == f"{int(signal.SIG_IGN)} $(id) ;\n"


def test_a_date_that_repeats_gets_a_bag_of_its_own(tmp_path, monkeypatch):
    monkeypatch.setattr(recorder.time, "strftime", lambda _: "flight-19700101-000030")
    for _ in range(3):
        recorder.new_bag(tmp_path / "flights").mkdir()
    assert len(list(tmp_path.glob("flights/flight-*"))) == 3
