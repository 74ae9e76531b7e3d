"""Getting a verified TensorRT back end: from the cache when that is sound, otherwise by building it."""

from __future__ import annotations

import contextlib
import logging
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from concattrk_ros.errors import BackendError
from concattrk_ros.runtime.bundle import GRAPHS, Bundle
from concattrk_ros.runtime.reference import verify
from concattrk_ros.runtime.tensorrt.build import PlanBuilder
from concattrk_ros.runtime.tensorrt.cache import EngineCache, Plans
from concattrk_ros.runtime.tensorrt.inference import Gpu, TensorRtBackend, trt

PROGRESS_INTERVAL_S = 15.0
NO_SOUND_ENGINE = (
    "No engine was saved: use another model or the cpu back end, "
    "and report the output of `concattrk engine --rebuild --verbose`"
)

logger = logging.getLogger(__name__)


def load_or_build(bundle: Bundle, *, rebuild: bool = False, verbose: bool = False) -> TensorRtBackend:
    gpu = Gpu()
    if verbose:
        gpu.logger.min_severity = trt.Logger.VERBOSE
    cache = EngineCache(bundle, gpu.tensorrt_version, gpu.name)
    if cache.path.exists() and not rebuild:
        try:
            backend = _verified(gpu, cache.read(), bundle)
        except BackendError as error:
            logger.warning("%s; rebuilding the engine", error)
        else:
            logger.info("verified the cached engine %s", cache.path)
            return backend
    logger.info("building %s for %s, which takes minutes; `concattrk engine` does it ahead", bundle.name, gpu.name)
    graphs = {graph: bundle.graph(graph) for graph in GRAPHS}
    plans, timings = _build(gpu, graphs, b"" if rebuild else cache.read_timings(), fp16=True)
    try:
        backend = _verified(gpu, plans, bundle)
    except BackendError as error:
        logger.warning("%s; building it again with FP32 arithmetic, which is slower", error)
        plans, timings = _build_in_fp32(gpu, graphs)
        try:
            backend = _verified(gpu, plans, bundle)
        except BackendError as fp32_error:
            raise BackendError(f"{fp32_error}. {NO_SOUND_ENGINE}") from fp32_error
    cache.write(plans)
    cache.write_timings(timings)  # Not sooner: timings make a later build choose the same kernels, right or wrong.
    logger.info("verified and saved %s", cache.path)
    return backend


def _verified(gpu: Gpu, plans: Plans, bundle: Bundle) -> TensorRtBackend:
    backend = TensorRtBackend(gpu, plans)
    verify(backend, bundle)
    return backend


def _build(gpu: Gpu, graphs: Mapping[str, Path], timings: bytes, *, fp16: bool) -> tuple[Plans, bytes]:
    """A plan for each graph, and the kernel timings."""
    plans = {}
    with gpu.current():
        builder = PlanBuilder(trt, gpu.logger, timings, fp16=fp16)
        for number, (graph, file) in enumerate(graphs.items(), 1):
            with _progress(f"graph {number} of {len(graphs)} ({graph})"):
                plans[graph] = builder.build(file)
        timings = builder.timings()
        del builder  # Frees its GPU memory while the context is current.
    return Plans(plans, fp16), timings


def _build_in_fp32(gpu: Gpu, graphs: Mapping[str, Path]) -> tuple[Plans, bytes]:
    from concattrk_ros.runtime.tensorrt.fp32 import write_fp32_graph

    with tempfile.TemporaryDirectory(prefix="concattrk-") as folder:
        widened = {graph: write_fp32_graph(file, Path(folder, file.name)) for graph, file in graphs.items()}
        return _build(gpu, widened, b"", fp16=False)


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
