"""Asking the network about a frame: crops in, boxes in frame pixels out."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from concattrk_ros.runtime.backend import Backend
from concattrk_ros.runtime.bundle import Geometry
from concattrk_ros.tracking.box import Box
from concattrk_ros.tracking.frame import Frame
from concattrk_ros.tracking.settings import Settings

APART = 0.3
"""Two boxes are different objects when their centres are this share of their summed sides apart."""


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
        """Make the template of `box`, and return its descriptor, zero if it is not a number, and its crop."""
        zoom = self._zoom(box)
        crop = frame.crop(box.centre, zoom, self._geometry.template_size)
        descriptor = self.backend.encode(crop, (box.w * zoom, box.h * zoom), out)
        return descriptor if np.isfinite(descriptor).all() else np.zeros_like(descriptor), crop

    def find(self, frame: Frame, template: Any, expected: Box, settings: Settings) -> list[Match]:
        """The best match around `expected`, then the best that is somewhere else, if it is more than noise.

        When the network's answer is not a number, the match is `expected` itself with a score of zero.
        """
        zoom, (centre_x, centre_y) = self._zoom(expected), expected.centre
        candidates = self.backend.locate(template, frame.crop(expected.centre, zoom, self._geometry.search_size))
        if not (math.isfinite(candidates.sum()) and candidates[3:].min() > 0):
            return [Match(expected, 0.0, 0.0)]
        scores, (x, y, w, h) = candidates[0], candidates[1:] / zoom
        growth = self._geometry.context_side(w, h) * (zoom / self._geometry.template_size)
        stretch = (w / h) * (expected.h / expected.w)
        change = np.maximum(growth, 1 / growth) * np.maximum(stretch, 1 / stretch)
        plausibility = np.exp((1 - change) * settings.shape_penalty)
        best = (scores * plausibility * (1 - settings.window) + self._window * settings.window).argmax()
        elsewhere = scores * ((abs(x - x[best]) > APART * (w + w[best])) | (abs(y - y[best]) > APART * (h + h[best])))
        second = elsewhere.argmax()
        return [
            Match(
                Box.around(centre_x + float(x[cell]), centre_y + float(y[cell]), float(w[cell]), float(h[cell])),
                float(scores[cell]),
                float(plausibility[cell]),
            )
            for cell in ((best, second) if elsewhere[second] > settings.noise_score else (best,))
        ]

    def _zoom(self, box: Box) -> float:
        return float(self._geometry.template_size / self._geometry.context_side(box.w, box.h))
