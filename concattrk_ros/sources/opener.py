"""Choosing the source for a path."""

from __future__ import annotations

import re
from pathlib import Path

from concattrk_ros.errors import InputError
from concattrk_ros.sources.folder import IMAGE_SUFFIXES, ImageFolder
from concattrk_ros.sources.source import Source
from concattrk_ros.sources.video import VideoFile

BAG_FILE = re.compile(r"(?P<stem>[^.].*)\.(?P<format>mcap|db3|bag)(\.zstd|\.active)?", re.IGNORECASE)


def open_source(path: Path, fps: float, topic: str = "", depth_topic: str = "", odom_topic: str = "") -> Source:
    """`fps` stamps the frames of a source that has no times of its own; the topics choose among a bag's."""
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if path.name == "metadata.yaml":
        path = path.parent
    files = list(path.iterdir()) if path.is_dir() else [path]
    if any(BAG_FILE.fullmatch(file.name) for file in files):
        if path / "metadata.yaml" not in files and any(file.suffix.lower() in IMAGE_SUFFIXES for file in files):
            raise InputError(f"{path} holds both images and a bag: name the bag's file, or move one of them out")
        from concattrk_ros.sources.bags.bag import Bag

        return Bag(path, fps, topic, depth_topic, odom_topic)
    if named := topic or depth_topic or odom_topic:
        raise InputError(f"{path} is not a bag, so it has no topic {named}")
    return ImageFolder(path, fps) if path.is_dir() else VideoFile(path, fps)
