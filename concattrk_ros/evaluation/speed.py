"""Timing trackers side by side, from frame to box."""

from __future__ import annotations

import contextlib
import itertools
import multiprocessing
import time
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from typing import Any, NamedTuple

import cv2
import numpy as np

from concattrk_ros.evaluation.hardware import peak_memory_mb
from concattrk_ros.evaluation.parallel import prepare_worker
from concattrk_ros.evaluation.peers import AnyTracker, TrackerSpec
from concattrk_ros.evaluation.sequences import LabelledSequence
from concattrk_ros.sources.synthetic import RED, WORLD_SIZE, Landscape, car_on_road
from concattrk_ros.tracking.box import Box
from concattrk_ros.tracking.frame import Frame
from concattrk_ros.tracking.result import State
from concattrk_ros.tracking.tracker import Tracker

SIZES = {"480p": (640, 480), "720p": (1280, 720), "1080p": (1920, 1080)}
TASKS = ("small", "large", "searching")
"""Tracking a car 64 pixels long; one half as long as the frame is high; and searching for the first, which is gone."""
STAGES = ("crop", "network", "decode", "refresh")
DISTINCT_FRAMES, RECORDED_FRAMES = 12, 150
"""Of a generated and of a recorded clip. Both are played forwards and backwards in turn."""
TURN_FRAMES = 30
"""Trackers take turns of this many frames, so that a change in the machine's speed falls on all alike."""
LARGE_VIEW_HEIGHT = 128


class Footage(NamedTuple):
    """In OpenCV's channel order, which the peers need and which costs our tracker its only conversion."""

    first: Frame
    box: Box
    loop: list[Frame]
    fps: float = 30.0


class Timing(NamedTuple):
    frames_ms: np.ndarray
    cpu_ms: float
    looks: float
    """How often per frame our network searched a crop."""
    stages_ms: dict[str, float]
    """Means per frame; empty for a peer. `network` includes the copies to and from a GPU."""
    tracking: np.ndarray
    """For each frame, whether the state was `tracking`."""


class Stopwatch:
    """Times stages by wrapping methods. A stage inside `refresh` counts as refresh, and any other as itself."""

    def __init__(self) -> None:
        self.seconds: Counter[str] = Counter()
        self.calls: Counter[str] = Counter()
        self._running: list[str] = []

    def wrap(self, owner: Any, method: str, stage: str) -> None:
        call = getattr(owner, method)

        def timed(*arguments: Any) -> Any:
            if "refresh" in self._running:
                return call(*arguments)
            self.calls[method] += 1
            self._running.append(stage)
            began = time.perf_counter()
            try:
                return call(*arguments)
            finally:
                spent = time.perf_counter() - began
                self.seconds.update({self._running.pop(): spent})
                self.seconds.subtract(dict.fromkeys(self._running[-1:], spent))

        setattr(owner, method, timed)

    @contextlib.contextmanager
    def wrapping(self, owners: Collection[Any], method: str, stage: str) -> Iterator[None]:
        """For a while only: a wrapper refers to its owner, which would otherwise outlive its use."""
        for owner in owners:
            self.wrap(owner, method, stage)
        try:
            yield
        finally:
            for owner in owners:
                delattr(owner, method)


def footage(size: tuple[int, int], task: str, frames: int = DISTINCT_FRAMES) -> Footage:
    landscape, zoom = Landscape(), size[1] / LARGE_VIEW_HEIGHT if task == "large" else 1.0
    cars = [car_on_road(WORLD_SIZE[0] / 2 + 2 * step, 1, RED) for step in range(frames)]
    middle = cars[0].y if task == "large" else WORLD_SIZE[1] / 2
    window = Box(*map(round, Box.around(cars[0].x, middle, size[0] / zoom, size[1] / zoom)))

    def picture(shown: list[Any]) -> Frame:
        return Frame(cv2.cvtColor(cv2.resize(landscape.view(window, shown), size), cv2.COLOR_RGB2BGR), bgr=True)

    corners = (cars[0].outline() - window[:2]) * zoom
    loop = [picture([] if task == "searching" else [car]) for car in cars]
    return Footage(picture(cars[:1]), Box.between(*corners.min(0), *corners.max(0)), loop + loop[::-1])


def recorded_footage(sequence: LabelledSequence, height: int) -> Footage:
    """The start of the sequence, scaled to `height`."""
    pictures = []
    for frame, _ in itertools.islice(sequence, RECORDED_FRAMES):
        zoom = height / frame.height
        rgb = cv2.resize(frame.rgb(), None, fx=zoom, fy=zoom)
        pictures.append(Frame(cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), bgr=True))
    box = Box(*(zoom * value for value in sequence.first_box))
    return Footage(pictures[0], box, pictures[1:] + pictures[-2::-1] or pictures, sequence.source().fps)


class Race:
    def __init__(self, trackers: Mapping[str, AnyTracker]) -> None:
        self._trackers, self._watch = trackers, Stopwatch()
        for tracker in trackers.values():
            if isinstance(tracker, Tracker):
                tracker.configure(give_up_after=86400.0)
                self._watch.wrap(tracker.backend, "locate", "network")
                self._watch.wrap(tracker.backend, "encode", "network")
                self._watch.wrap(tracker.matcher, "find", "decode")
                self._watch.wrap(tracker, "refresh", "refresh")

    def run(self, clips: Iterable[Footage], frames: int) -> dict[str, Timing]:
        """`frames` of each clip, taken together."""
        steps: dict[str, list[tuple[float, ...]]] = {label: [] for label in self._trackers}
        for clip in clips:
            with self._watch.wrapping(set(clip.loop), "crop", "crop"):
                for label, step in self._turns(clip, frames):
                    steps[label].append(step)
        timings = {}
        for label, tracker in self._trackers.items():
            tracking, wall, cpu, looks, *stages = np.array(steps[label]).T
            stages_ms = {stage: 1000 * seconds.mean() for stage, seconds in zip(STAGES, stages)}
            ours = isinstance(tracker, Tracker)
            timings[label] = Timing(
                1000 * wall, 1000 * cpu.mean(), looks.mean(), stages_ms if ours else {}, tracking > 0
            )
        return timings

    def _turns(self, clip: Footage, frames: int) -> Iterator[tuple[str, tuple[float, ...]]]:
        """Each tracker's first turn is a warm-up."""
        for tracker in self._trackers.values():
            tracker.start(clip.first, clip.box, 0.0)
        for turn in range(0, TURN_FRAMES + frames, TURN_FRAMES):
            for label, tracker in self._trackers.items():
                for index in range(turn, min(turn + TURN_FRAMES, TURN_FRAMES + frames)):
                    step = self._step(tracker, clip.loop[index % len(clip.loop)], (index + 1) / clip.fps)
                    if turn:
                        yield label, step

    def _step(self, tracker: AnyTracker, frame: Frame, stamp: float) -> tuple[float, ...]:
        watch = self._watch
        watch.seconds.clear()
        watch.calls.clear()
        cpu, wall = time.process_time(), time.perf_counter()
        state = tracker.update(frame, stamp).state
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        return state is State.TRACKING, wall, cpu, watch.calls["locate"], *(watch.seconds[stage] for stage in STAGES)


def start_up(spec: TrackerSpec) -> tuple[float, float]:
    """In a new process: seconds from its launch to the first box at 720p, and its peak memory in megabytes."""
    clip = footage(SIZES["720p"], "small", 1)
    began = time.time()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), prepare_worker) as process:
        finished, megabytes = process.submit(_first_box, spec, clip).result()
    return finished - began, megabytes


def _first_box(spec: TrackerSpec, clip: Footage) -> tuple[float, float]:
    tracker = spec.make()
    tracker.start(clip.first, clip.box)
    tracker.update(clip.loop[0])
    return time.time(), peak_memory_mb()
