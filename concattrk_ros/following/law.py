"""The follower's control law: proportional, with the target's velocity fed forward, and limited."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from concattrk_ros.options import Options, option

GAIN = (0.0, 20.0)
SPEED = (0.0, 20.0)
OVERHEAD = math.radians(10), math.radians(25)
"""Between these angles from straight down, turning and leading fade in: a target underneath has no direction."""
SIDEWAYS = 0.6
"""The share of the target's crossing speed that is flown. Turning does the rest, so the drone ends up behind it."""
BRAKING = 0.7
"""A gap closes no faster than this deceleration, in m/s², can stop."""
LEAD_S = 0.3
"""The stand-off from a receding target is kept from where it will be: lag and drag push it up the picture."""
SURE_SPEED_ERROR = 0.5
"""A velocity that is less sure than this, as in a track's first moments, is fed forward only in part."""
SMOOTHING_S, BLIND_SMOOTHING_S = 0.22, 0.6
"""The second is without odometry, when the drone's own tilt looks like the target's motion and could rock it."""
VEHICLE_LAG_S = 0.35
"""An autopilot takes about half a second to reach a velocity, so commands run this far ahead."""
SOFT_START_S = 1.0
"""A jerk just after a stop would shake the picture, put the tracker in doubt, and stop the drone again."""
TILT_LAG_S = 0.35
LEAST_TILT = 0.05
"""In radians, and always allowed: a target at the picture's edge still has to be kept up with."""
GRAVITY = 9.81
HEIGHT_LEASH_M = 0.5
"""The height to keep is dragged along beyond this, so the follower does not undo a pilot's climb or descent."""


@dataclass(frozen=True)
class FollowSettings(Options):
    distance: float = option(3.0, "The stand-off: how far from the target to keep, over the ground.", (0.0, 100.0), "m")
    forward_gain: float = option(1.0, "Speed per metre that the target is too far or too near.", GAIN, "1/s")
    max_speed: float = option(2.0, "Limit on the speed over the ground.", SPEED, "m/s")
    max_acceleration: float = option(2.5, "Limit on its change, which tilts the camera.", (0.1, 50.0), "m/s²")
    max_off_centre: float = option(
        16.0, "Accelerating may tilt the target this far above or below centre. A D435 sees 21.", (1.0, 90.0), "degrees"
    )
    yaw_gain: float = option(2.0, "Turn rate per radian that the target is off centre.", GAIN, "1/s")
    max_yaw_rate: float = option(0.8, "Limit on the turn rate.", (0.0, 6.0), "rad/s")
    vertical_gain: float = option(1.0, "Climb speed per metre of height that was lost.", GAIN, "1/s")
    max_climb: float = option(0.5, "Limit on the climb speed.", SPEED, "m/s")
    max_descent: float = option(0.0, "Limit on descent: zero, as the follower cannot see the ground.", SPEED, "m/s")
    timeout: float = option(0.2, "Input that came longer ago is stale.", (0.05, 5.0), "s")
    max_age: float = option(0.5, "So is input that was stamped longer ago than this.", (0.05, 5.0), "s")
    gimbal: bool = option(False, "The camera moves on the body, so only the tracker's ~/target may steer.")
    hover_before_target: bool = option(False, "Send zeros from the start, so that PX4 can enter Offboard sooner.")


class Command(NamedTuple):
    """In the body frame of REP 103, taken as level: metres per second, and radians per second to the left."""

    forward: float = 0.0
    left: float = 0.0
    up: float = 0.0
    yaw_rate: float = 0.0


def trusted(velocity: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    return velocity * SURE_SPEED_ERROR**2 / max(SURE_SPEED_ERROR**2, *covariance.diagonal())


def pursuit(
    offset: np.ndarray, velocity: np.ndarray, own_velocity: np.ndarray, settings: FollowSettings
) -> tuple[np.ndarray, float]:
    """The velocity over the ground that keeps the stand-off from a target at `offset`, and how fast it circles us."""
    apart = math.hypot(*offset[:2]) or 1e-9
    towards = offset[:2] / apart
    across = np.array([-towards[1], towards[0]])
    oblique = _obliqueness(offset)
    gap = apart + oblique * LEAD_S * max(0.0, velocity[:2] @ towards) - settings.distance
    closing = math.copysign(min(settings.forward_gain * abs(gap), math.sqrt(2 * BRAKING * abs(gap))), gap)
    skipped = oblique * (1 - SIDEWAYS) * (velocity[:2] @ across)
    wanted = velocity[:2] + closing * towards - skipped * across
    return shortened(wanted, settings.max_speed), float((velocity[:2] - own_velocity) @ across) / apart


def facing(direction: np.ndarray, circling: float, camera_heading: float, settings: FollowSettings) -> float:
    """The turn rate that brings the camera's heading round to `direction`."""
    off_centre = math.remainder(math.atan2(direction[1], direction[0]) - camera_heading, math.tau)
    rate = _obliqueness(direction) * (settings.yaw_gain * off_centre + circling)
    return _limited(rate, settings.max_yaw_rate, settings.max_yaw_rate)


class Ramp:
    """Brings the commanded velocity to the wanted one, without tilting the target out of the picture."""

    def __init__(self, own_velocity: np.ndarray, wanted: np.ndarray, *, blind: bool) -> None:
        """It starts from as much of `wanted` as the drone is flying already."""
        self.velocity = wanted * np.clip(own_velocity @ wanted / (wanted @ wanted or 1.0), 0, 1)
        self._acceleration, self._age_s = np.zeros(2), 0.0
        self._smoothing_s, self._ahead_s = (BLIND_SMOOTHING_S, 0.0) if blind else (SMOOTHING_S, VEHICLE_LAG_S)

    def step(
        self, wanted: np.ndarray, direction: np.ndarray, camera: np.ndarray, seconds: float, settings: FollowSettings
    ) -> np.ndarray:
        """`direction` is to the target, and the columns of `camera` are its optical axes as they are now."""
        self._age_s += seconds
        limit = settings.max_acceleration * min(1.0, self._age_s / SOFT_START_S)
        acceleration = shortened((wanted - self.velocity) / self._smoothing_s, limit)
        _, down, ahead = direction @ camera
        # How far the target moves down the picture, in radians, for each m/s². Drag and wind stay in `unpushed`.
        lever = np.array([-camera[1, 0], camera[0, 0]]) / -GRAVITY
        push = float(lever @ acceleration)
        unpushed = math.atan2(down, ahead) - lever @ self._acceleration
        room = max(math.radians(settings.max_off_centre) - math.copysign(1, push) * unpushed, LEAST_TILT)
        if abs(push) > room:
            acceleration = acceleration - lever * math.copysign(abs(push) - room, push) / (lever @ lever)
        self._acceleration += (acceleration - self._acceleration) * seconds / TILT_LAG_S
        self.velocity = self.velocity + seconds * acceleration
        return shortened(self.velocity + self._ahead_s * acceleration, settings.max_speed)


def leashed(wanted_height: float, height: float) -> float:
    return height + _limited(wanted_height - height, HEIGHT_LEASH_M, HEIGHT_LEASH_M)


def climb(too_low_m: float, settings: FollowSettings) -> float:
    return _limited(settings.vertical_gain * too_low_m, settings.max_descent, settings.max_climb)


def shortened(vector: np.ndarray, limit: float) -> np.ndarray:
    length = math.hypot(*vector)
    return vector if length <= limit else vector * (limit / length)


def _obliqueness(direction: np.ndarray) -> float:
    return float(np.interp(math.atan2(math.hypot(*direction[:2]), abs(direction[2])), OVERHEAD, (0.0, 1.0)))


def _limited(value: float, down: float, up: float) -> float:
    return min(max(value, -down), up)
