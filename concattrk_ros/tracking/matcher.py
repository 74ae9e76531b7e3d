"""Asking the network about a frame: crops in, boxes in frame pixels out."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from concattrk_ros.runtime.backend import Backend
from concattrk_ros.runtime.bundle import Geometry
from concattrk_ros.tracking.box import Box
from concattrk_ros.tracking.frame import Frame
from concattrk_ros.tracking.settings import Settings


class Match(NamedTuple):
    box: Box
    score: float
    plausibility: float
    """1 for a box of the expected size and shape, falling towards 0 as they differ."""


class Matcher:
    def __init__(self, backend: Backend[Any], geometry: Geometry) -> None:
        self.backend, self._geometry = backend, geometry
        taper = np.hanning(geometry.grid + 2)[1:-1] if geometry.window else np.zeros(geometry.grid)
        self._window = np.outer(taper, taper).ravel().astype(np.float32)

    def encode(self, frame: Frame, box: Box, out: Any) -> tuple[np.ndarray, np.ndarray]:
        """Make the template of what is in `box`, and return its descriptor and its crop."""
        zoom = self._zoom(box)
        crop = frame.crop(box.centre, zoom, self._geometry.template_size)
        return self.backend.encode(crop, (box.w * zoom, box.h * zoom), out), crop

    def find(self, frame: Frame, template: Any, expected: Box, settings: Settings) -> Match | None:
        """The best match around `expected`, or None when the network's answer is not a number."""
        zoom, (centre_x, centre_y) = self._zoom(expected), expected.centre
        candidates = self.backend.locate(template, frame.crop(expected.centre, zoom, self._geometry.search_size))
        if not (np.isfinite(candidates).all() and candidates[3:].min() > 0):
            return None
        scores, (x, y, w, h) = candidates[0], candidates[1:] / zoom
        growth = self._geometry.context_side(w, h) / self._geometry.context_side(expected.w, expected.h)
        stretch = (w / h) / (expected.w / expected.h)
        change = np.maximum(growth, 1 / growth) * np.maximum(stretch, 1 / stretch)
        plausibility = np.exp((1 - change) * settings.shape_penalty)
        best = (scores * plausibility * (1 - settings.window) + self._window * settings.window).argmax()
        box = Box.around(centre_x + float(x[best]), centre_y + float(y[best]), float(w[best]), float(h[best]))
        return Match(box, float(scores[best]), float(plausibility[best]))

    def _zoom(self, box: Box) -> float:
        return float(self._geometry.template_size / self._geometry.context_side(box.w, box.h))
