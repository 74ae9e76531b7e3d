"""The template constraint of ConcatTrk's Section 3.4: how the target looked first, and how it looks now."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from concattrk_ros.errors import BackendError
from concattrk_ros.tracking.box import Box
from concattrk_ros.tracking.frame import Frame
from concattrk_ros.tracking.matcher import Matcher
from concattrk_ros.tracking.settings import Settings


class View(NamedTuple):
    """What the network makes of one box."""

    box: Box
    descriptor: np.ndarray
    """Of unit length, or zero if the network failed: it then resembles nothing."""
    picture: np.ndarray
    template: Any
    """Valid until `Templates.look` has been called twice more."""


class Templates:
    """Every change is made in a spare buffer and then swapped in, so a failure leaves the templates as they were."""

    def __init__(self, matcher: Matcher) -> None:
        self._matcher = matcher
        self.first, self._fused, self._spare, *self._fresh = (matcher.backend.new_template() for _ in range(5))
        self.current: Any = self.first
        self.picture: np.ndarray | None = None
        self.refreshes = 0
        """How many views the current template has taken in."""
        self._first_descriptor = np.empty(0)

    @property
    def descriptor_size(self) -> int:
        return len(self._first_descriptor)

    def first_similarity(self, descriptor: np.ndarray) -> float:
        return min(1.0, max(-1.0, float(descriptor @ self._first_descriptor)))

    def describe(self, frame: Frame, box: Box) -> np.ndarray:
        """The descriptor of `look`, without using up a view's template."""
        return self._matcher.encode(frame, box, self._spare)[0]

    def look(self, frame: Frame, box: Box) -> View:
        self._fresh.reverse()
        return View(box, *self._matcher.encode(frame, box, self._fresh[0]), self._fresh[0])

    def start(self, frame: Frame, box: Box) -> None:
        view = self.look(frame, box)
        if not view.descriptor.any():
            raise BackendError("the network returned NaN for the selection")
        self.first, self._fresh[0] = view.template, self.first
        self.current, self.picture, self.refreshes = self.first, view.picture, 0
        self._first_descriptor = view.descriptor

    def refresh(self, view: View, settings: Settings) -> bool:
        """Take in the view if its cosine similarity to the first template is in [a, b]."""
        similarity = self.first_similarity(view.descriptor)
        if settings.refresh_rule == "off" or not settings.similarity_low <= similarity <= settings.similarity_high:
            return False
        base = self.current if settings.refresh_rule == "recursive" else self.first
        self._matcher.backend.fuse(base, view.template, self._spare)
        self._fused, self._spare = self._spare, self._fused
        self.current, self.picture = self._fused, view.picture
        self.refreshes += 1
        return True
