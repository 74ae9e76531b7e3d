"""Decoded pictures on the training device. Data that does not fit streams through, one random pool after another."""

from __future__ import annotations

import collections
import itertools
import logging
import os
import threading
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from concattrk_ros.errors import InputError
from concattrk_ros.evaluation.parallel import usable_cores
from concattrk_ros.runtime.bundle import Geometry
from concattrk_ros.training.datasets import load_scenes
from concattrk_ros.training.recipe import Recipe
from concattrk_ros.training.scenes import BURST, Decoded, Scene, decode

RECENT_GAP = 8
"""Most frames between the recent template and the search crop."""
MIN_BACKDROP_PX = 200
CROWD_EXPONENT = -0.6
"""An object among n weighs n to this power, so that crowded pictures do not take over."""
VIDEO_SHARE = 0.2
"""Of the samples from a dataset that has both stills and videos."""

logger = logging.getLogger(__name__)


class Pool(NamedTuple):
    """Apart from `pixels`, `backdrops` and `by_class`, a table with one row per sighting."""

    pixels: Tensor
    """Every picture, row by row, one int32 per pixel."""
    place: Tensor
    """(N, 4): the picture's first pixel, width and height, and the object's number in it."""
    box: Tensor
    looks: Tensor
    scene: Tensor
    far: Tensor
    """(N, 2): the first row and the row after the last that may be this one's first template."""
    near: Tensor
    """The same for its recent template."""
    kin: Tensor
    """The same, in `by_class`, for the rows of its class."""
    by_class: Tensor
    cumulative: Tensor
    """The chance of drawing this row or an earlier one."""
    backdrops: Tensor
    """Rows whose pictures serve as scenery."""


class Source(NamedTuple):
    scenes: list[Scene]
    share: float


class Pools:
    """Which pool serves a step depends on the seed, the rank and the step alone, so a resumed run sees the same."""

    def __init__(self, recipe: Recipe, geometry: Geometry, device: torch.device, rank: int = 0) -> None:
        if not recipe.data:
            raise InputError("the recipe names no data: give some with --data LAYOUT=FOLDER")
        self._recipe, self._geometry, self._device, self._rank = recipe, geometry, device, rank
        self._sources = []
        for dataset in recipe.data:
            scenes = load_scenes(dataset)
            stills = [scene for scene in scenes if all(track.frames[-1] == 0 for track in scene.tracks)]
            moving = [scene for scene in scenes if any(track.frames[-1] > 0 for track in scene.tracks)]
            shares = (1 - VIDEO_SHARE, VIDEO_SHARE) if stills and moving else (1, 1)
            self._sources += [Source(part, dataset.share * s) for part, s in zip((stills, moving), shares) if part]
            logger.info("%s: %d stills and %d videos", dataset.path, len(stills), len(moving))
        self._filler, self._closed = ThreadPoolExecutor(1), threading.Event()
        self._upcoming: dict[int, Future[tuple[Pool, bool]]] = {}
        self._current: dict[int, Pool] = {}
        self.resident = False
        """Whether one pool holds all the data, once the first has been asked for."""

    def at(self, step: int) -> Pool:
        number = 0 if self.resident else step // self._recipe.run.pool_steps
        if number not in self._current:
            self._current.clear()  # Frees the device's memory before the next pool takes it.
            pool, self.resident = (
                self._upcoming.pop(number).result() if number in self._upcoming else self._fill(number)
            )
            self._current[0 if self.resident else number] = Pool(*(column.to(self._device) for column in pool))
            if not self.resident:
                self._upcoming[number + 1] = self._filler.submit(self._fill, number + 1)
        return next(iter(self._current.values()))

    def close(self) -> None:
        self._closed.set()
        self._filler.shutdown()

    def _fill(self, number: int) -> tuple[Pool, bool]:
        """The pool, and whether it has everything."""
        pixels, used = np.empty(int(self._recipe.run.pool_gb * 1e9) // 4, np.int32), 0
        kept, complete = {}, True
        for key, decoded in self._decoded([self._recipe.run.seed, self._rank, number]):
            if used + sum(picture.size // 4 for picture in decoded.pictures) > len(pixels) or self._closed.is_set():
                complete = False
                break
            places = []
            for picture in decoded.pictures:
                places.append((used, picture.shape[1], picture.shape[0]))
                pixels[used : used + picture.size // 4] = picture.view(np.int32).ravel()
                used += picture.size // 4
            if places:
                kept[key] = places, decoded._replace(pictures=[])
            complete &= decoded.whole
        if {source for source, _ in kept} != set(range(len(self._sources))):
            if complete:
                raise InputError("a dataset has no box whose centre is inside its picture")
            raise InputError(f"run.pool_gb is {self._recipe.run.pool_gb:g}: too small for a scene of each dataset")
        # A pool that streams keeps its full size, so that compiled code sees one shape.
        return self._tabulate(pixels[:used] if complete else pixels, dict(sorted(kept.items()))), complete

    def _decoded(self, seed: list[int]) -> Iterator[tuple[tuple[int, int], Decoded]]:
        """Every scene in a random order that gives each source its share of the pictures, decoded in parallel."""
        random = np.random.default_rng(seed)
        queue: list[tuple[float, int, int]] = []
        for index, source in enumerate(self._sources):
            order = random.permutation(len(source.scenes)).tolist()
            scenes = (source.scenes[position] for position in order)
            sizes = [min(-(-len(scene.tracks[0].frames) // scene.step), scene.bursts * BURST) for scene in scenes]
            queue += zip(((np.cumsum(sizes) - sizes) / source.share).tolist(), itertools.repeat(index), order)
        threads = max(1, usable_cores() // int(os.environ.get("LOCAL_WORLD_SIZE", 1)))
        running: collections.deque[tuple[tuple[int, int], Future[Decoded]]] = collections.deque()
        with ThreadPoolExecutor(threads) as decoders:
            for _, index, position in sorted(queue):
                scene = self._sources[index].scenes[position]
                running.append(((index, position), decoders.submit(decode, scene, self._geometry, [*seed, position])))
                if len(running) > 2 * threads:
                    key, future = running.popleft()
                    yield key, future.result()
            yield from ((key, future.result()) for key, future in running)

    def _tabulate(self, pixels: np.ndarray, kept: dict[tuple[int, int], tuple[list, Decoded]]) -> Pool:
        rows: list[tuple] = []
        backdrops, track_count = [], 0
        for scene_number, ((origin, position), (places, decoded)) in enumerate(kept.items()):
            tracks = self._sources[origin].scenes[position].tracks
            lengths = collections.Counter(sighting.track for sighting in decoded.sightings)
            if min(places[decoded.sightings[0].picture][1:]) >= MIN_BACKDROP_PX:
                backdrops.append(len(rows))
            for seen in decoded.sightings:
                chance = min(lengths[seen.track], 100) ** 0.5 * len(lengths) ** CROWD_EXPONENT / lengths[seen.track]
                ids = origin, scene_number, track_count + seen.track, seen.frame, tracks[seen.track].label
                rows.append(((*places[seen.picture], seen.number), seen.box, seen.looks, chance, *ids))
            track_count += len(tracks)
        place, box, looks, weight, source, scene, track, frame, label = map(np.array, zip(*rows))
        weight *= (np.array([s.share for s in self._sources]) / np.bincount(source, weight))[source]
        gap, clock = self._recipe.samples.frame_gap, (track << 32) + frame
        by_class = np.argsort(label, kind="stable")
        columns = (
            pixels,
            place,
            box.astype(np.float32),
            looks.astype(np.float32),
            scene,
            _spans(clock, clock - gap, clock + gap),
            _spans(clock, clock - min(gap, RECENT_GAP), clock + min(gap, RECENT_GAP)),
            _spans(label[by_class], label, label),
            by_class,
            weight.cumsum() / weight.sum(),
            np.array(backdrops or range(len(rows))),
        )
        return Pool(*map(torch.from_numpy, columns))


def _spans(ascending: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    return np.stack([ascending.searchsorted(low, "left"), ascending.searchsorted(high, "right")], 1)
