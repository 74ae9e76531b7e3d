import numpy as np
import pytest

from concattrk_ros import Tracker
from concattrk_ros.errors import InputError
from support.scenes import FLIGHT, LITE, MODELS, flight_frames, follow

START = FLIGHT.target(0)


@pytest.mark.parametrize("model", MODELS)
def test_follows_a_moving_target(model):
    frames = flight_frames(60)
    untouched = frames[5].copy()
    for index, result in enumerate(follow(Tracker(model, "cpu"), frames, START)):
        assert result.state == "tracking"
        assert result.box.iou(FLIGHT.target(index)) > 0.6
        assert 0.5 < result.score <= 1
    assert np.array_equal(frames[5], untouched)


def test_a_result_is_immutable_plain_data(tracker):
    result = follow(tracker, flight_frames(2), np.array(START, np.float32))[-1]
    assert {type(value) for value in (*result.box, result.score)} == {float}
    assert f"{result.state}" == "tracking"
    with pytest.raises(AttributeError):
        result.score = 0


def test_a_new_track_owes_nothing_to_the_last(tracker):
    first = follow(tracker, flight_frames(30), START)
    follow(tracker, flight_frames(30)[::-1], (300, 50, 80, 80))
    assert follow(tracker, flight_frames(30), START) == first


def test_update_needs_a_target():
    with pytest.raises(InputError, match="start"):
        Tracker(LITE, "cpu").update(flight_frames(1)[0])


@pytest.mark.parametrize(
    ("box", "cause"),
    [
        ((10, 10, 0, 0), "empty"),
        ((10, 10, -5, 20), "empty"),
        ((float("nan"), 10, 20, 20), "not finite"),
        ((700, 10, 20, 20), "outside the 640x480"),
        ((638, 10, 20, 20), "too small"),
        ((0, 0, 500, 10), "too thin"),
        ((1, 2, 3), "four numbers"),
    ],
)
def test_a_bad_selection_is_refused_and_the_track_goes_on(tracker, box, cause):
    frames = flight_frames(6)
    expected = follow(tracker, frames, START)[-1]
    follow(tracker, frames[:5], START)
    with pytest.raises(InputError, match=cause):
        tracker.start(frames[4], box)
    assert tracker.update(frames[5], 5 / 30) == expected


@pytest.mark.parametrize(
    ("stamps", "refreshes"),
    [
        ([index / 30 for index in range(31)], 3),
        ([index / 15 for index in range(31)], 6),
        ([None] * 31, 3),
        ([0.0] * 31, 3),
        ([float("nan")] * 31, 3),
        ([10 + index / 30 for index in range(8)] + [index / 30 for index in range(23)], 3),
        ([5000 + index / 30 - 4295 * (index > 12) for index in range(31)], 3),
    ],
    ids=["30 Hz", "15 Hz", "missing", "zero", "nan", "looping bag", "wrapping clock"],
)
def test_the_template_is_refreshed_by_the_stamps(tracker, stamps, refreshes):
    tracker.configure(refresh_interval=1 / 3)
    results = follow(tracker, flight_frames(31), START, stamps)
    assert tracker.refreshes == refreshes
    assert all(result.state == "tracking" for result in results)
    assert results[-1].box.iou(FLIGHT.target(30)) > 0.6


@pytest.mark.parametrize(
    "gate",
    [
        {"similarity_low": 0.9999},
        {"similarity_low": -1, "similarity_high": 0},
        {"refresh_score": 1},
        {"refresh_rule": "off"},
    ],
)
def test_each_gate_stops_the_refresh(tracker, gate):
    tracker.configure(**gate)
    follow(tracker, flight_frames(30), START)
    assert tracker.refreshes == 0


def test_the_two_rules_part_at_the_second_refresh(tracker):
    runs = []
    for rule in ("anchored", "recursive"):
        tracker.configure(refresh_rule=rule, refresh_interval=1 / 3)
        runs.append(follow(tracker, flight_frames(30), START))
    assert runs[0][:21] == runs[1][:21]
    assert runs[0][21] != runs[1][21]


def test_a_caller_can_drive_the_refresh():
    tracker = Tracker(LITE, "cpu", auto_refresh=False)
    follow(tracker, flight_frames(30), START)
    assert tracker.refreshes == 0
    assert (tracker.refresh(), tracker.refresh(), tracker.refreshes) == (True, False, 1)


@pytest.mark.parametrize(
    "change", [{"window": 1.5}, {"window": "0.3"}, {"window": float("nan")}, {"windw": 0.3}, {"refresh_rule": "never"}]
)
def test_a_bad_setting_changes_nothing(tracker, change):
    before = tracker.settings
    with pytest.raises(InputError, match=next(iter(change))):
        tracker.configure(size_rate=0.1, **change)
    assert tracker.settings == before


def test_any_frames_and_stamps_give_a_finite_box_inside_the_frame(tracker):
    random = np.random.RandomState(0)

    def frame():
        rgb = flight_frames(30)[random.randint(30)]
        picture = [rgb, rgb[..., 1], np.zeros_like(rgb), random.randint(0, 256, rgb.shape, np.uint8)][random.randint(4)]
        return picture[: random.choice([16, 17, 200, 480]), : random.choice([16, 99, 640])]

    for _ in range(12):
        first = frame()
        tracker.start(first, (random.uniform(-4, 6), random.uniform(-4, 6), *random.choice([14, 40, 150], 2)))
        for _ in range(12):
            rgb = frame() if random.rand() < 0.5 else first
            box, score, _ = tracker.update(rgb, random.choice([None, 0.0, -1e9, 1e18, np.inf, random.rand()]))
            assert 0 <= score <= 1
            assert 0 < box.w <= rgb.shape[1]
            assert -1e-6 <= box.centre[1] <= rgb.shape[0] + 1e-6
