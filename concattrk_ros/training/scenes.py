"""The unit of training data: a still or a video with its labelled objects, and its decoding."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Callable, NamedTuple

import cv2
import numpy as np

from concattrk_ros.errors import InputError
from concattrk_ros.runtime.bundle import Geometry
from concattrk_ros.tracking.selection import MAX_ASPECT, MIN_SIDE_PX

BURST = 16
"""A long video is visited in runs of this many kept frames."""
REACH = 1.2
"""How far from an object a crop looks, in search crop sides. The rest of the picture is dropped."""
SPARE_ZOOM = 1.3
"""Pictures are shrunk to this many pixels per pixel of a crop."""
MAX_OUTLINES = 255


class Track(NamedTuple):
    label: str
    frames: np.ndarray
    """Ascending, from 0: the frames that show the object."""
    boxes: np.ndarray
    """x, y, w, h in each of them."""
    outline: Sequence[np.ndarray] = ()
    """In a still, polygons of (x, y) pixels."""

    def usable(self) -> Track:
        """Without the frames that have no box, or one that the tracker would refuse."""
        sizes = np.nan_to_num(self.boxes[:, 2:])
        kept = (sizes.min(1) >= MIN_SIDE_PX) & (sizes.max(1) <= MAX_ASPECT * sizes.min(1))
        return self._replace(frames=self.frames[kept], boxes=self.boxes[kept].astype(np.float32))


class Scene(NamedTuple):
    read: Callable[[Sequence[int]], Iterator[np.ndarray]]
    """The BGR pictures of the given ascending frames."""
    tracks: Sequence[Track]
    step: int = 1
    """Of the labelled frames, one in this many is kept: neighbours are nearly the same."""
    bursts: int = 1
    """A scene with more kept frames than this many bursts hold is decoded a random excerpt at a time."""

    def kept_frames(self) -> np.ndarray:
        if len(self.tracks) == 1:
            return self.tracks[0].frames[:: self.step]
        return np.unique(np.concatenate([track.frames for track in self.tracks]))[:: self.step]


class Sighting(NamedTuple):
    """One object in one decoded picture."""

    track: int
    frame: int
    picture: int
    box: np.ndarray
    """Centre x, centre y, w, h in that picture."""
    number: int
    """The value of its pixels in the picture's fourth channel, or 0 if it has no outline."""
    looks: np.ndarray
    """A few numbers that are close for objects of similar colour and shape."""


class Decoded(NamedTuple):
    pictures: list[np.ndarray]
    """RGB, and a fourth channel that numbers the outlined objects."""
    sightings: list[Sighting]
    """Track by track, each in order of time."""
    whole: bool


def decode(scene: Scene, geometry: Geometry, seed: Sequence[int]) -> Decoded:
    frames = scene.kept_frames()
    whole = len(frames) <= scene.bursts * BURST
    if not whole:
        starts = np.random.default_rng(seed).integers(len(frames) - BURST + 1, size=(scene.bursts, 1))
        frames = frames[np.unique(starts + np.arange(BURST))]
    pictures: list[np.ndarray] = []
    sightings = []
    for frame, bgr in zip(frames.tolist(), scene.read(frames.tolist())):
        picture = cv2.cvtColor(bgr, cv2.COLOR_BGR2RGBA)
        picture[..., 3] = _numbered(scene.tracks, bgr.shape[:2])
        shown = dict(_boxes_in(scene.tracks, frame, picture))
        if shown:
            picture, boxes = _trimmed(picture, np.array(list(shown.values())), geometry)
            for index, box in zip(shown, boxes):
                number = index + 1 if len(scene.tracks[index].outline) and index < MAX_OUTLINES else 0
                sightings.append(Sighting(index, frame, len(pictures), box, number, _looks(picture, box)))
            pictures.append(picture)
    return Decoded(pictures, sorted(sightings, key=lambda sighting: sighting[:2]), whole)


def read_image(origin: Path | str, data: bytes | None = None) -> np.ndarray:
    """Labels are drawn on the pixels as stored, so an EXIF rotation is not applied."""
    data = Path(origin).read_bytes() if data is None else data
    flags = cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags) if data else None
    if pixels is None:
        raise InputError(f"OpenCV {cv2.__version__} cannot read {origin} as an image")
    return pixels


def read_video(path: Path, frames: Sequence[int]) -> Iterator[np.ndarray]:
    """Counts every frame from the start: seeking lands on the wrong one when the frame rate varies."""
    capture, position = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG), 0
    for frame in frames:
        while position <= frame:
            if not capture.grab():
                raise InputError(f"{path} ends after {position} frames, and its labels go on to frame {frame + 1}")
            position += 1
        yield capture.retrieve()[1]


def _numbered(tracks: Sequence[Track], shape: tuple[int, ...]) -> np.ndarray:
    numbers = np.zeros(shape, np.uint8)
    for number, track in enumerate(tracks[:MAX_OUTLINES], 1):
        for polygon in track.outline:  # In halves of a pixel, from the first pixel's centre.
            cv2.fillPoly(numbers, [np.round(2 * polygon - 1).astype(np.int32)], (number,), shift=1)
    return numbers


def _boxes_in(tracks: Sequence[Track], frame: int, picture: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """The tracks whose centre is in the picture, each with its box as centre and size."""
    for index, track in enumerate(tracks):
        row = track.frames.searchsorted(frame)
        if row < len(track.frames) and track.frames[row] == frame:
            x, y, w, h = track.boxes[row].tolist()
            if 0 <= x + w / 2 < picture.shape[1] and 0 <= y + h / 2 < picture.shape[0]:
                yield index, np.array([x + w / 2, y + h / 2, w, h])


def _trimmed(picture: np.ndarray, boxes: np.ndarray, geometry: Geometry) -> tuple[np.ndarray, np.ndarray]:
    """Only the part of the picture, and the resolution, that a crop can use."""
    zooms = geometry.template_size / geometry.context_side(boxes[:, 2], boxes[:, 3])
    reach = REACH * geometry.search_size / zooms[:, None]
    left, top = np.maximum((boxes[:, :2] - reach).min(0), 0).astype(int)
    right, bottom = np.ceil((boxes[:, :2] + reach).max(0)).astype(int)
    picture, boxes = picture[top:bottom, left:right], boxes - (left, top, 0, 0)
    if (scale := SPARE_ZOOM * zooms.max()) < 0.8:
        old = np.array(picture.shape[1::-1])
        size = tuple(np.ceil(old * scale).astype(int).tolist())
        numbers = cv2.resize(picture[..., 3], size, interpolation=cv2.INTER_NEAREST_EXACT)
        picture = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
        picture[..., 3], boxes = numbers, boxes * np.tile(size / old, 2)
    return np.ascontiguousarray(picture), boxes


def _looks(picture: np.ndarray, box: np.ndarray) -> np.ndarray:
    left, top = np.maximum(box[:2] - box[2:] / 3, 0).astype(int)
    right, bottom = np.ceil(box[:2] + box[2:] / 3).astype(int)
    colours = cv2.resize(picture[top:bottom, left:right], (1, 2), interpolation=cv2.INTER_AREA)[..., :3]
    return np.append(colours / 64, np.log(box[2] / box[3]))
