"""The tracking loop that the node, the commands and the evaluation all call."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from concattrk_ros.errors import InputError
from concattrk_ros.runtime.bundle import DEFAULT_MODEL, Bundle
from concattrk_ros.runtime.loader import load_backend
from concattrk_ros.tracking.box import Box
from concattrk_ros.tracking.clock import FrameClock
from concattrk_ros.tracking.frame import Frame
from concattrk_ros.tracking.matcher import Matcher
from concattrk_ros.tracking.result import Result, State
from concattrk_ros.tracking.selection import selected_box
from concattrk_ros.tracking.settings import ModelChoice, Settings
from concattrk_ros.tracking.templates import Templates

MIN_SIZE_PX = 6.0
STAMP_TOLERANCE_S = 1e-3


class Tracker:
    """Follows one target. Call it from one thread at a time.

    Args:
        model: A shipped model's name, or the path of a bundle.
        backend: "auto", "tensorrt", "torch" or "cpu".
        threads: CPU threads for the network.
        auto_refresh: Refresh the template by the frames' stamps. When false, the caller calls `refresh`.
        **settings: Any field of `Settings`, in place of the model's tuned value.
    """

    def __init__(
        self,
        model: str | Path = DEFAULT_MODEL,
        backend: str = "auto",
        threads: int = 1,
        *,
        auto_refresh: bool = True,
        **settings: Any,
    ) -> None:
        choice = ModelChoice(str(model), backend, threads)
        self.bundle = Bundle.open(model)
        self.settings = Settings.tuned_for(self.bundle).changed(settings)
        self.backend = load_backend(self.bundle, choice.backend, choice.threads)
        self._auto_refresh = auto_refresh
        self._matcher = Matcher(self.backend, self.bundle.geometry)
        self._templates = Templates(self._matcher)
        self.gave_up = False
        self._result: Result | None = None
        self._unlearned: Frame | None = None

    @property
    def refreshes(self) -> int:
        """How many times this track's template has been refreshed."""
        return self._templates.refreshes

    @property
    def template_picture(self) -> np.ndarray | None:
        """The RGB crop that was last taken into the template."""
        return self._templates.picture

    def configure(self, **settings: Any) -> None:
        """Change settings from the next frame on. If any is refused, none changes."""
        self.settings = self.settings.changed(settings)

    def start(self, rgb: np.ndarray | Frame, box: Iterable[float], stamp: float | None = None) -> Result:
        """Begin a track on `box`, which is x, y, w, h. If it is refused, the current track goes on."""
        frame = _as_frame(rgb)
        box = selected_box(box, frame)
        self._templates.start(frame, box)
        self._clock, self._refreshed_at, self._unlearned = FrameClock(stamp), 0.0, None
        self._result = Result(box, 1.0, State.TRACKING)
        return self._result

    def update(self, rgb: np.ndarray | Frame, stamp: float | None = None) -> Result:
        """Find the target in the next frame: HxWx3 uint8, RGB, stamped in seconds."""
        if self._result is None:
            raise InputError("there is no target yet: call start() before update()")
        frame, settings, box = _as_frame(rgb), self.settings, self._result.box
        self._clock.advance(stamp, settings.fps)
        match = self._matcher.find(frame, self._templates.current, box, settings)
        if match is None:
            self._result = Result(box, 0.0, State.LOST)
        else:
            rate = match.score * match.plausibility * settings.size_rate
            x, y = match.box.centre
            box = Box.around(
                min(max(x, 0.0), frame.width),
                min(max(y, 0.0), frame.height),
                min(max(box.w + rate * (match.box.w - box.w), MIN_SIZE_PX), frame.width),
                min(max(box.h + rate * (match.box.h - box.h), MIN_SIZE_PX), frame.height),
            )
            self._result = Result(
                box, match.score, State.TRACKING if match.score >= settings.lost_score else State.LOST
            )
        self._unlearned = frame
        if self._auto_refresh and self._clock.now - self._refreshed_at > settings.refresh_interval - STAMP_TOLERANCE_S:
            self._refreshed_at = self._clock.now
            self.refresh()
        return self._result

    def refresh(self) -> bool:
        """Offer the latest frame, whose pixels must be unchanged, to the template; return whether it was taken in."""
        frame, self._unlearned = self._unlearned, None
        if frame is None or self._result is None or self.settings.refresh_rule == "off":
            return False
        sure = self._result.state is State.TRACKING and self._result.score >= self.settings.refresh_score
        return sure and self._templates.refresh(frame, self._result.box, self.settings)


def _as_frame(rgb: np.ndarray | Frame) -> Frame:
    return rgb if isinstance(rgb, Frame) else Frame(rgb)
