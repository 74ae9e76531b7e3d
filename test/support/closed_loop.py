"""The real tracker, estimator and follower, flown in the simulator on its clock."""

from typing import NamedTuple

import numpy as np

from concattrk_ros.following.follower import Follower
from concattrk_ros.following.ground import sighting_of
from concattrk_ros.following.law import FollowSettings
from concattrk_ros.following.mount import Mount
from concattrk_ros.following.target import TargetEstimator
from concattrk_ros.tracking.camera import Lens
from support.simulator import DISTORTION, FPS, HEIGHT_M, MATRIX, SIZE, World

FAULTS = "hidden", "tracker_alive", "odometry_alive"
ELLIPSE_95 = 5.991
"""The squared Mahalanobis distance that holds 95% in two dimensions."""


class Scenario(NamedTuple):
    mount: Mount
    settings: FollowSettings
    speed: float = 1.4
    leg_s: float = 10.0

    def world(self, seed):
        return World(seed, self.mount, self.settings.distance, self.speed, self.leg_s)


SCENARIOS = {
    "walker": Scenario(Mount(35), FollowSettings(distance=10)),
    "upside down": Scenario(Mount(35, 180), FollowSettings(distance=10)),
    "nadir": Scenario(Mount(90), FollowSettings(distance=0)),
    "cyclist": Scenario(Mount(35), FollowSettings(distance=10, max_speed=8), 5.0),
    "restless": Scenario(Mount(35), FollowSettings(distance=10), leg_s=5.0),
}


class Log:
    """The truth at each frame, and the targets that were published, by the frame's number."""

    def __init__(self, stand_off):
        self.stand_off, self.targets = stand_off, {}
        self.drone, self.traveller, self.velocity, self.shown = [], [], [], []

    def add(self, world, picture):
        self.drone.append(world.vehicle.position)
        self.traveller.append(world.traveller.position)
        self.velocity.append(world.traveller.velocity)
        self.shown.append(picture.shown)

    def shares(self):
        """Of all frames, so one with no target counts against the target's measures."""
        offsets = np.array(self.traveller) - self.drone
        hits = np.zeros(4)
        for frame, target in self.targets.items():
            miss, slip = (target.position - self.traveller[frame])[:2], (target.velocity - self.velocity[frame])[:2]
            hits += (
                np.linalg.norm(miss) <= 0.1 * np.linalg.norm(offsets[frame]) and np.linalg.norm(slip) <= 0.5,
                miss @ np.linalg.solve(target.position_covariance[:2, :2], miss) <= ELLIPSE_95,
                slip @ np.linalg.solve(target.velocity_covariance[:2, :2], slip) <= ELLIPSE_95,
                1,
            )
        return {
            "in view": np.mean(np.array(self.shown) >= 0.5),
            "whole": np.mean(np.array(self.shown) > 0.999),
            "stand-off": np.mean(np.abs(np.hypot(*offsets[:, :2].T) - self.stand_off) <= 2),
            "height": np.mean(np.abs(np.array(self.drone)[:, 2] - HEIGHT_M) <= 0.5),
            **dict(zip(("target", "position ellipse", "velocity ellipse", "published"), hits / len(offsets))),
        }


class Loop:
    """What a frame shows reaches the follower one frame later."""

    def __init__(self, tracker, scenario, seed):
        self.tracker, self.world, self.log = tracker, scenario.world(seed), Log(scenario.settings.distance)
        self.tracker_alive = self.odometry_alive = True
        self.follower = Follower(lambda: self.world.now, lambda: self.world.now)
        self._estimator = TargetEstimator(self._on_target, lambda _: None)
        self.follower.settings = scenario.settings
        self.follower.mount = self._estimator.mount = scenario.mount
        self._lens = Lens(SIZE, MATRIX.ravel(), "plumb_bob", DISTORTION)
        self._result = None

    def fly(self, seconds):
        """Returns each frame's command."""
        return [self._frame() for _ in range(round(seconds * FPS))]

    def seconds_to_stop(self, fault):
        """From one of `FAULTS` until the commands are zero for good."""
        owner = self.world if fault == "hidden" else self
        setattr(owner, fault, not getattr(owner, fault))
        moving = [frame for frame, command in enumerate(self.fly(1.5), 1) if any(command)]
        return (max(moving, default=0) + 1) / FPS

    def _frame(self):
        stamp, picture = self.world.now, self.world.picture()
        self.log.add(self.world, picture)
        if self._result is None:
            self._result = self.tracker.start(picture.rgb, picture.box, stamp)
        else:
            self._result = self.tracker.update(picture.rgb, stamp)
        pose = self.world.step()
        if self.odometry_alive:
            self.follower.hear_odometry(pose)
            if self.tracker_alive:
                self._estimator.add_pose(pose)
        if self.tracker_alive:
            self._report(stamp)
        command = self.follower.command()
        if command:
            self.world.vehicle.send(command, self.world.now)
        return command

    def _report(self, stamp):
        self.follower.hear_state(self._result.state)
        if self._result.state == "tracking":
            sighting = sighting_of(self._result.box, SIZE, self._lens, stamp, 1)
            self.follower.hear("bearing", sighting.rays[0], stamp)
            self._estimator.see(sighting)
        else:
            self._estimator.lose()

    def _on_target(self, target, *_):
        self.log.targets[round(target.stamp * FPS)] = target
        self.follower.hear("target", target, target.stamp)
