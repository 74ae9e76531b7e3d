"""The target's position and velocity in the odometry's frame."""

from __future__ import annotations

import math
from collections import deque
from typing import Callable, NamedTuple

import numpy as np

from concattrk_ros.errors import InputError
from concattrk_ros.following.ground import GroundSettings, Sighting, fix
from concattrk_ros.following.kalman import TargetFilter
from concattrk_ros.following.mount import NO_MOUNT, Mount
from concattrk_ros.following.odometry import MAX_GAP_S, Pose, PoseHistory
from concattrk_ros.following.outline import Outline

DEPTH_PATIENCE_S = 0.12
"""For this long after depth gave a range, the next one is awaited rather than the ground used."""


class Target(NamedTuple):
    """By the ground it is the target's foot, and by depth the middle of what the camera sees of it."""

    stamp: float
    position: np.ndarray
    velocity: np.ndarray
    position_covariance: np.ndarray
    velocity_covariance: np.ndarray
    frame_id: str = ""


class TargetEstimator:
    """Each sighting is placed by the pose at its own stamp, when the later of the two is here. Nothing waits.

    `on_target` is also given what the target was placed by. `on_withheld` is told why a sighting gave no target.
    """

    def __init__(self, on_target: Callable[[Target, Sighting, Pose], None], on_withheld: Callable[[str], None]) -> None:
        self.mount, self.settings = Mount(), GroundSettings()
        self._on_target, self._on_withheld = on_target, on_withheld
        self._poses, self._filter = PoseHistory(), TargetFilter()
        self._awaiting_pose: deque[Sighting] = deque()
        self._outline = Outline()
        self._ranged_at = -math.inf

    def add_pose(self, pose: Pose) -> None:
        self._poses.add(pose)
        self._catch_up()

    def see(self, sighting: Sighting) -> None:
        """Call it with each box, and again if depth gives its range. Without odometry it does nothing."""
        if self._poses.newest is None:
            return
        if sighting.range_m is not None:
            self._ranged_at = sighting.stamp
        elif 0 <= sighting.stamp - self._ranged_at <= DEPTH_PATIENCE_S:
            return
        self._awaiting_pose.append(sighting)
        self._catch_up()

    def lose(self) -> None:
        """No target goes out for the sightings so far."""
        self._awaiting_pose.clear()

    def _catch_up(self) -> None:
        waiting, newest = self._awaiting_pose, self._poses.newest
        assert newest is not None
        while waiting:
            due = waiting[0].stamp + self._filter.clock_offset <= newest.stamp
            if not due and 0 <= waiting[-1].stamp - waiting[0].stamp < MAX_GAP_S:
                return
            try:
                self._place(waiting.popleft(), newest)
            except InputError as error:
                self._on_withheld(str(error))

    def _place(self, sighting: Sighting, newest: Pose) -> None:
        if not self.mount.stated:
            raise InputError(NO_MOUNT)
        if not np.isfinite(sighting.rays).all():
            raise InputError("the box reaches beyond the camera's calibration")
        pose = self._poses.at(sighting.stamp + self._filter.clock_offset)
        if pose is None:
            gap = newest.stamp - sighting.stamp
            raise InputError(f"no odometry at the image's stamp: the newest is stamped {gap:+.2f} s from it")
        rotation = pose.rotation @ self.mount.rotation
        steady, sweep = self._outline.steadied(sighting)
        measured = fix(steady._replace(rays=steady.rays @ rotation.T), rotation @ sweep, pose.position, self.settings)
        track = sighting.track_id, pose.frame_id, self.mount, self.settings
        if self._filter.update(track, sighting.stamp, measured, self.settings.clock_error):
            position, velocity, position_covariance, velocity_covariance = self._filter.estimate()
            # A wrong scale shows only in the target's speed relative to the camera.
            scaled = measured.scale_error * (velocity - self._poses.velocity(pose))
            covariances = position_covariance + measured.bias, velocity_covariance + np.outer(scaled, scaled)
            self._on_target(Target(sighting.stamp, position, velocity, *covariances, pose.frame_id), sighting, pose)
