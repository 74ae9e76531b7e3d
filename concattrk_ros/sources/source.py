"""What every source of frames looks like."""

from __future__ import annotations

import abc
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from concattrk_ros.tracking.frame import Frame


class StampedFrame(NamedTuple):
    frame: Frame
    stamp: float


class Source(abc.ABC):
    """Can be iterated more than once."""

    fps: float
    length: int | None
    """The number of frames that the source claims, if it says."""

    @abc.abstractmethod
    def frames(self) -> Iterator[StampedFrame]:
        """At least one frame, or an `InputError`."""

    def __iter__(self) -> Iterator[StampedFrame]:
        """Decodes each frame while the caller works on the one before."""
        frames = self.frames()
        with ThreadPoolExecutor(1) as reader:
            upcoming = reader.submit(next, frames, None)
            while (stamped := upcoming.result()) is not None:
                upcoming = reader.submit(next, frames, None)
                yield stamped
