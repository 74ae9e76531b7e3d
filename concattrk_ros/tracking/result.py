"""What the tracker says about a frame."""

from __future__ import annotations

import enum
from typing import NamedTuple

from concattrk_ros.tracking.box import Box


class State(str, enum.Enum):
    """Equal to its own name in lower case. A `Result` is never `IDLE` or `NO_CAMERA`."""

    IDLE = "idle"
    TRACKING = "tracking"
    UNCERTAIN = "uncertain"
    LOST = "lost"
    NO_CAMERA = "no_camera"

    def __str__(self) -> str:
        return str(self.value)


class Result(NamedTuple):
    box: Box
    """The best guess, even when the target is lost. Act on it only in the state `tracking`."""
    score: float
    """From 0 to 1."""
    state: State
