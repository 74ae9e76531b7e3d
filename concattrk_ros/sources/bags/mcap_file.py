"""rosbag2's MCAP storage."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from mcap.reader import NonSeekingReader, SeekingReader

from concattrk_ros.sources.bags.storage import Record, Storage, Topic


class McapFile(Storage):
    def _indexed_counts(self) -> Counter[Topic]:
        with self.path.open("rb") as file:
            summary = SeekingReader(file).get_summary()
        self._chunked = bool(summary and summary.chunk_indexes)
        if not (summary and summary.statistics and self._chunked):
            return Counter(record.topic for record in self._scanned())
        counts: Counter[Topic] = Counter()
        for number, count in summary.statistics.channel_message_counts.items():
            channel = summary.channels[number]
            counts[_topic(summary.schemas.get(channel.schema_id), channel)] += count
        return counts

    def _indexed(self, topics: list[Topic]) -> Iterator[Record]:
        if not self._chunked:  # As the `fastwrite` preset leaves it. The library would sort all of it in memory.
            yield from self._scanned()
            return
        with self.path.open("rb") as file:
            yield from _records(SeekingReader(file).iter_messages([topic.name for topic in topics]))

    def _scanned(self) -> Iterator[Record]:
        with self.path.open("rb") as file:
            yield from _records(NonSeekingReader(file).iter_messages(log_time_order=False))


def _topic(schema: Any, channel: Any) -> Topic:
    return Topic(channel.topic, schema.name if schema else "")


def _records(messages: Iterable[tuple[Any, Any, Any]]) -> Iterator[Record]:
    for schema, channel, message in messages:
        yield Record(_topic(schema, channel), message.log_time * 1e-9, message.data)
