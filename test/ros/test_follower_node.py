"""The follower in closed loop with the real tracker, on a camera that its commands turn."""

import math
import signal
import time

import numpy as np

from support.ros import header, wait_for  # isort: skip

from geometry_msgs.msg import TwistStamped, Vector3Stamped
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import String

from concattrk_ros import Box
from concattrk_ros.ros.images import image_message
from concattrk_ros.sources.synthetic import Car, Landscape

FOCAL_PX, RANGE_M, FPS = 400.0, 3.0, 20
SIZE = (480, 360)


class Simulator:
    """The landscape is a wall `RANGE_M` ahead: turning pans the camera across it, and climbing tilts it up."""

    def __init__(self, rig):
        self.rig, self.land, self.seconds = rig, Landscape(), 0.0
        self.aim = np.array([600.0, 260.0])
        self.info = CameraInfo(width=480, height=360, k=[FOCAL_PX, 0.0, 240.0, 0.0, FOCAL_PX, 180.0, 0.0, 0.0, 1.0])

    @property
    def car(self):
        return Car(680 + 45 * self.seconds, 220 + 25 * math.sin(self.seconds))

    def command(self):
        twist = self.rig.heard["cmd_vel"][-1].twist
        return twist.linear.x, twist.linear.z, twist.angular.z

    def fly(self, seconds, visible=True):
        """Return the target's distance from the picture's centre in each frame."""
        errors = []
        for _ in range(round(seconds * FPS)):
            picture = self.land.view(Box.around(*self.aim.round(), *SIZE), [self.car] if visible else [])
            picture[0, 0] = len(errors) % 256  # A real camera never repeats itself.
            self.rig.publisher(CameraInfo, "camera_info").publish(self.info)
            self.rig.publisher(Image, "image").publish(image_message(picture, "rgb8", header(time.time())))
            time.sleep(1 / FPS)
            _, up, yaw_rate = self.command()
            self.aim -= np.array([yaw_rate, up / RANGE_M]) * FOCAL_PX / FPS
            self.seconds += 1 / FPS
            errors.append(math.dist(self.aim, self.car[:2]))
        return errors


def start_follower(rig, **parameters):
    rig.listen(TwistStamped, "cmd_vel")
    follower = rig.run("follower", **parameters)
    wait_for(lambda: rig.heard["cmd_vel"])
    return follower


def test_it_keeps_the_target_centred_and_stops_when_it_is_hidden_or_the_tracker_dies(rig):
    follower = start_follower(rig, max_descent=0.5)
    tracker, simulator = rig.start_tracker(initial_box=[288, 125, 64, 30]), Simulator(rig)
    wait_for(lambda: rig.node.count_subscribers(f"{rig.namespace}/concattrk/bearing") == 2)
    time.sleep(3)  # The tracker and the follower may be that slow to discover each other.
    errors = simulator.fly(4)
    assert errors[0] > 80
    assert max(errors[-30:]) < 45  # Unfollowed, it would have left the picture.

    simulator.fly(0.4, visible=False)
    assert simulator.command() == (0, 0, 0)
    simulator.fly(1.5)
    assert simulator.command() != (0, 0, 0)

    tracker.end(signal.SIGKILL)
    time.sleep(0.6)
    seen = len(rig.heard["cmd_vel"])
    assert simulator.command() == (0, 0, 0)
    wait_for(lambda: len(rig.heard["cmd_vel"]) > seen + 5)  # Offboard mode needs the stream to go on.
    assert follower.end() == 0


def test_old_stamps_steer_nothing_and_its_last_command_is_zero(rig):
    follower = start_follower(rig, timeout=5.0, max_age=5.0)

    def send(stamp):
        bearing = Vector3Stamped(header=header(stamp))
        bearing.vector.x, bearing.vector.z = 0.6, 0.8
        rig.publisher(String, "concattrk/state").publish(String(data="tracking"))
        rig.publisher(Vector3Stamped, "concattrk/bearing").publish(bearing)

    wait_for(lambda: rig.node.count_subscribers(f"{rig.namespace}/concattrk/bearing") == 2)
    send(1000.0)
    wait_for(lambda: "holding still" in follower.log)
    assert not any(command.twist.angular.z for command in rig.heard["cmd_vel"])
    send(time.time())
    wait_for(lambda: rig.heard["cmd_vel"][-1].twist.angular.z == -0.8)
    assert follower.end() == 0
    wait_for(lambda: rig.heard["cmd_vel"][-1].twist.angular.z == 0)


def test_a_follower_that_froze_and_was_killed_hears_the_tracker_as_soon_as_it_is_restarted(rig):
    simulator, frozen = Simulator(rig), start_follower(rig)
    rig.start_tracker(initial_box=f"'{Box.around(320, 140, 64, 30)}'", frozen_timeout=60)
    simulator.fly(1)
    frozen.popen.send_signal(signal.SIGSTOP)
    time.sleep(4)  # Fast DDS gives up on its shared memory.
    frozen.end(signal.SIGKILL)
    rig.heard["cmd_vel"].clear()
    rig.run("follower")
    wait_for(lambda: rig.heard["cmd_vel"])
    simulator.aim -= (20, 0)
    wait_for(lambda: simulator.fly(0.1) and any(simulator.command()), timeout=4)
