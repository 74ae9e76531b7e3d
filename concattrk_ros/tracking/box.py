"""The one box type."""

from __future__ import annotations

import math
import re
from typing import NamedTuple

from concattrk_ros.errors import InputError


class Box(NamedTuple):
    """In pixels, from the top-left corner of the image."""

    x: float
    y: float
    w: float
    h: float

    @classmethod
    def around(cls, centre_x: float, centre_y: float, w: float, h: float) -> Box:
        return cls(centre_x - w / 2, centre_y - h / 2, w, h)

    @classmethod
    def between(cls, x0: float, y0: float, x1: float, y1: float) -> Box:
        """From any two opposite corners."""
        return cls(min(x0, x1), min(y0, y1), abs(x1 - x0), abs(y1 - y0))

    @classmethod
    def parse(cls, text: str) -> Box:
        """Four numbers apart by commas, semicolons or white space, in brackets or not."""
        try:
            x, y, w, h = (float(field) for field in re.split(r"\s*[,;]\s*|\s+", text.strip().strip("()[]").strip()))
        except ValueError:
            raise InputError(f"a box is four numbers, x,y,w,h, not {text.strip()[:60]!r}") from None
        return cls(x, y, w, h)

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.w / 2, self.y + self.h / 2

    @property
    def area(self) -> float:
        return self.w * self.h

    @property
    def side(self) -> float:
        """Of a square of the same area."""
        return math.sqrt(self.area)

    @property
    def is_finite(self) -> bool:
        return all(math.isfinite(value) for value in self)

    def moved(self, dx: float, dy: float) -> Box:
        return Box(self.x + dx, self.y + dy, self.w, self.h)

    def scaled(self, factor: float) -> Box:
        """About its centre."""
        return Box.around(*self.centre, factor * self.w, factor * self.h)

    def distance(self, other: Box) -> float:
        """Between the centres."""
        return math.dist(self.centre, other.centre)

    def carried(self, old: Box, new: Box) -> Box:
        """The same place after a camera changes resolution: modes share their centre and vertical field of view."""
        factor = new.h / old.h
        x, y = (after + factor * (own - before) for own, before, after in zip(self.centre, old.centre, new.centre))
        return Box.around(x, y, factor * self.w, factor * self.h)

    def intersection(self, other: Box) -> Box:
        """Of zero area when the boxes are apart."""
        x, y = max(self.x, other.x), max(self.y, other.y)
        right, bottom = min(self.x + self.w, other.x + other.w), min(self.y + self.h, other.y + other.h)
        return Box(x, y, max(0.0, right - x), max(0.0, bottom - y))

    def iou(self, other: Box) -> float:
        overlap = self.intersection(other).area
        return overlap / (self.area + other.area - overlap) if overlap > 0 else 0.0

    def __str__(self) -> str:
        return ",".join(f"{value:g}" for value in self)
