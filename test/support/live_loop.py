"""The simulator in real time, around the real nodes, over DDS."""

import time

import cv2
import numpy as np

from support.ros import header, wait_for  # isort: skip

from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from sensor_msgs.msg import CameraInfo, Image

from concattrk_ros.following.law import Command
from concattrk_ros.ros.boxes import set_xyz, xyz
from concattrk_ros.ros.images import image_message
from concattrk_ros.ros.odometry import ODOMETRY_QOS, target_of
from support.closed_loop import Log
from support.simulator import DISTORTION, FPS, MATRIX, SIZE


def odometry_message(pose):
    message, turn = Odometry(header=header(pose.stamp)), cv2.Rodrigues(pose.rotation)[0].ravel()
    message.header.frame_id, angle = pose.frame_id, np.linalg.norm(turn)
    set_xyz(message.pose.pose.position, pose.position)
    set_xyz(message.pose.pose.orientation, turn / 2 * np.sinc(angle / 2 / np.pi))
    message.pose.pose.orientation.w = float(np.cos(angle / 2))
    return message


class LiveLoop:
    def __init__(self, rig, scenario, seed):
        self.rig, self.scenario = rig, scenario
        self.world, self.log = scenario.world(seed), Log(scenario.settings.distance)
        self.odometry_alive, self._frames = True, {}
        rig.listen(TwistStamped, "cmd_vel")
        rig.listen(Odometry, "concattrk/target")

    def start_nodes(self):
        """Returns the tracker's process and the follower's."""
        mount = {name: getattr(self.scenario.mount, name) for name in self.scenario.mount.declared()}
        settings = self.scenario.settings
        follower = self.rig.run("follower", distance=settings.distance, max_speed=settings.max_speed, **mount)
        tracker = self.rig.start_tracker(initial_box=f"'{self.world.picture().box}'", **mount)
        self.connect()
        return tracker, follower

    def connect(self):
        wait_for(lambda: self.rig.node.count_subscribers(f"{self.rig.namespace.rstrip('/')}/odom") >= 2)
        self._odometry = self.rig.publisher(Odometry, "odom", ODOMETRY_QOS)
        self._info, self._image = self.rig.publisher(CameraInfo, "camera_info"), self.rig.publisher(Image, "image")
        time.sleep(1.5)  # The tracker and the follower may be that slow to discover each other.

    def command(self):
        twist = self.rig.heard["cmd_vel"][-1].twist if self.rig.heard["cmd_vel"] else None
        return twist and Command(*xyz(twist.linear), twist.angular.z)

    def fly(self, seconds):
        """Returns the command that stood at the end of each frame."""
        world, commands = self.world, []
        epoch = time.time() - world.now
        info = CameraInfo(width=SIZE[0], height=SIZE[1], k=MATRIX.ravel(), d=DISTORTION.tolist())
        for _ in range(round(seconds * FPS)):
            picture, info.header = world.picture(), header(epoch + world.now)
            self._frames[info.header.stamp.sec, info.header.stamp.nanosec] = len(self.log.drone)
            self.log.add(world, picture)
            self._info.publish(info)
            self._image.publish(image_message(picture.rgb, "rgb8", info.header))
            pose = world.step()
            if self.odometry_alive:
                self._odometry.publish(odometry_message(pose._replace(stamp=epoch + pose.stamp)))
            time.sleep(max(0, epoch + world.now - time.time()))
            commands.append(self.command())
            if commands[-1]:
                world.vehicle.send(commands[-1], world.now)
        for target in list(self.rig.heard["target"]):
            self.log.targets[self._frames[target.header.stamp.sec, target.header.stamp.nanosec]] = target_of(target)
        return commands
