"""The example follower's control law: proportional, limited, and zero whenever it is not sure."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from concattrk_ros.options import Options, option

GAIN = (0.0, 20.0)
SPEED = (0.0, 20.0)


@dataclass(frozen=True)
class FollowSettings(Options):
    timeout: float = option(0.3, "A state, bearing or position that came longer ago is stale.", (0.05, 5.0), "s")
    max_age: float = option(0.5, "So is one whose image was taken longer ago than this.", (0.05, 5.0), "s")
    yaw_gain: float = option(2.0, "Turn rate per radian that the target is off centre.", GAIN, "1/s")
    max_yaw_rate: float = option(0.8, "Limit on the turn rate.", (0.0, 6.0), "rad/s")
    vertical_gain: float = option(3.0, "Climb speed per radian that the target is above centre.", GAIN, "m/s")
    max_climb: float = option(0.5, "Limit on the climb speed.", SPEED, "m/s")
    max_descent: float = option(0.0, "Limit on descent: zero, as the follower cannot see the ground.", SPEED, "m/s")
    distance: float = option(3.0, "The distance to keep, while a position is known.", (0.5, 100.0), "m")
    forward_gain: float = option(0.8, "Forward speed per metre that the target is too far.", GAIN, "1/s")
    max_speed: float = option(1.0, "Limit on the forward and backward speed.", SPEED, "m/s")


class Command(NamedTuple):
    """In the body frame of REP 103: metres per second forward and up, and radians per second to the left."""

    forward: float = 0.0
    up: float = 0.0
    yaw_rate: float = 0.0


def follow(bearing: Sequence[float], position: Sequence[float] | None, settings: FollowSettings) -> Command:
    """Both are in the optical frame of a camera that looks forward: x right, y down, z ahead."""
    right, down, ahead = bearing
    if not (math.isfinite(right + down + ahead + sum(position or ())) and ahead > 0):
        return Command()
    too_far = math.hypot(*position) - settings.distance if position else 0.0
    above = math.atan2(-down, math.hypot(right, ahead))
    return Command(
        _limited(settings.forward_gain * too_far, settings.max_speed, settings.max_speed),
        _limited(settings.vertical_gain * above, settings.max_descent, settings.max_climb),
        _limited(settings.yaw_gain * math.atan2(-right, ahead), settings.max_yaw_rate, settings.max_yaw_rate),
    )


def _limited(value: float, down: float, up: float) -> float:
    return min(max(value, -down), up) + 0.0  # Adding zero turns -0.0 into 0.0.
