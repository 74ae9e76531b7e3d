"""The follower node: in closed loop with the real tracker, and on scripted input."""

import signal
import sys
import time

import pytest

from support.ros import header, wait_for  # isort: skip

from geometry_msgs.msg import TwistStamped, Vector3Stamped
from std_msgs.msg import String

from support.closed_loop import SCENARIOS
from support.live_loop import LiveLoop

MAVROS = """
import rclpy
from geometry_msgs.msg import TwistStamped
from rclpy.qos import qos_profile_sensor_data

rclpy.init()
node = rclpy.create_node("setpoint_velocity")
frame = node.declare_parameter("mav_frame", "LOCAL_NED").value
show = lambda command: print("moves" if command.twist.angular.z else "still")
node.create_subscription(TwistStamped, "~/cmd_vel", show, qos_profile_sensor_data)
rclpy.spin(node)
"""
"""Its velocity plugin's node, parameter and subscription, as of 2.4 to 2.12."""


def test_it_follows_a_walker_and_stops_when_the_target_the_odometry_or_the_tracker_is_gone(rig):
    loop = LiveLoop(rig, SCENARIOS["walker"], 0)
    tracker, follower = loop.start_nodes()
    assert not rig.heard["cmd_vel"]
    loop.fly(6)
    shares = loop.log.shares()
    assert shares["in view"] == shares["stand-off"] == shares["height"] == 1
    assert shares["position ellipse"] > 0.8

    def assert_stops():
        assert any(loop.command())
        loop.fly(0.3)
        wait_for(lambda: not any(loop.command()), timeout=0.15)  # A busy machine's slack.
        assert not any(map(any, loop.fly(0.2)))

    loop.world.traveller.stop()
    for owner, name, value in ((loop.world, "hidden", True), (loop, "odometry_alive", False)):
        setattr(owner, name, value)
        assert_stops()
        setattr(owner, name, not value)
        wait_for(lambda: all(map(any, loop.fly(0.5))), timeout=10)
    tracker.popen.kill()
    assert_stops()
    seen = len(rig.heard["cmd_vel"])
    wait_for(lambda: len(rig.heard["cmd_vel"]) > seen + 5)  # Offboard mode needs the stream to go on.
    assert follower.end() == 0


def send(rig, stamp=None):
    """A target far to the right."""
    bearing = Vector3Stamped(header=header(stamp or time.time()))
    bearing.vector.x, bearing.vector.z = 0.6, 0.8
    rig.publisher(String, "concattrk/state").publish(String(data="tracking"))
    rig.publisher(Vector3Stamped, "concattrk/bearing").publish(bearing)
    time.sleep(0.03)


def turns(rig):
    return [command.twist.angular.z for command in rig.heard["cmd_vel"]]


@pytest.mark.parametrize(
    ("parameters", "stamp", "why"), [({}, None, "camera_pitch"), ({"camera_pitch": 0}, 1e3, "max_age")]
)
def test_it_stays_still_and_says_why(rig, parameters, stamp, why):
    rig.listen(TwistStamped, "cmd_vel")
    follower = rig.run("follower", **parameters)
    wait_for(lambda: send(rig, stamp and stamp + time.time() % 1) or (why in follower.log and len(turns(rig)) > 5))
    assert not any(turns(rig))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT])
def test_its_last_command_is_zero(rig, number):
    rig.listen(TwistStamped, "cmd_vel")
    follower = rig.run("follower", camera_pitch=0, timeout=5.0, max_age=5.0)
    wait_for(lambda: send(rig) or turns(rig)[-1:] == [-0.8])
    assert follower.end(number) == 0
    wait_for(lambda: turns(rig)[-1] == 0)


def test_it_moves_only_while_mavros_is_in_the_body_frame_and_a_restart_gets_no_motion(rig):
    def mavros(*arguments):
        return rig.spawn(
            [sys.executable, "-c", MAVROS, "--ros-args", "-r", f"__ns:={rig.namespace}/mavros", *arguments]
        )

    follower = rig.run("follower", "--ros-args", "-r", "cmd_vel:=mavros/setpoint_velocity/cmd_vel", camera_pitch=0)
    set_up = mavros("-p", "mav_frame:=BODY_NED")
    wait_for(lambda: send(rig) or "moves" in set_up.log)
    set_up.end(signal.SIGKILL)
    restarted = mavros()
    wait_for(lambda: send(rig) or (restarted.log.count("still") > 20 and "mav_frame BODY_NED" in follower.log))
    assert "moves" not in restarted.log


def test_a_follower_that_froze_and_was_killed_hears_the_tracker_as_soon_as_it_is_restarted(rig):
    loop = LiveLoop(rig, SCENARIOS["walker"], 0)
    loop.world.traveller.stop()
    _, frozen = loop.start_nodes()
    loop.fly(1)
    frozen.popen.send_signal(signal.SIGSTOP)
    time.sleep(4)  # Fast DDS gives up on its shared memory.
    frozen.end(signal.SIGKILL)
    rig.heard["cmd_vel"].clear()
    rig.run("follower", camera_pitch=35, distance=10)
    wait_for(lambda: any(loop.fly(0.1)[-1] or ()), timeout=10)
