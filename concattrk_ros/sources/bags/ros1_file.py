"""A ROS 1 bag, in format 2.0."""

from __future__ import annotations

import bz2
import io
import struct
from collections import Counter
from collections.abc import Iterator
from typing import BinaryIO, Callable

import lz4.frame
from rosbags.rosbag1 import Reader

from concattrk_ros.sources.bags.storage import Record, Storage, Topic

MAGIC = b"#ROSBAG V2.0\n"
MESSAGE, CHUNK, CONNECTION = b"\x02", b"\x05", b"\x07"
DECOMPRESS: dict[bytes, Callable[[bytes], bytes]] = {b"bz2": bz2.decompress, b"lz4": lz4.frame.decompress}


class Ros1File(Storage):
    def _indexed_counts(self) -> Counter[Topic]:
        counts: Counter[Topic] = Counter()
        with Reader(self.path) as reader:
            for connection in reader.connections:
                counts[Topic(connection.topic, connection.msgtype)] += connection.msgcount
        return counts

    def _indexed(self, topics: list[Topic]) -> Iterator[Record]:
        with Reader(self.path) as reader:
            wanted = [each for each in reader.connections if (each.topic, each.msgtype) in topics]
            for connection, nanoseconds, data in reader.messages(wanted):
                yield Record(Topic(connection.topic, connection.msgtype), nanoseconds * 1e-9, data)

    def _scanned(self) -> Iterator[Record]:
        topics = {}
        with self.path.open("rb") as file:
            if file.read(len(MAGIC)) != MAGIC:
                return
            for header, data in _entries(file):
                if header[b"op"] == CONNECTION:
                    kind = _fields(data)[b"type"].decode().replace("/", "/msg/")
                    topics[header[b"conn"]] = Topic(header[b"topic"].decode(), kind)
                elif header[b"op"] == MESSAGE:
                    seconds, nanoseconds = struct.unpack("<II", header[b"time"])
                    yield Record(topics[header[b"conn"]], seconds + nanoseconds * 1e-9, data)


def _entries(file: BinaryIO) -> Iterator[tuple[dict[bytes, bytes], bytes]]:
    """The header and data of each record, with chunks opened."""
    while (block := _block(file)) is not None:
        header = _fields(block)
        if header[b"op"] == CHUNK and header[b"compression"] == b"none":
            file.read(4)  # Its records simply follow, and the length of the last chunk was never filled in.
        elif (data := _block(file)) is None:
            return
        elif header[b"op"] == CHUNK:
            yield from _entries(io.BytesIO(DECOMPRESS[header[b"compression"]](data)))
        else:
            yield header, data


def _fields(block: bytes) -> dict[bytes, bytes]:
    file = io.BytesIO(block)
    return dict(field.partition(b"=")[::2] for field in iter(lambda: _block(file), None))


def _block(file: BinaryIO) -> bytes | None:
    """Bytes that follow their own length, if all are there."""
    prefix = file.read(4)
    length = int.from_bytes(prefix, "little")
    data = file.read(length)
    return data if len(prefix) == 4 and len(data) == length else None
