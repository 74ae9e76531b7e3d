"""The live logic, on the real tracker and a clock that the test turns."""

import pytest

from concattrk_ros.errors import BackendError
from concattrk_ros.tracking.frame import Frame
from concattrk_ros.tracking.session import Session
from support.scenes import FLIGHT, flight_frames

FRAMES = flight_frames(120)


class Live:
    """A 30 Hz camera, and a tracker that takes `inference_s` per frame."""

    def __init__(self, tracker, monkeypatch):
        self.now, self.shown, self.inference_s, self.reports = 0.0, 0, 0.005, []
        self.camera = lambda index: FRAMES[index]
        self.session = Session(tracker, lambda report: self.reports.append((self.now, report)), lambda: self.now)
        update = tracker.update
        monkeypatch.setattr(tracker, "update", lambda *inputs: self.wait(self.inference_s) or update(*inputs))

    def wait(self, seconds):
        until = self.now + seconds
        while (due := self.shown / 30) <= until:
            self.now = max(self.now, due)
            if self.camera:
                self.session.receive(Frame(self.camera(self.shown)), stamp(self.shown), self.shown)
            self.shown += 1
        self.now = until

    def run_until(self, seconds):
        while self.now < seconds:
            if not self.session.step():
                self.wait(0.002)
                self.session.check()
        return self.session.check()

    def boxes(self):
        return [(at, report) for at, report in self.reports if report.box]


def stamp(index):
    return 1000 + index / 30


@pytest.fixture
def live(tracker, monkeypatch):
    return Live(tracker, monkeypatch)


@pytest.fixture
def tracking(live):
    live.session.select(FLIGHT.target(0))
    assert live.run_until(0.3) == "tracking"
    return live


def test_a_slow_network_drops_frames_and_the_output_stays_young(tracking):
    tracking.inference_s = 0.1
    assert tracking.run_until(3) == "tracking"
    assert max(at - report.shot.arrived for at, report in tracking.boxes()) < 0.1 + 1 / 30 + 0.01
    assert tracking.session.counts["dropped_frames"] == pytest.approx(2.7 * 20, abs=4)


@pytest.mark.parametrize("inference_s", [0.005, 0.03, 0.1])
def test_a_late_selection_catches_up_and_reports_nothing_stale(live, inference_s):
    live.inference_s = inference_s
    assert live.run_until(1.95) == "idle"
    live.session.select(FLIGHT.target(0), stamp(0))
    assert live.run_until(3.6) == "tracking"
    for at, report in live.boxes():
        assert at - report.shot.arrived < 2 * inference_s + 0.04
        assert report.box.iou(FLIGHT.target(report.shot.header)) > 0.5


@pytest.mark.parametrize(
    ("drawn_on", "cause"),
    [(stamp(5), "no frame of the last 2 s"), (stamp(60) + 0.01, "no frame of the last"), (5000, "no frame stamped")],
    ids=["old", "unknown", "future"],
)
def test_a_selection_of_no_kept_frame_is_refused(tracking, caplog, drawn_on, cause):
    tracking.session.settings = tracking.session.settings.changed({"selection_wait": 0.2})
    tracking.run_until(2.5)
    tracking.session.select((300, 100, 50, 50), drawn_on)
    assert tracking.run_until(2.9) == "tracking"
    assert (tracking.session.report.track_id, tracking.session.counts["refused_selections"]) == (1, 1)
    assert cause in caplog.text


@pytest.mark.parametrize(("silence_s", "state"), [(1, "tracking"), (2.5, "idle")])
def test_a_selection_waits_briefly_for_a_first_frame(live, silence_s, state):
    live.camera = None
    live.session.select(FLIGHT.target(round(30 * silence_s) + 1))
    assert live.run_until(silence_s) == "no_camera"
    live.camera = lambda index: FRAMES[index]
    assert live.run_until(silence_s + 0.3) == state


def test_a_stalled_camera_withdraws_the_box_and_the_track_resumes(tracking):
    tracking.camera = None
    assert tracking.run_until(0.85) == "no_camera"
    assert tracking.reports[-1][1].box is None
    tracking.run_until(5.3)
    tracking.camera = lambda index: FRAMES[index - 140]
    assert tracking.run_until(6) == "tracking"
    assert tracking.session.report.track_id == 1


def test_a_frozen_picture_is_no_camera(tracking):
    tracking.camera = lambda index: FRAMES[9].copy()
    assert tracking.run_until(1.2) == "tracking"
    assert tracking.run_until(1.5) == "no_camera"
    assert not [at for at, _ in tracking.boxes() if at > 1.36]


def test_no_box_follows_a_stop_even_during_inference(tracking, monkeypatch):
    update = tracking.session.tracker.update
    monkeypatch.setattr(tracking.session.tracker, "update", lambda *inputs: tracking.session.stop() or update(*inputs))
    before = len(tracking.boxes())
    assert tracking.run_until(0.6) == "idle"
    assert len(tracking.boxes()) == before


def test_a_hung_network_is_not_tracking(tracking):
    tracking.wait(1.0)
    assert tracking.session.check() == "uncertain"
    assert tracking.reports[-1][1].box is None


def test_back_end_errors_are_counted_and_explained_once(tracking, monkeypatch, caplog):
    def fail(*_):
        raise BackendError("the GPU fell off the bus")

    with monkeypatch.context() as patch:
        patch.setattr(tracking.session.tracker.backend, "locate", fail)
        assert tracking.run_until(0.6) == "uncertain"
    assert tracking.session.counts["backend_errors"] > 5
    assert caplog.text.count("fell off") == 1
    assert tracking.run_until(0.9) == "tracking"


def test_giving_up_returns_to_idle(tracking):
    tracking.session.tracker.configure(give_up_after=0.5)
    tracking.camera = lambda index: FRAMES[0] * 0 + index % 2
    assert tracking.run_until(0.6) == "lost"
    assert tracking.run_until(1.0) == "idle"


@pytest.mark.parametrize("outage", [None, lambda _: FRAMES[9]], ids=["silent", "frozen"])
@pytest.mark.parametrize(("give_up_after", "state"), [(1.5, "idle"), (30, "tracking")])
def test_an_outage_counts_towards_giving_up(tracking, outage, give_up_after, state):
    tracking.session.tracker.configure(give_up_after=give_up_after)
    tracking.camera = outage
    assert tracking.run_until(3) == "no_camera"
    tracking.camera, boxes = lambda index: FRAMES[index - 81], len(tracking.boxes())
    assert tracking.run_until(3.6) == state
    assert (len(tracking.boxes()) > boxes) == (state == "tracking")


def test_an_outage_and_the_doubt_after_it_add_up(tracking):
    tracking.session.tracker.configure(give_up_after=3)
    tracking.camera = None
    assert tracking.run_until(2.8) == "no_camera"
    tracking.camera = lambda index: FRAMES[0] * 0 + index % 2
    assert tracking.run_until(3.1) == "lost"
    assert tracking.run_until(3.5) == "idle"
