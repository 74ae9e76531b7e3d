"""Footage with the target's true box in every frame."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from concattrk_ros.errors import InputError
from concattrk_ros.sources.folder import ImageFolder
from concattrk_ros.sources.source import Source, StampedFrame
from concattrk_ros.sources.video import COMPLETE_SHARE, VideoFile
from concattrk_ros.tracking.box import Box


@dataclass(frozen=True, eq=False)
class LabelledSequence:
    """Small enough to send to a worker process. Iterating it yields one `StampedFrame` per row of `truth`."""

    name: str
    media: Path
    """A video file, or a folder of images."""
    truth: np.ndarray
    """(N, 4): x, y, w, h, with NaN where the target is absent."""
    fps: float = 30.0
    """Stamps the frames of a folder. A video has its own stamps."""
    first: int | None = None
    """If `truth` covers only a stretch of a folder, how many images come before it."""
    size: tuple[int, int] | None = None
    """The images' width and height, where the benchmark states them."""
    attributes: tuple[str, ...] = ()

    @property
    def first_box(self) -> Box:
        return Box(*self.truth[0].tolist())

    @property
    def is_scorable(self) -> bool:
        return not np.isnan(self.truth[1:]).all()

    def check(self, *, first_box: bool = True) -> None:
        """Refuse what is plainly wrong without decoding a frame. A video's container only estimates its length."""
        if first_box and np.isnan(self.truth[0, 0]):
            raise InputError(f"sequence {self.name} has no box in its first frame, so there is nothing to start on")
        frames = self.source().length or len(self.truth)
        if min(frames, len(self.truth)) < COMPLETE_SHARE * max(frames, len(self.truth)):
            self._check_length(frames)

    def source(self) -> Source:
        if not self.media.exists():
            raise InputError(f"sequence {self.name} has labels, and its footage {self.media} does not exist")
        if not self.media.is_dir():
            return VideoFile(self.media, self.fps)
        folder = ImageFolder(self.media, self.fps)
        if self.first is not None:
            folder.files = folder.files[self.first : self.first + len(self.truth)]
            folder.length = len(folder.files)
        self._check_length(len(folder.files))
        return folder

    def __iter__(self) -> Iterator[StampedFrame]:
        count = 0
        for count, stamped in enumerate(self.source(), 1):
            if count <= len(self.truth):
                yield stamped
        self._check_length(count)

    def _check_length(self, frames: int) -> None:
        if frames != len(self.truth):
            raise InputError(f"sequence {self.name} has {len(self.truth)} boxes for {frames} frames of {self.media}")
