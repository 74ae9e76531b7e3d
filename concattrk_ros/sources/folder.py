"""Frames from a folder of images."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

import cv2

from concattrk_ros.errors import InputError
from concattrk_ros.sources.source import Source, StampedFrame
from concattrk_ros.tracking.frame import Frame

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm")


class ImageFolder(Source):
    """In the order of the numbers in their names, stamped at `fps`."""

    def __init__(self, path: Path, fps: float) -> None:
        images = (file for file in path.iterdir() if file.suffix.lower() in IMAGE_SUFFIXES)
        self.files = sorted((file for file in images if not file.name.startswith(".")), key=_natural_key)
        if not self.files:
            raise InputError(f"{path} has no images ({', '.join(IMAGE_SUFFIXES)}) directly in it")
        for earlier, later in zip(self.files, self.files[1:]):
            if _natural_key(earlier) == _natural_key(later):
                raise InputError(f"{earlier.name} and {later.name} in {path} claim the same frame: remove one")
        self.fps, self.length = fps, len(self.files)

    def frames(self) -> Iterator[StampedFrame]:
        for index, file in enumerate(self.files):
            pixels = cv2.imread(str(file))
            if pixels is None:
                raise InputError(f"cannot read {file} as an image")
            yield StampedFrame(Frame(pixels, bgr=True, borrowed=False), index / self.fps)


def _natural_key(file: Path) -> list[str | int | float]:
    """A name that is one decimal number, such as a stamp, sorts by value; any other by its runs of digits."""
    if re.fullmatch(r"\d+\.\d+", file.stem):
        return ["", float(file.stem), ""]
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", file.stem.lower()))]
