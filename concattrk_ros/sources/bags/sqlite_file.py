"""rosbag2's sqlite3 storage."""

from __future__ import annotations

import contextlib
import sqlite3
from collections import Counter
from collections.abc import Iterator

from concattrk_ros.sources.bags.storage import Record, Storage, Topic

MESSAGES = "SELECT topic_id, timestamp, data FROM messages"


class SqliteFile(Storage):
    def _indexed_counts(self) -> Counter[Topic]:
        with self._connect() as database:
            topics = _topics(database)
            return Counter(topics[number] for (number,) in database.execute("SELECT topic_id FROM messages"))

    def _indexed(self, topics: list[Topic]) -> Iterator[Record]:
        with self._connect() as database:
            numbers = ",".join(str(int(number)) for number, topic in _topics(database).items() if topic in topics)
            yield from _records(database, f"{MESSAGES} WHERE topic_id IN ({numbers}) ORDER BY timestamp, id")

    def _scanned(self) -> Iterator[Record]:
        with self._connect() as database:
            database.execute("PRAGMA writable_schema = ON")  # Accept a file that is shorter than its header says.
            yield from _records(database, f"{MESSAGES} ORDER BY id")

    def _connect(self) -> contextlib.closing[sqlite3.Connection]:
        """A recorder that died leaves its last messages in a write-ahead log, which `immutable` would ignore."""
        log = self.path.with_name(self.path.name + "-wal")
        mode = "mode=ro" if log.exists() and log.stat().st_size else "immutable=1"
        uri = f"{self.path.absolute().as_uri()}?{mode}"
        return contextlib.closing(sqlite3.connect(uri, uri=True, check_same_thread=False))


def _topics(database: sqlite3.Connection) -> dict[int, Topic]:
    return {number: Topic(name, kind) for number, name, kind in database.execute("SELECT id, name, type FROM topics")}


def _records(database: sqlite3.Connection, query: str) -> Iterator[Record]:
    topics = _topics(database)
    for number, nanoseconds, data in database.execute(query):
        yield Record(topics[number], nanoseconds * 1e-9, data)
