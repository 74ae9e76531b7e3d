"""Timing trackers side by side, from frame to box."""

from __future__ import annotations

import multiprocessing
import time
from collections import Counter
from collections.abc import Mapping
from concurrent.futures import ProcessPoolExecutor
from typing import Any, NamedTuple

import cv2
import numpy as np

from concattrk_ros.evaluation.hardware import peak_memory_mb
from concattrk_ros.evaluation.parallel import prepare_worker
from concattrk_ros.evaluation.peers import AnyTracker, TrackerSpec
from concattrk_ros.sources.synthetic import RED, WORLD_SIZE, Landscape, car_on_road
from concattrk_ros.tracking.box import Box
from concattrk_ros.tracking.frame import Frame
from concattrk_ros.tracking.result import State
from concattrk_ros.tracking.tracker import Tracker

SIZES = {"480p": (640, 480), "720p": (1280, 720), "1080p": (1920, 1080)}
TASKS = ("small", "large", "searching")
"""Tracking a car 64 pixels long; one half as long as the frame is high; and searching for the first, which is gone."""
STAGES = ("crop", "network", "decode", "refresh")
DISTINCT_FRAMES = 12
TURN_FRAMES = 30
"""Trackers take turns of this many frames, so that a change in the machine's speed falls on all alike."""
LARGE_VIEW_HEIGHT = 128


class Footage(NamedTuple):
    """In OpenCV's channel order, which the peers need and which costs our tracker its only conversion."""

    first: Frame
    box: Box
    loop: list[Frame]


class Timing(NamedTuple):
    frames_ms: np.ndarray
    cpu_ms: float
    stages_ms: dict[str, float]
    """Means per frame; empty for a peer. `network` includes the copies to and from a GPU."""
    tracking_share: float


class Stopwatch:
    """Times stages by wrapping methods. A stage inside `refresh` counts as refresh, and any other as itself."""

    def __init__(self) -> None:
        self.seconds: Counter[str] = Counter()
        self._running: list[str] = []

    def wrap(self, owner: Any, method: str, stage: str) -> None:
        call = getattr(owner, method)

        def timed(*arguments: Any) -> Any:
            if "refresh" in self._running:
                return call(*arguments)
            self._running.append(stage)
            began = time.perf_counter()
            try:
                return call(*arguments)
            finally:
                spent = time.perf_counter() - began
                self.seconds.update({self._running.pop(): spent})
                self.seconds.subtract(dict.fromkeys(self._running[-1:], spent))

        setattr(owner, method, timed)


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

    def run(self, clip: Footage, frames: int) -> dict[str, Timing]:
        """Each tracker's first turn is a warm-up."""
        for frame in set(clip.loop):
            self._watch.wrap(frame, "crop", "crop")
        steps: dict[str, list[tuple[float, ...]]] = {label: [] for label in self._trackers}
        for tracker in self._trackers.values():
            tracker.start(clip.first, clip.box)
        for turn in range(0, TURN_FRAMES + frames, TURN_FRAMES):
            for label, tracker in self._trackers.items():
                for index in range(turn, min(turn + TURN_FRAMES, TURN_FRAMES + frames)):
                    steps[label].append(self._step(tracker, clip.loop[index % len(clip.loop)]))
        timings = {}
        for label, tracker in self._trackers.items():
            tracking, wall, cpu, *stages = np.array(steps[label][TURN_FRAMES:]).T
            stages_ms = {stage: 1000 * seconds.mean() for stage, seconds in zip(STAGES, stages)}
            ours = isinstance(tracker, Tracker)
            timings[label] = Timing(1000 * wall, 1000 * cpu.mean(), stages_ms if ours else {}, tracking.mean())
        return timings

    def _step(self, tracker: AnyTracker, frame: Frame) -> tuple[float, ...]:
        self._watch.seconds.clear()
        cpu, wall = time.process_time(), time.perf_counter()
        state = tracker.update(frame).state
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        return state is State.TRACKING, wall, cpu, *(self._watch.seconds[stage] for stage in STAGES)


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
