"""Frames from a video file."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from pathlib import Path

import cv2

from concattrk_ros.errors import InputError
from concattrk_ros.sources.source import Source, StampedFrame
from concattrk_ros.tracking.frame import Frame

COMPLETE_SHARE = 0.95
"""Some containers only estimate their length."""

logger = logging.getLogger(__name__)


class VideoFile(Source):
    """Stamps are the file's own, so a variable frame rate is kept. `fps` serves when the file gives none."""

    def __init__(self, path: Path, fps: float) -> None:
        self._path = path
        capture = self._open()
        rate, count = capture.get(cv2.CAP_PROP_FPS), capture.get(cv2.CAP_PROP_FRAME_COUNT)
        self.fps = rate if rate > 0 else fps
        self.length = int(count) if count > 0 else None

    def frames(self) -> Iterator[StampedFrame]:
        capture, count, stamp = self._open(), 0, -1 / self.fps
        while (pixels := capture.read()[1]) is not None:
            position = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            stamp = position if position > stamp else stamp + 1 / self.fps
            count += 1
            yield StampedFrame(Frame(pixels, bgr=True, borrowed=False), stamp)
        if count == 0:
            raise InputError(f"no frame of {self._path} can be decoded")
        if self.length and count < COMPLETE_SHARE * self.length and stamp < COMPLETE_SHARE * self.length / self.fps:
            self.warnings = [f"{self._path} ends after {count} of its {self.length} frames: it may be cut short"]
            logger.warning("%s", *self.warnings)

    def _open(self) -> cv2.VideoCapture:
        capture = cv2.VideoCapture(str(self._path.absolute()), cv2.CAP_FFMPEG)
        if not capture.isOpened():
            raise InputError(f"cannot read {self._path} as a video")
        if hasattr(cv2, "CAP_PROP_ORIENTATION_AUTO"):  # From OpenCV 4.5, but not the default in every release.
            capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        return capture
