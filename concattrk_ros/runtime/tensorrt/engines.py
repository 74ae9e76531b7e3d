"""Getting a verified TensorRT back end: from the cache when that is sound, otherwise by building it."""

from __future__ import annotations

import contextlib
import logging
import threading
import time
from collections.abc import Iterator

from concattrk_ros.errors import BackendError
from concattrk_ros.runtime.bundle import GRAPHS, Bundle
from concattrk_ros.runtime.reference import verify
from concattrk_ros.runtime.tensorrt.build import PlanBuilder
from concattrk_ros.runtime.tensorrt.cache import EngineCache
from concattrk_ros.runtime.tensorrt.inference import Gpu, TensorRtBackend, trt

PROGRESS_INTERVAL_S = 15.0

logger = logging.getLogger(__name__)


def load_or_build(bundle: Bundle, *, rebuild: bool = False, verbose: bool = False) -> TensorRtBackend:
    gpu = Gpu()
    if verbose:
        gpu.logger.min_severity = trt.Logger.VERBOSE
    cache = EngineCache(bundle, gpu.tensorrt_version, gpu.name)
    if cache.path.exists() and not rebuild:
        try:
            backend = TensorRtBackend(gpu, cache.read())
            verify(backend, bundle)
        except BackendError as error:
            logger.warning("%s; rebuilding the engine", error)
        else:
            logger.info("verified the cached engine %s", cache.path)
            return backend
    logger.info("building %s for %s, which takes minutes; `concattrk engine` does it ahead", bundle.name, gpu.name)
    plans = {}
    with gpu.current():
        builder = PlanBuilder(trt, gpu.logger, b"" if rebuild else cache.read_timings())
        for number, graph in enumerate(GRAPHS, 1):
            with _progress(f"graph {number} of {len(GRAPHS)} ({graph})"):
                plans[graph] = builder.build(bundle.graph(graph))
            cache.write_timings(builder.timings())
        del builder  # Frees its GPU memory while the context is current.
    backend = TensorRtBackend(gpu, plans)
    verify(backend, bundle)
    cache.write(plans)
    logger.info("verified and saved %s", cache.path)
    return backend


@contextlib.contextmanager
def _progress(step: str) -> Iterator[None]:
    """Log the time spent so far, since TensorRT 8.5 reports nothing during a build."""
    start, finished = time.monotonic(), threading.Event()

    def report() -> None:
        while not finished.wait(PROGRESS_INTERVAL_S):
            logger.info("%s: still building after %.0f s", step, time.monotonic() - start)

    logger.info("%s: building", step)
    threading.Thread(target=report, daemon=True).start()
    try:
        yield
    finally:
        finished.set()
    logger.info("%s: built in %.0f s", step, time.monotonic() - start)
