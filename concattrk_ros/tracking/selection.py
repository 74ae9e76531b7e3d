"""Which boxes can start a track."""

from __future__ import annotations

from collections.abc import Iterable

from concattrk_ros.errors import InputError
from concattrk_ros.tracking.box import Box
from concattrk_ros.tracking.frame import Frame

MIN_SIDE_PX = 4.0
MAX_ASPECT = 16.0
"""A longer, thinner box overflows the template crop."""


def checked_box(values: Iterable[float]) -> Box:
    """The checks that need no frame."""
    try:
        box = Box(*(float(value) for value in values))
    except (TypeError, ValueError):
        raise InputError(f"a box is four numbers, x, y, w, h, not {values!r}") from None
    if not box.is_finite:
        raise InputError(f"box {box} is not finite")
    if box.w <= 0 or box.h <= 0:
        raise InputError(f"box {box} is empty: its width and height must be positive")
    return box


def selected_box(values: Iterable[float], frame: Frame) -> Box:
    """The part of the box that is inside the frame, or an `InputError` that says why it cannot be tracked."""
    box = checked_box(values)
    visible = box.intersection(frame.bounds)
    if visible.area == 0:
        raise InputError(f"box {box} is outside the {frame.width}x{frame.height} image")
    short_side, long_side = sorted(visible[2:])
    if short_side < MIN_SIDE_PX:
        raise InputError(f"box {box} is too small: at least {MIN_SIDE_PX:g} pixels each way must be inside the image")
    if long_side > MAX_ASPECT * short_side:
        raise InputError(f"box {box} is too thin: one side may be at most {MAX_ASPECT:g} times the other")
    return visible
