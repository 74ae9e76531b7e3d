"""The tracking loop that the node, the commands and the evaluation all call."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from concattrk_ros.errors import InputError
from concattrk_ros.runtime.bundle import DEFAULT_MODEL, Bundle
from concattrk_ros.runtime.loader import load_backend
from concattrk_ros.tracking.clock import FrameClock
from concattrk_ros.tracking.frame import Frame
from concattrk_ros.tracking.matcher import Matcher
from concattrk_ros.tracking.result import Result
from concattrk_ros.tracking.selection import selected_box
from concattrk_ros.tracking.settings import ModelChoice, Settings
from concattrk_ros.tracking.templates import Templates
from concattrk_ros.tracking.track import Track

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
        self.matcher = Matcher(self.backend, self.bundle.geometry)
        self._templates = Templates(self.matcher)
        self._track: Track | None = None
        self._unlearned: Frame | None = None

    @property
    def refreshes(self) -> int:
        """How many times this track's template has been refreshed."""
        return self._templates.refreshes

    @property
    def template_picture(self) -> np.ndarray | None:
        """The RGB crop that was last taken into the template."""
        return self._templates.picture

    @property
    def gave_up(self) -> bool:
        """Whether the target has been in doubt for `give_up_after`. It then stays lost until the next `start`."""
        return self._track is not None and self._track.gave_up

    def configure(self, **settings: Any) -> None:
        """Change settings from the next frame on. If any is refused, none changes."""
        self.settings = self.settings.changed(settings)

    def start(self, rgb: np.ndarray | Frame, box: Iterable[float], stamp: float | None = None) -> Result:
        """Begin a track on `box`, which is x, y, w, h. If it is refused, the current track goes on."""
        frame = Frame.of(rgb)
        self._track = Track(self.matcher, self._templates, frame, selected_box(box, frame), self.settings)
        self._clock, self._refreshed_at, self._unlearned = FrameClock(stamp), 0.0, None
        return self._track.result

    def update(self, rgb: np.ndarray | Frame, stamp: float | None = None) -> Result:
        """Find the target in the next frame: HxWx3 uint8, RGB, stamped in seconds."""
        if self._track is None:
            raise InputError("there is no target yet: call start() before update()")
        frame, settings, clock = Frame.of(rgb), self.settings, self._clock
        self._unlearned = None
        seconds = clock.advance(stamp, settings.fps)
        result = self._track.update(frame, seconds, clock.went_back, settings)
        if self._track.sure:
            self._unlearned = frame
            if self._auto_refresh and clock.now - self._refreshed_at > settings.refresh_interval - STAMP_TOLERANCE_S:
                self._refreshed_at = clock.now
                self.refresh()
        return result

    def refresh(self) -> bool:
        """Learn from the latest frame, whose pixels must be unchanged, if the tracker was sure of it.

        Returns whether the template changed.
        """
        frame, self._unlearned = self._unlearned, None
        return frame is not None and self._track is not None and self._track.learn(frame, self.settings)
