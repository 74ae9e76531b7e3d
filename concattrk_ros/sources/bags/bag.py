"""A bag as a source of frames."""

from __future__ import annotations

import itertools
import math
import statistics
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from concattrk_ros.errors import InputError
from concattrk_ros.sources.bags.recording import Message, Recording
from concattrk_ros.sources.bags.selections import Schedule, selections_in
from concattrk_ros.sources.bags.topics import (
    COMPRESSED,
    colour_topic,
    companion_topics,
    listed,
    odometry_topics,
    selection_topic,
)
from concattrk_ros.sources.raw_image import COLOUR_CHANNELS, colour_view, decompressed, stamp_seconds
from concattrk_ros.sources.source import MAX_OTHERS, Moment, Source, StampedFrame
from concattrk_ros.tracking.frame import Frame

RATE_SAMPLE_FRAMES = 16


class Bag(Source):
    """The images of `topic`, or of the bag's only colour topic, with the stamps of their headers."""

    def __init__(self, path: Path, fps: float, topic: str = "", depth_topic: str = "", odom_topic: str = "") -> None:
        self._recording = recording = Recording(path)
        self._colour = colour_topic(recording, topic)
        self._companions = companion_topics(recording, self._colour, depth_topic, odom_topic)
        chosen = selection_topic(recording)
        self._selections = selections_in(recording.messages([chosen])) if chosen else []
        self.topic, self.length, self.warnings = self._colour.name, recording.counts[self._colour], recording.warnings
        self.has_selections = any(selection.box for selection in self._selections)
        sample = itertools.islice(recording.messages([self._colour]), RATE_SAMPLE_FRAMES)
        stamps = [stamp_seconds(message.content.header) for message in sample if message.content]
        steps = [later - earlier for earlier, later in zip(stamps, stamps[1:]) if later > earlier]
        self.fps = round(1 / statistics.median(steps), 2) or fps if steps else fps

    def frames(self) -> Iterator[StampedFrame]:
        return (StampedFrame(moment.frame, moment.stamp) for moment, _ in self._recorded(()))

    def moments(self, *roles: str) -> Iterator[Moment]:
        schedule, ending = Schedule(self._selections), False
        for moment, times in self._recorded(roles):
            # A track that was ended while this frame was the newest still had its box.
            stop, ending, boxes = ending, False, []
            for selection in schedule.due(moment.stamp, *times):
                ending = selection.box is None
                boxes += [selection.box] if selection.box else []
            yield moment._replace(selections=tuple(boxes), stop=stop)
        if schedule.unused:
            self._recording.warn(f"{schedule.unused} of the recorded selections name a frame that is not in the bag")

    def _recorded(self, roles: tuple[str, ...]) -> Iterator[tuple[Moment, tuple[float, float, float]]]:
        """Each frame, with when it was recorded, and the next one's stamp and time of recording."""
        if "odom" in roles and "odom" not in self._companions and (several := odometry_topics(self._recording)):
            self._recording.warn(f"no odometry is used: choose one of {listed(several)} with `odom_topic`")
        role_of = {topic: role for role, topic in self._companions.items() if role in roles}
        held: Moment | None = None
        others: deque[tuple[str, Any]] = deque(maxlen=MAX_OTHERS)
        held_time, damaged, cause = 0.0, 0, "no message can be read"
        for message in self._recording.messages([self._colour, *role_of]):
            if message.topic != self._colour:
                if _concerns_us(role_of[message.topic], message.content):
                    others.append((role_of[message.topic], message.content))
                continue
            try:
                frame = self._decode(message)
            except InputError as error:
                damaged, cause = damaged + 1, str(error)
                continue
            header = message.content.header
            moment = Moment(frame, stamp_seconds(header), frame_id=header.frame_id)
            if held:
                yield held._replace(others=tuple(others)), (held_time, moment.stamp, message.time)
                others.clear()
            held, held_time = moment, message.time
        if held is None:
            raise InputError(f"{self.topic} in {self._recording.path} has no usable image: {cause}")
        yield held._replace(others=tuple(others)), (held_time, math.nan, math.inf)
        if damaged:
            self._recording.warn(f"{damaged} of the images on {self.topic} are left out: {cause}")

    def _decode(self, message: Message) -> Frame:
        image = message.content
        if image is None:
            raise InputError("a message is damaged")
        if message.topic.kind == COMPRESSED:
            return decompressed(image)
        if image.encoding not in COLOUR_CHANNELS:
            raise InputError(f"the encoding is {image.encoding!r}, not one of {', '.join(COLOUR_CHANNELS)}")
        return colour_view(image)


def _concerns_us(role: str, content: Any) -> bool:
    """Every node writes to /diagnostics."""
    if content is None or role != "diagnostics":
        return content is not None
    return any(status.name.endswith("concattrk") for status in content.status)
