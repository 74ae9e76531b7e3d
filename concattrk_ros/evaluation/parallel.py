"""Running a function over sequences in worker processes, each with a tracker of its own."""

from __future__ import annotations

import logging
import multiprocessing
import os
import signal
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from typing import Any, Callable, TypeVar

from concattrk_ros.errors import ConcatTrkError
from concattrk_ros.evaluation.peers import AnyTracker, TrackerSpec
from concattrk_ros.opencv import prepare_opencv

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_worker_tracker: AnyTracker | None = None


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class TrackerPool:
    """Use it in a `with` block, whose end stops the workers at once. With one job, the work runs in this process."""

    def __init__(self, spec: TrackerSpec, jobs: int) -> None:
        self._spec, self._jobs = spec, jobs
        self.tracker = spec.make()
        """Made here first, so that a bad model is refused once, and an engine is built once."""
        self._executor: ProcessPoolExecutor | None = None

    def __enter__(self) -> TrackerPool:
        self._others = set(multiprocessing.active_children())
        if self._jobs > 1:  # A forked child would inherit neither the runtime's threads nor a CUDA context.
            self._executor = ProcessPoolExecutor(self._jobs, multiprocessing.get_context("spawn"), prepare_worker)
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if self._executor:
            for worker in set(multiprocessing.active_children()) - self._others if failure else ():
                worker.terminate()
            self._executor.shutdown()

    def map(self, function: Callable[[Any, Item], Outcome], items: Iterable[Item]) -> Iterator[tuple[Item, Outcome]]:
        """Yield each item with `function(tracker, item)`, as it finishes.

        The function must be one of a module, or a `functools.partial` of one. A tracker serves many items in turn.
        """
        if self._executor is None:
            yield from ((item, function(self.tracker, item)) for item in items)
            return
        pending: dict[Future[Outcome], Item] = {}
        try:
            pending.update((self._executor.submit(_call, self._spec, function, item), item) for item in items)
            for future in as_completed(pending):
                yield pending.pop(future), future.result()
        except BrokenProcessPool as error:
            raise ConcatTrkError("a worker process died, perhaps for lack of memory: try fewer --jobs") from error


def prepare_worker() -> None:
    """The parent answers Ctrl-C, and every worker keeps to one core."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logging.basicConfig(format="%(message)s")
    prepare_opencv()


def _call(spec: TrackerSpec, function: Callable[[Any, Item], Outcome], item: Item) -> Outcome:
    global _worker_tracker
    _worker_tracker = _worker_tracker or spec.make()
    return function(_worker_tracker, item)
