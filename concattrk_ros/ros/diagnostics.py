"""The tracker node's `/diagnostics`."""

from __future__ import annotations

import time

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from concattrk_ros.ros.subscriptions import OUTPUT_QUEUE
from concattrk_ros.tracking.result import State
from concattrk_ros.tracking.session import Report, Session

COUNTS = (
    "frames",
    "dropped_frames",
    "bad_frames",
    "bad_depth",
    "bad_camera_info",
    "bad_odometry",
    "withheld_targets",
    "other_camera_frames",
    "refused_selections",
    "backend_errors",
    "clock_stalls",
    "refreshes",
)
LEVELS = {
    State.UNCERTAIN: DiagnosticStatus.WARN,
    State.LOST: DiagnosticStatus.WARN,
    State.NO_CAMERA: DiagnosticStatus.ERROR,
}


class Diagnostics:
    """Rate and latency cover the time since the previous message; counts, the node's whole life."""

    def __init__(self, node: Node, session: Session) -> None:
        self._node, self._session = node, session
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", OUTPUT_QUEUE)
        self._times_s: list[tuple[float, float]] = []
        self._since = time.monotonic()
        self.clock_stopped = False

    def record(self, report: Report) -> None:
        """Call when a frame's box has gone out."""
        if report.result is not None:
            self._times_s.append((time.monotonic() - report.shot.arrived, report.tracker_s))

    def publish(self) -> None:
        session, now = self._session, time.monotonic()
        with session.lock:
            state, report = session.check(), session.report
            times_s, self._times_s = self._times_s, []
        latencies, in_tracker = 1000 * np.array(times_s or [(np.nan, np.nan)]).T
        percentiles = np.percentile(latencies, (50, 90, 99))
        values = {
            "model": session.tracker.bundle.name,
            "backend": session.tracker.backend.name,
            "track_id": report.track_id if report else 0,
            "score": f"{report.result.score if report and report.result else 0:.3f}",
            "rate_hz": f"{len(times_s) / (now - self._since):.1f}",
            **{f"latency_p{rank}_ms": f"{value:.2f}" for rank, value in zip((50, 90, 99), percentiles)},
            "overhead_p50_ms": f"{np.median(latencies - in_tracker):.2f}",
            **{name: session.counts[name] for name in COUNTS},
        }
        self._since = now
        status = DiagnosticStatus(
            level=LEVELS.get(state, DiagnosticStatus.WARN if self.clock_stopped else DiagnosticStatus.OK),
            name=f"{self._node.get_namespace().rstrip('/')}/{self._node.get_name()}".lstrip("/"),
            message=str(state),
            hardware_id=session.tracker.backend.description,
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(message)
