"""One file of a bag. `rosbags` reads only those that were closed, which a drone's last file often was not."""

from __future__ import annotations

import abc
import contextlib
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple


class Topic(NamedTuple):
    name: str
    kind: str
    """As ROS 2 writes it: `sensor_msgs/msg/Image`."""


class Record(NamedTuple):
    topic: Topic
    time: float
    """When the recorder received it."""
    data: bytes


class Storage(abc.ABC):
    """Reads through the file's index if it has one, and otherwise from the front up to the first damage."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.whole = True
        try:
            self.counts = self._indexed_counts()
        except PermissionError:
            raise
        except Exception:  # Each format and decompressor has errors of its own.
            self.whole = False
            self.counts = Counter(record.topic for record in self._salvaged())

    def records(self, topics: Collection[Topic]) -> Iterator[Record]:
        present = [topic for topic in topics if self.counts.get(topic)]
        if present:
            records = self._indexed(present) if self.whole else self._salvaged()
            yield from (record for record in records if record.topic in present)

    def _salvaged(self) -> Iterator[Record]:
        with contextlib.suppress(Exception):
            yield from self._scanned()

    @abc.abstractmethod
    def _indexed_counts(self) -> Counter[Topic]: ...

    @abc.abstractmethod
    def _indexed(self, topics: list[Topic]) -> Iterator[Record]:
        """In order of time."""

    @abc.abstractmethod
    def _scanned(self) -> Iterator[Record]:
        """In the order of writing."""
