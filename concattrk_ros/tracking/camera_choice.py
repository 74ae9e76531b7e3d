"""Keeping to one camera when two publish on the same topic."""

from __future__ import annotations

import enum
import math
from typing import NamedTuple

import cv2
import numpy as np

from concattrk_ros.tracking.frame import Frame

THUMBNAIL = 16, 12
CUT_LEVELS = 12.0
"""The mean difference between two thumbnails, in grey levels, from which they may be of different cameras."""


class Verdict(enum.Enum):
    OURS = enum.auto()
    OTHER = enum.auto()
    SUCCESSOR = enum.auto()
    """The other camera's, and to be used, as ours has stopped."""


class _Seen(NamedTuple):
    frame_id: str
    frame: Frame
    arrived: float


class CameraChoice:
    """The first camera is kept for as long as it sends.

    A message does not name its publisher. Cameras are told apart by `frame_id`; and where the topic has several
    publishers, by their pictures.
    """

    def __init__(self) -> None:
        self._ours: _Seen | None = None
        self._other: _Seen | None = None
        self._took_turns = False

    def judge(self, frame: Frame, frame_id: str, arrived: float, publishers: int, timeout_s: float) -> Verdict:
        seen, ours, other = _Seen(frame_id, frame, arrived), self._ours, self._other
        foreign = ours is not None and frame_id != ours.frame_id
        if ours and not foreign and publishers > 1:
            alike = other and other.frame_id == frame_id and arrived - other.arrived <= timeout_s
            bar = _difference(frame, other.frame) if other and alike else CUT_LEVELS
            foreign = _difference(frame, ours.frame) > bar
        if ours and foreign and arrived - ours.arrived <= timeout_s:
            self._other = seen
            return Verdict.OTHER
        # A camera that restarts may come back with another picture or name. That one never sent beside itself.
        succeeds = foreign and self._took_turns
        self._took_turns = not foreign and other is not None and arrived - other.arrived <= timeout_s
        self._ours, self._other = seen, other if self._took_turns else None
        return Verdict.SUCCESSOR if succeeds else Verdict.OURS


def _difference(one: Frame, other: Frame) -> float:
    if one.pixels.shape != other.pixels.shape:
        return math.inf
    return float(np.mean(cv2.absdiff(_thumbnail(one), _thumbnail(other))))


def _thumbnail(frame: Frame) -> np.ndarray:
    step = max(1, frame.height // 96)
    return cv2.resize(np.ascontiguousarray(frame.pixels[::step, ::step]), THUMBNAIL, interpolation=cv2.INTER_AREA)
