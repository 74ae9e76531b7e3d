"""The tracker on a live camera: the newest frame only, selections that come late, and a camera that stops."""

from __future__ import annotations

import logging
import threading
import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Callable, NamedTuple

from concattrk_ros.errors import ConcatTrkError, InputError
from concattrk_ros.options import Options, option
from concattrk_ros.tracking.box import Box
from concattrk_ros.tracking.frame import Frame
from concattrk_ros.tracking.history import FrameHistory, Shot
from concattrk_ros.tracking.result import Result, State
from concattrk_ros.tracking.selection import checked_box
from concattrk_ros.tracking.tracker import Tracker

CATCH_UP_SPEED = 3.0
"""How many times faster than the camera a late selection is brought up to date."""
PROBLEM_LOG_INTERVAL_S = 2.0

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class SessionSettings(Options):
    camera_timeout: float = option(0.5, "Without a frame for this long, the state is no_camera.", (0.05, 60.0), "s")
    frozen_timeout: float = option(1.0, "The same picture for this long is no_camera too.", (0.05, 86400.0), "s")
    selection_max_age: float = option(
        2.0, "A box may be drawn on a frame this old. Frames are kept that long, up to 1 GiB.", (0.0, 10.0), "s"
    )
    selection_wait: float = option(2.0, "How long a selection waits for a frame that has not come.", (0.0, 60.0), "s")


class Report(NamedTuple):
    """What is known about one frame."""

    shot: Shot
    state: State
    result: Result | None
    track_id: int
    tracker_s: float = 0.0
    """How long the tracker took over it."""

    @property
    def box(self) -> Box | None:
        """The only box that may go to a controller: there is none unless the state is `tracking`."""
        return self.result.box if self.result and self.state is State.TRACKING else None


class _Selection(NamedTuple):
    box: Box
    stamp: float | None
    received: float
    deadline: float


class Session:
    """One thread calls `work` or `step`, and it alone runs the tracker; any thread may call the rest.

    `on_report` hears of each frame that is handled, and of each change of state between frames. Calls to it
    never overlap, and none carries a box once `stop` has returned.
    """

    def __init__(
        self, tracker: Tracker, on_report: Callable[[Report], None], clock: Callable[[], float] = time.monotonic
    ) -> None:
        self.tracker = tracker
        self.settings = SessionSettings()
        self.counts: Counter[str] = Counter()
        self.report: Report | None = None
        """The latest."""
        self.lock = threading.Condition()
        """Hold it to act on `state` or `report` before they can change."""
        self._on_report, self._clock = on_report, clock
        self._history = FrameHistory()
        self._began = clock()
        self._selections: list[_Selection] = []
        self._handled: Shot | None = None
        self._reported_at = self._held_at = self._began
        self.began: tuple[Box, Shot] | None = None
        """The box and the frame that the latest track started on, which a late selection puts in the past."""
        self._track_id = self._stops = 0
        self._active = self._catching_up = self._refresh_due = self._closed = self._interrupted = False
        self._step_s = 0.0
        self._explained_at: dict[str, float] = {}

    def receive(self, frame: Frame, stamp: float, header: Any = None, arrived: float | None = None) -> None:
        with self.lock:
            now = self._clock() if arrived is None else arrived
            self._count_outage(now)
            self._history.add(frame, stamp, now, header)
            self.counts["frames"] += 1
            self.lock.notify()
            if not (self._selections or self._catching_up):
                self._history.forget_before(now - self.settings.selection_max_age)
            else:
                self._history.forget_before(now - 2 * self.settings.selection_max_age)

    def select(self, box: Iterable[float], stamp: float | None = None, *, wait_s: float | None = None) -> None:
        """Start a new track on the frame with this stamp, or on the newest. A refusal leaves the current track."""
        with self.lock:
            now = self._clock()
            deadline = now + (self.settings.selection_wait if wait_s is None else wait_s)
            try:
                selection = _Selection(checked_box(box), stamp, now, deadline)
            except InputError as error:
                self.problem("refused_selections", str(error))
                return
            self._selections = [*self._selections[-7:], selection]
            self.lock.notify()

    def stop(self) -> None:
        with self.lock:
            self._stops += 1
            self._selections, self._active, self._catching_up = [], False, False
            self.check()

    def request_refresh(self) -> None:
        """Have the template refreshed between two frames."""
        with self.lock:
            self._refresh_due = self._active
            self.lock.notify()

    def problem(self, kind: str, explanation: str) -> None:
        """Count a fault, and explain it unless that was done a moment ago. Refused selections are always new."""
        with self.lock:
            self.counts[kind] += 1
            now, key = self._clock(), kind + explanation[:200] if kind == "refused_selections" else kind
            self._explained_at = {k: at for k, at in self._explained_at.items() if now - at < PROBLEM_LOG_INTERVAL_S}
            if key not in self._explained_at and len(self._explained_at) < 16:
                self._explained_at[key] = now
                logger.warning("%s (%s: %d)", explanation, kind.replace("_", " "), self.counts[kind])

    def check(self) -> State:
        """The state now. Call it regularly: this is what notices that frames, or results, have stopped."""
        with self.lock:
            self._count_outage(self._clock())
            state = self._state()
            if self.report and self.report.state is not state:
                self._publish(self.report.shot, None, state)
            if self._selections:
                self.lock.notify()
            return state

    def work(self) -> None:
        """Handle frames until `close`."""
        while True:
            with self.lock:
                while not self._closed and (job := self._next_job()) is None:
                    self.lock.wait()
                if self._closed:
                    return
            assert job is not None
            self._run(job)

    def step(self) -> bool:
        """Do the next piece of work, if there is one."""
        with self.lock:
            job = self._next_job()
        if job is not None:
            self._run(job)
        return job is not None

    def close(self) -> None:
        with self.lock:
            self._closed = True
            self.lock.notify()

    def _camera_alive(self, now: float) -> bool:
        newest = self._history.newest
        return (
            newest is not None
            and now - newest.arrived <= self.settings.camera_timeout
            and newest.arrived - self._history.changed_at <= self.settings.frozen_timeout
        )

    def _count_outage(self, now: float) -> None:
        """The tracker counts only the doubt that it has seen frames of, so after an outage this clock decides."""
        self._interrupted |= not self._camera_alive(now)
        if self._active and self._interrupted and now - self._held_at > self.tracker.settings.give_up_after:
            self._give_up()

    def _give_up(self) -> None:
        logger.warning("track %d is given up: waiting for a new selection", self._track_id)
        self._active = False

    def _state(self) -> State:
        now = self._clock()
        if not self._camera_alive(now) and (self._history.newest or now - self._began > self.settings.camera_timeout):
            return State.NO_CAMERA
        if not self._active:
            return State.IDLE
        result = self.report.result if self.report and self.report.track_id == self._track_id else None
        if result is None or now - self._reported_at > self.settings.camera_timeout + self._step_s:
            return State.UNCERTAIN
        return result.state

    def _next_job(self) -> Callable[[], None] | None:
        newest, stops = self._history.newest, self._stops
        for selection in self._selections:
            try:
                chosen = self._frame_for(selection)
            except InputError as error:
                self._selections = [other for other in self._selections if other is not selection]
                self.problem("refused_selections", str(error))
                continue
            if chosen is not None:
                self._selections = self._selections[self._selections.index(selection) + 1 :]
                return lambda: self._start(chosen, selection.box, stops)
        if self._refresh_due:
            self._refresh_due = False
            return self._refresh
        if newest is None or newest is self._handled:
            return None
        shot = newest
        if self._catching_up and self._handled:
            shot = self._history.after(self._handled, CATCH_UP_SPEED * self._step_s)
        elif self._handled:
            self.counts["dropped_frames"] += shot.number - self._handled.number - 1
        self._handled = shot
        if self._active and newest.arrived - self._history.changed_at <= self.settings.frozen_timeout:
            return lambda: self._update(shot, stops)
        self._catching_up = False
        self._publish(shot, None, self._state())
        return None

    def _frame_for(self, selection: _Selection) -> Shot | None:
        """None while the frame may still come."""
        now, newest, max_age = self._clock(), self._history.newest, self.settings.selection_max_age
        if selection.stamp is None:
            if self._camera_alive(now):
                return newest
        elif (shot := self._history.find(selection.stamp)) and newest:
            if selection.received - shot.arrived <= max_age or (shot is newest and self._camera_alive(now)):
                return shot
            raise InputError(f"the selection's frame is {now - shot.arrived:.1f} s old; the limit is {max_age:g} s")
        elif newest and selection.stamp < newest.stamp:
            raise InputError(
                f"the selection's stamp, {selection.stamp:.3f}, is that of no frame of the last {max_age:g} s "
                f"(the newest is {newest.stamp:.3f})"
            )
        if now > selection.deadline:
            wanted = "no live frame" if selection.stamp is None else f"no frame stamped {selection.stamp:.3f}"
            raise InputError(f"{wanted} came within {selection.deadline - selection.received:g} s of the selection")
        return None

    def _run(self, job: Callable[[], None]) -> None:
        try:
            job()
        except InputError as error:
            self.problem("refused_selections", str(error))
        except ConcatTrkError as error:
            self.problem("backend_errors", str(error))

    def _start(self, shot: Shot, box: Box, stops: int) -> None:
        began = self._clock()
        result = self.tracker.start(shot.frame, box, shot.stamp)
        with self.lock:
            if stops == self._stops:
                self._track_id, self.began = self._track_id + 1, (result.box, shot)
                self._active, self._catching_up, self._refresh_due, self._handled = True, True, False, shot
                self._held_at, self._interrupted = began, False
                self._step_s = self._step_s or self._clock() - began
                self._finish(shot, result, self._clock() - began)
                logger.info("track %d starts at %s", self._track_id, result.box)
                if result.state is not State.TRACKING:
                    logger.warning("the selection does not stand out from its surroundings: it will stay uncertain")

    def _update(self, shot: Shot, stops: int) -> None:
        began, result = self._clock(), None
        try:
            result = self.tracker.update(shot.frame, shot.stamp)
        finally:
            spent = self._clock() - began
            with self.lock:
                self._step_s += 0.2 * (spent - self._step_s)
                if stops == self._stops:
                    self._finish(shot, result, spent)

    def _refresh(self) -> None:
        self.counts["refreshes"] += self.tracker.refresh()

    def _finish(self, shot: Shot, result: Result | None, spent: float) -> None:
        """A result from a frame that was already old when work on it began is never reported."""
        newest, now = self._history.newest, self._clock()
        if self._catching_up and shot is not newest and now - shot.arrived > 2 * self._step_s + 0.02:
            self.check()
            return
        self._catching_up = False
        if self.tracker.gave_up:
            self._give_up()
        self._reported_at = now
        if not self._camera_alive(now):
            state = State.NO_CAMERA
        else:
            state = State.IDLE if not self._active else result.state if result else State.UNCERTAIN
        if state is State.TRACKING:
            self._held_at, self._interrupted = now, False
        self._publish(shot, result, state, spent)

    def _publish(self, shot: Shot, result: Result | None, state: State, spent: float = 0.0) -> None:
        self.report = Report(shot, state, result, self._track_id, spent)
        self._on_report(self.report)
