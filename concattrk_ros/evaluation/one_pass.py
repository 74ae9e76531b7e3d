"""One-pass evaluation: a tracker starts on each sequence's first box, and its results are kept in a folder."""

from __future__ import annotations

import dataclasses
import hashlib
import itertools
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from tqdm import tqdm

from concattrk_ros import tracking
from concattrk_ros.errors import InputError
from concattrk_ros.evaluation.box_files import BoxTable, read_boxes
from concattrk_ros.evaluation.parallel import TrackerPool
from concattrk_ros.evaluation.peers import PEERS, TrackerSpec
from concattrk_ros.evaluation.run import retrace
from concattrk_ros.evaluation.sequences import LabelledSequence
from concattrk_ros.files import replacing
from concattrk_ros.runtime.bundle import Bundle, checksum
from concattrk_ros.sources.source import Moment
from concattrk_ros.tracking.result import State
from concattrk_ros.tracking.settings import Settings

logger = logging.getLogger(__name__)


def run_sequence(tracker: Any, sequence: LabelledSequence) -> BoxTable:
    """If the tracker refuses the first box, the sequence counts as lost throughout, so that a benchmark finishes."""
    frames, box = iter(sequence), sequence.first_box
    first = next(frames)  # Outside the `try`: footage that cannot be read is no failure of the tracker's.
    rows: list[tuple] = []
    try:
        for _, step in retrace(tracker, (Moment(*each) for each in itertools.chain([first], frames)), box):
            rows.append((*step.result, step.latency_ms))
    except InputError as error:
        if rows:
            raise
        logger.warning("%s counts as lost: %s", sequence.name, error)
        rows = [(box, 0.0, State.LOST, 0.0)] * len(sequence.truth)
    boxes, scores, states, latencies = zip(*rows)
    whole, lines = np.array([box, *boxes[1:]]), np.arange(len(rows)) + 2
    return BoxTable(whole, lines, scores=np.array(scores), latencies_ms=np.array(latencies), states=list(states))


class ResultFolder(NamedTuple):
    """One tracker's results, where the usual toolkits look for them, and with scores and states under `runs/`."""

    path: Path
    nested: bool = False
    """GOT-10k's way: a folder for each sequence."""

    def has(self, name: str, key: str) -> bool:
        files = (*self._files(name), self._key_file(name))
        return all(file.is_file() for file in files) and files[-1].read_bytes() == key.encode()

    def read(self, name: str) -> BoxTable:
        return read_boxes(self._files(name)[2])

    def write(self, name: str, key: str, table: BoxTable) -> None:
        """The key goes last, so results that were cut short are never taken for whole."""
        assert table.scores is not None
        assert table.states is not None
        assert table.latencies_ms is not None
        boxes = [",".join(f"{value:.3f}" for value in box) for box in table.boxes]
        times = [f"{latency / 1000:.8f}" for latency in table.latencies_ms]
        details = zip(boxes, table.scores, table.states, table.latencies_ms)
        rows = ["x,y,w,h,score,state,latency_ms", *("{},{:.4f},{},{:.3f}".format(*row) for row in details)]
        self._key_file(name).unlink(missing_ok=True)
        for file, lines in zip(self._files(name), (boxes, times, rows)):
            with replacing(file) as draft:
                draft.write_text("\n".join(lines) + "\n")
        self._key_file(name).write_text(key)

    def _files(self, name: str) -> tuple[Path, Path, Path]:
        details = self.path / "runs" / f"{name}.csv"
        if self.nested:
            return self.path / name / f"{name}_001.txt", self.path / name / f"{name}_time.txt", details
        return self.path / f"{name}.txt", self.path / "times" / f"{name}_time.txt", details

    def _key_file(self, name: str) -> Path:
        return self.path / "runs" / f"{name}.key"


def identity(spec: TrackerSpec) -> str:
    """Everything about a tracker that its results depend on. A spec that makes no tracker is refused."""
    if spec.is_peer:
        spec.make()
        weights = [checksum(spec.peers / file) for file in PEERS[spec.name].weights.values() if spec.peers]
        return repr((spec.name, cv2.__version__, weights))
    bundle = Bundle.open(spec.name)
    settings = dataclasses.asdict(Settings.tuned_for(bundle).changed(spec.settings))
    code = [checksum(file) for file in sorted(Path(tracking.__file__).parent.rglob("*.py"))]
    return repr((bundle.fingerprint, spec.backend, spec.threads, settings, code))


def evaluate(
    spec: TrackerSpec, sequences: Sequence[LabelledSequence], folder: ResultFolder, jobs: int
) -> list[BoxTable]:
    """Each sequence's results. Those that the folder has, from the same tracker and footage, are not run again."""
    tracker_identity = identity(spec)
    keys = {sequence.name: _key(tracker_identity, sequence) for sequence in sequences}
    missing = [sequence for sequence in sequences if not folder.has(sequence.name, keys[sequence.name])]
    if len(missing) < len(sequences):
        logger.info("%s: %d of %d sequences are done", folder.path.name, len(sequences) - len(missing), len(sequences))
    if missing:
        missing.sort(key=lambda sequence: -len(sequence.truth))  # A long one must not be left to run alone at the end.
        frames = sum(len(sequence.truth) for sequence in missing)
        with TrackerPool(spec, min(jobs, len(missing))) as pool:
            with tqdm(desc=folder.path.name, total=frames, unit="frame", leave=False, disable=None) as bar:
                for sequence, table in pool.map(run_sequence, missing):
                    folder.write(sequence.name, keys[sequence.name], table)
                    bar.update(len(sequence.truth))
    return [folder.read(sequence.name) for sequence in sequences]


def _key(tracker_identity: str, sequence: LabelledSequence) -> str:
    status = sequence.media.stat()
    footage = status.st_size, status.st_mtime_ns, sequence.first, sequence.fps, len(sequence.truth), sequence.first_box
    return hashlib.sha256(repr((tracker_identity, footage)).encode()).hexdigest()
