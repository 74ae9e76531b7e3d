"""What every source of frames looks like."""

from __future__ import annotations

import abc
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

from concattrk_ros.tracking.box import Box
from concattrk_ros.tracking.frame import Frame

Item = TypeVar("Item")
MAX_OTHERS = 32
"""Kept of what was recorded between two frames, however long the camera stalled."""


class StampedFrame(NamedTuple):
    frame: Frame
    stamp: float


class Moment(NamedTuple):
    """A frame, and what else was recorded with it."""

    frame: Frame
    stamp: float
    stop: bool = False
    """The track was ended before this frame."""
    selections: tuple[Box, ...] = ()
    """Boxes that were drawn on this frame, in order."""
    others: tuple[tuple[str, Any], ...] = ()
    """The role and content of each message that came before the next frame."""
    frame_id: str = ""


class Source(abc.ABC):
    """Can be iterated more than once."""

    fps: float
    length: int | None
    """The number of frames that the source claims, if it says."""
    topic = ""
    has_selections = False
    warnings: Sequence[str] = ()
    """What was found wrong with the source so far. Each has been logged."""

    @abc.abstractmethod
    def frames(self) -> Iterator[StampedFrame]:
        """At least one frame, or an `InputError`."""

    def moments(self, *roles: str) -> Iterator[Moment]:
        """The roles that a bag may have messages for: `camera_info`, `depth`, `odom`, `state` and `diagnostics`."""
        return (Moment(frame, stamp) for frame, stamp in self.frames())

    def __iter__(self) -> Iterator[StampedFrame]:
        return read_ahead(self.frames())


def read_ahead(items: Iterator[Item]) -> Iterator[Item]:
    """Decodes each item while the caller works on the one before."""
    with ThreadPoolExecutor(1) as reader:
        upcoming = reader.submit(next, items, None)
        while (item := upcoming.result()) is not None:
            upcoming = reader.submit(next, items, None)
            yield item
