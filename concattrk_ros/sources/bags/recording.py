"""The messages of a bag, whatever files it is stored in."""

from __future__ import annotations

import contextlib
import functools
import logging
import re
import shutil
import tempfile
import weakref
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import zstandard
from rosbags.typesys import Stores, get_typestore

from concattrk_ros.errors import InputError, one_line
from concattrk_ros.sources.bags.mcap_file import McapFile
from concattrk_ros.sources.bags.ros1_file import Ros1File
from concattrk_ros.sources.bags.sqlite_file import SqliteFile
from concattrk_ros.sources.bags.storage import Storage, Topic
from concattrk_ros.sources.opener import BAG_FILE

STORAGES: dict[str, type[Storage]] = {"mcap": McapFile, "db3": SqliteFile, "bag": Ros1File}
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"

logger = logging.getLogger(__name__)
typestore = functools.lru_cache(maxsize=None)(get_typestore)


class Message(NamedTuple):
    topic: Topic
    time: float
    """When the recorder received it."""
    content: Any
    """None if it is damaged."""


class Recording:
    """`metadata.yaml` is written last and so is missing after a crash: it serves only to notice what is lost."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.warnings: list[str] = []
        """What is wrong with the bag. Each is logged too."""
        files = _parts(path) if path.is_dir() else {0: path}
        self._storages = [self._open(file) for _, file in sorted(files.items())]
        self.counts: Counter[Topic] = sum((storage.counts for storage in self._storages), Counter())
        if not self.counts:
            raise InputError(f"cannot read {path} as a bag: it holds no whole message")
        cut = ", ".join(storage.path.name for storage in self._storages if not storage.whole)
        listing = path / "metadata.yaml"
        listed = listing.read_bytes() if listing.is_file() else b""
        if cut:
            self.warn(f"{cut} is cut short or damaged: using what can be read of it")
        elif path.is_dir() and not self._ros1 and not listed:
            self.warn(f"{path} has no metadata.yaml, so it may be cut short: using what can be read of it")
        numbers = [*files, *map(int, re.findall(rb"_(\d{1,5})\.(?:db3|mcap)(?:\.zstd)?\W*$", listed, re.MULTILINE))]
        if missing := max(numbers) + 1 - len(files):
            self.warn(f"{path} lacks {missing} of its numbered files")

    @property
    def _ros1(self) -> bool:
        return isinstance(self._storages[0], Ros1File)

    def topics(self, *kinds: str) -> list[Topic]:
        return sorted(topic for topic in self.counts if topic.kind in kinds)

    def messages(self, topics: Collection[Topic]) -> Iterator[Message]:
        for storage in self._storages:
            try:
                for topic, time, data in storage.records(topics):
                    yield Message(topic, time, self._deserialised(data, topic.kind))
            except Exception as error:  # Each format and decompressor has errors of its own.
                self.warn(f"{storage.path.name} is damaged ({one_line(error)}): the rest of that file is left out")

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)
            logger.warning("%s", warning)

    def _deserialised(self, data: bytes, kind: str) -> Any:
        with contextlib.suppress(Exception):
            if self._ros1:
                return typestore(Stores.ROS1_NOETIC).deserialize_ros1(data, kind)
            if data[:4] == ZSTD_MAGIC:
                data = zstandard.ZstdDecompressor().decompressobj().decompress(data)
            return typestore(Stores.ROS2_HUMBLE).deserialize_cdr(data, kind)
        return None

    def _open(self, file: Path) -> Storage:
        name = BAG_FILE.fullmatch(file.name)
        assert name
        return STORAGES[name["format"].lower()](self._unpacked(file) if file.suffix == ".zstd" else file)

    def _unpacked(self, file: Path) -> Path:
        folder = tempfile.mkdtemp(prefix="concattrk-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        unpacked = Path(folder, file.stem)
        with file.open("rb") as packed, unpacked.open("wb") as out, contextlib.suppress(zstandard.ZstdError):
            zstandard.ZstdDecompressor().copy_stream(packed, out)  # Damage shows when the result is read.
        return unpacked


def _parts(folder: Path) -> dict[int, Path]:
    """The files of a split bag by their numbers. One that was being compressed is there twice: the plain one wins."""
    parts, bags = {}, set()
    for file in sorted(folder.iterdir(), reverse=True):
        if name := BAG_FILE.fullmatch(file.name):
            numbered = re.fullmatch(r"(.*)_(\d{1,5})", name["stem"]) if name["format"] != "bag" else None
            bag, number = (numbered[1], int(numbered[2])) if numbered else (file.name, 0)
            bags.add((bag, name["format"]))
            parts[number] = file
    if len(bags) != 1:
        raise InputError(f"{folder} holds the files of {len(bags)} bags: name one bag or one file")
    return parts
