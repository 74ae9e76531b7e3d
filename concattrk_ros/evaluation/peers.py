"""OpenCV's trackers behind the interface of ours, and the one factory that makes either kind by name."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import cv2
import numpy as np

from concattrk_ros.errors import BackendError, InputError, MissingDependencyError, one_line
from concattrk_ros.tracking.box import Box
from concattrk_ros.tracking.frame import Frame
from concattrk_ros.tracking.result import Result, State
from concattrk_ros.tracking.selection import selected_box
from concattrk_ros.tracking.tracker import Tracker


class AnyTracker(Protocol):
    def start(self, rgb: np.ndarray | Frame, box: Iterable[float], stamp: float | None = None) -> Result: ...

    def update(self, rgb: np.ndarray | Frame, stamp: float | None = None) -> Result: ...


class Peer(NamedTuple):
    opencv_class: str
    weights: dict[str, str]
    """The file for each of OpenCV's parameters that names one."""
    remedy: str


PEERS = {
    "nanotrack": Peer(
        "TrackerNano",
        {"backbone": "nanotrack_v2_backbone.onnx", "neckhead": "nanotrack_v2_head.onnx"},
        "install OpenCV 4.7 or later",
    ),
    "vittrack": Peer("TrackerVit", {"net": "vittrack.onnx"}, "install OpenCV 4.9 or later"),
    "csrt": Peer("TrackerCSRT", {}, "install opencv-contrib-python-headless in place of opencv-python-headless"),
}


class OpenCvTracker:
    """The state is `tracking` whenever OpenCV's `update` returns true, and `lost` otherwise."""

    def __init__(self, name: str, weights: Path | None = None, threads: int = 1) -> None:
        self.name, peer = name, PEERS[name]
        self._create = getattr(cv2, f"{peer.opencv_class}_create", None)
        if self._create is None:
            raise MissingDependencyError(f"OpenCV {cv2.__version__} has no {peer.opencv_class}: {peer.remedy}")
        self._parameters = [getattr(cv2, f"{peer.opencv_class}_Params")()] if peer.weights else []
        for parameter, file in peer.weights.items():
            if weights is None or not (weights / file).is_file():
                raise InputError(f"{name} needs {' and '.join(peer.weights.values())} in the folder given by --peers")
            setattr(self._parameters[0], parameter, str(weights / file))
        cv2.setNumThreads(threads)
        self._tracker = self._new()
        self._box: Box | None = None

    def start(self, rgb: np.ndarray | Frame, box: Iterable[float], stamp: float | None = None) -> Result:
        frame = Frame.of(rgb)
        box = selected_box(box, frame)
        tracker = self._tracker if self._parameters else self._new()  # OpenCV 4.2 starts a CSRT only once.
        try:
            tracker.init(_bgr(frame), tuple(round(value) for value in box))
        except cv2.error as error:
            raise InputError(f"{self.name} cannot start on box {box}: {one_line(error)}") from error
        self._tracker, self._box = tracker, box
        return Result(box, 1.0, State.TRACKING)

    def update(self, rgb: np.ndarray | Frame, stamp: float | None = None) -> Result:
        if self._box is None:
            raise InputError("there is no target yet: call start() before update()")
        try:
            found, box = self._tracker.update(_bgr(Frame.of(rgb)))
        except cv2.error:  # It asserts when its box has collapsed or left the image.
            return Result(self._box, 0.0, State.LOST)
        if found and min(box[2:]) > 0:
            self._box = Box(*map(float, box))
        score = self._tracker.getTrackingScore() if self._parameters else float(found)
        return Result(self._box, min(max(0.0, score), 1.0), State.TRACKING if found else State.LOST)

    def _new(self) -> Any:
        try:
            return self._create(*self._parameters)  # type: ignore[misc]
        except cv2.error as error:
            raise BackendError(f"OpenCV cannot load {self.name}'s weights: {one_line(error)[:200]}") from error


@dataclass(frozen=True)
class TrackerSpec:
    """How to make a tracker; small enough to send to a worker process."""

    name: str
    """One of `PEERS`, a shipped model's name, or the path of a bundle."""
    backend: str = "auto"
    threads: int = 1
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Peers have none of our settings, and ignore these."""
    peers: Path | None = None
    """The folder with the peers' weights."""

    @property
    def is_peer(self) -> bool:
        return self.name in PEERS

    def make(self) -> AnyTracker:
        if self.is_peer:
            return OpenCvTracker(self.name, self.peers, self.threads)
        return Tracker(self.name, self.backend, self.threads, **self.settings)


def _bgr(frame: Frame) -> np.ndarray:
    """A frame that is already in OpenCV's order is not copied, so that a peer's time is its own."""
    return frame.pixels if frame.is_bgr else cv2.cvtColor(frame.rgb(), cv2.COLOR_RGB2BGR)
