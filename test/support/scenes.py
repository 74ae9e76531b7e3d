"""Footage for tests."""

import functools
import itertools
from pathlib import Path

import cv2
import pytest

from concattrk_ros import Box
from concattrk_ros.sources.synthetic import DemoFlight, Landscape

ROOT = Path(__file__).resolve().parents[2]
LITE = "concattrk-lite"
MODELS = sorted(manifest.parent.name for manifest in ROOT.glob("models/*/manifest.json"))
LAND = Landscape()
FLIGHT = DemoFlight((640, 480))


@functools.lru_cache(maxsize=None)
def flight_frames(count):
    return [stamped.frame.pixels for stamped in itertools.islice(FLIGHT.frames(), count)]


def shared(path):
    """A file of the development material that may lie beside the checkout."""
    file = ROOT.parent / "shared" / path
    if not file.exists():
        pytest.skip(f"needs ../shared/{path}, which is not part of the repository")
    return file


def write_video(path, frames, fps=30):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), fps, frames[0].shape[1::-1])
    for rgb in frames:
        writer.write(cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))
    writer.release()
    return path


def follow(tracker, frames, box, stamps=None):
    """The result for each frame, the first included."""
    stamps = iter(stamps if stamps is not None else (index / 30 for index in itertools.count()))
    frames = iter(frames)
    return [tracker.start(next(frames), box, next(stamps))] + [tracker.update(rgb, next(stamps)) for rgb in frames]


def scene(*cars, size=(960, 540)):
    return LAND.view(Box(0, 0, *size), cars)


def box_of(car):
    return Box.between(*car.outline().min(0).tolist(), *car.outline().max(0).tolist())
