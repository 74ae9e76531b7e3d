"""What the follower may steer by at each moment, and why it does not move when it does not."""

from __future__ import annotations

import math
from typing import Any, Callable, NamedTuple

import numpy as np

from concattrk_ros.following import law
from concattrk_ros.following.law import Command, FollowSettings
from concattrk_ros.following.mount import NO_MOUNT, Mount, turn
from concattrk_ros.following.odometry import Pose, PoseHistory
from concattrk_ros.following.target import Target
from concattrk_ros.tracking.result import State

UP = np.array([0.0, 0.0, 1.0])
LEVEL = Pose(0.0, np.zeros(3), np.eye(3))
"""What the body is taken to be without odometry."""
LONGEST_STEP_S = 0.1
NO_RANGE = (
    "turning only, as the target's range is unknown: depth gives it up to the tracker's max_depth, and the ground "
    "beyond that if the tracker and the follower have odom. The tracker's log says more"
)


class Hold(Exception):
    """Why nothing may move. It is empty for the ordinary reason, that no target is tracked."""


class _Heard(NamedTuple):
    value: Any
    stamp: float | None
    arrived: float


class Follower:
    """`steady_clock` times the arrival of input, and `stamp_clock` is the one that input is stamped by."""

    def __init__(self, steady_clock: Callable[[], float], stamp_clock: Callable[[], float]) -> None:
        self.settings, self.mount = FollowSettings(), Mount()
        self._remark = ""
        self._steady_clock, self._stamp_clock = steady_clock, stamp_clock
        self._heard: dict[str, _Heard] = {}
        self._ramp: law.Ramp | None = None
        self._stepped_at = steady_clock()
        self._poses, self._found_at = PoseHistory(), -math.inf
        self._height: float | None = None

    @property
    def remark(self) -> str:
        """Why the latest command is not all that following would take, once a track's first messages have had time."""
        return self._remark if self._steady_clock() - self._found_at > self.settings.max_age else ""

    def hear_state(self, state: str) -> None:
        if state != State.TRACKING:
            self._heard = {name: heard for name, heard in self._heard.items() if name == "odom"}
        elif "state" not in self._heard or self._heard["state"].value != state:
            self._found_at = self._steady_clock()
        self._heard["state"] = _Heard(state, None, self._steady_clock())

    def hear_odometry(self, pose: Pose) -> None:
        self._poses.add(pose)
        self.hear("odom", pose, pose.stamp)

    def hear(self, name: str, value: np.ndarray | Pose | Target, stamp: float) -> None:
        """The `target`, or its `bearing` or `position` in the optical frame. A repeated stamp is no news."""
        if name not in self._heard or self._heard[name].stamp != stamp:
            self._heard[name] = _Heard(value, stamp, self._steady_clock())

    def has_fresh(self, name: str) -> bool:
        return not self._staleness(name)

    def command(self, veto: str = "") -> Command | None:
        """None until there has been a target, as even zeros would cancel a take-off. A `veto` is a reason to hold."""
        now, self._remark = self._steady_clock(), ""
        seconds, self._stepped_at = min(now - self._stepped_at, LONGEST_STEP_S), now
        try:
            with np.errstate(all="ignore"):
                command = self._steer(veto, seconds)
            if not np.isfinite(command).all():
                raise Hold("its input is not finite")
        except Hold as hold:
            self._remark, self._ramp = str(hold) and f"holding still: {hold}", None
            has_had_target = self._found_at > -math.inf
            return Command() if has_had_target or self.settings.hover_before_target else None
        return Command(*(float(value) + 0.0 for value in command))  # Adding zero turns -0.0 into 0.0.

    def _steer(self, veto: str, seconds: float) -> Command:
        if veto or not self.mount.stated:
            raise Hold(veto or NO_MOUNT)
        if "state" not in self._heard or self._required("state") != State.TRACKING:
            raise Hold
        # Odometry that stops is a fault, and no reason to go on without it.
        pose = self._required("odom") if "odom" in self._heard else LEVEL
        camera, own_velocity = pose.rotation @ self.mount.rotation, self._poses.velocity(pose)[:2]
        camera_heading = pose.heading + math.radians(self.mount.camera_yaw)
        bearing = self._required("bearing")
        if not 0 < math.hypot(*bearing) < math.inf:
            raise Hold("the bearing is no direction")
        if pose is not LEVEL and (target := self._fresh("target")):
            if target.frame_id != pose.frame_id:
                raise Hold(f"the target is in the frame {target.frame_id!r} and odom in {pose.frame_id!r}")
            offset = target.position + (pose.stamp - target.stamp) * target.velocity - pose.position
            velocity, up = law.trusted(target.velocity, target.velocity_covariance), self._keep_height(pose.position[2])
        elif self.settings.gimbal:
            raise Hold("with a gimbal it needs odom and the tracker's ~/target")
        elif (position := self._fresh("position")) is not None:
            offset, velocity, up = camera @ position, np.zeros(3), 0.0
        else:
            self._remark, self._ramp = NO_RANGE, None
            return Command(yaw_rate=law.facing(camera @ bearing, 0.0, camera_heading, self.settings))
        wanted, circling = law.pursuit(offset, velocity, own_velocity, self.settings)
        self._ramp = self._ramp or law.Ramp(own_velocity, wanted, blind=pose is LEVEL)
        over_ground = self._ramp.step(wanted, camera @ bearing, camera, seconds, self.settings)
        forward, left = turn(-pose.heading * UP)[:2, :2] @ over_ground
        return Command(forward, left, up, law.facing(offset, circling, camera_heading, self.settings))

    def _keep_height(self, height: float) -> float:
        self._height = law.leashed(height if self._height is None else self._height, height)
        return law.climb(self._height - height, self.settings)

    def _fresh(self, name: str) -> Any:
        return self._heard[name].value if self.has_fresh(name) else None

    def _required(self, name: str) -> Any:
        if why := self._staleness(name):
            raise Hold(why)
        return self._heard[name].value

    def _staleness(self, name: str) -> str:
        heard = self._heard.get(name)
        if heard is None or self._steady_clock() - heard.arrived > self.settings.timeout:
            return f"no {name} is coming"
        if heard.stamp is not None and not abs(self._stamp_clock() - heard.stamp) <= self.settings.max_age:
            return f"the {name}'s stamps are more than max_age from this node's clock"
        return ""
