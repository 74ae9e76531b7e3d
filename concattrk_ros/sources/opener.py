"""Choosing the source for a path."""

from __future__ import annotations

from pathlib import Path

from concattrk_ros.errors import InputError
from concattrk_ros.sources.folder import ImageFolder
from concattrk_ros.sources.source import Source
from concattrk_ros.sources.video import VideoFile

BAG_SUFFIXES = (".bag", ".db3", ".mcap")


def open_source(path: Path, fps: float, topic: str = "") -> Source:
    """`fps` stamps the frames of a source that has no times of its own; `topic` chooses among a bag's."""
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if path.suffix in BAG_SUFFIXES or (path / "metadata.yaml").is_file():
        from concattrk_ros.sources.bag import Bag

        return Bag(path, fps, topic)
    return ImageFolder(path, fps) if path.is_dir() else VideoFile(path, fps)
