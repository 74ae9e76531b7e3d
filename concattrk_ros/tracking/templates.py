"""The template constraint of ConcatTrk's Section 3.4: what the target looked like first, and what it looks like now."""

from __future__ import annotations

from typing import Any

import numpy as np

from concattrk_ros.errors import BackendError
from concattrk_ros.tracking.box import Box
from concattrk_ros.tracking.frame import Frame
from concattrk_ros.tracking.matcher import Matcher
from concattrk_ros.tracking.settings import Settings


class Templates:
    """Every change is made in a spare buffer and then swapped in, so a failure leaves the templates as they were."""

    def __init__(self, matcher: Matcher) -> None:
        self._matcher = matcher
        self.first, self._fused, self._fresh, self._spare = (matcher.backend.new_template() for _ in range(4))
        self.current: Any = self.first
        self.picture: np.ndarray | None = None
        self.refreshes = 0
        """How many views the current template has taken in."""
        self._first_descriptor = np.empty(0)

    def start(self, frame: Frame, box: Box) -> None:
        descriptor, picture = self._matcher.encode(frame, box, self._fresh)
        if not np.isfinite(descriptor).all():
            raise BackendError("the network returned NaN for the selection")
        self.first, self._fresh = self._fresh, self.first
        self.current, self.refreshes, self._first_descriptor = self.first, 0, descriptor
        self.picture = picture

    def refresh(self, frame: Frame, box: Box, settings: Settings) -> bool:
        """Take in the view in `box` if its cosine similarity to the first template is in [a, b]."""
        descriptor, picture = self._matcher.encode(frame, box, self._fresh)
        similarity = np.clip(descriptor @ self._first_descriptor, -1, 1)
        if not settings.similarity_low <= similarity <= settings.similarity_high:
            return False
        base = self.current if settings.refresh_rule == "recursive" else self.first
        self._matcher.backend.fuse(base, self._fresh, self._spare)
        self._fused, self._spare = self._spare, self._fused
        self.current, self.picture = self._fused, picture
        self.refreshes += 1
        return True
