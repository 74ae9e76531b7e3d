"""Losing the target and finding it again, on drawn scenes."""

import tracemalloc

import cv2
import numpy as np
import pytest

from concattrk_ros import Box, Tracker
from concattrk_ros.errors import BackendError
from concattrk_ros.sources.synthetic import RED, Car
from concattrk_ros.tracking.frame import Frame
from concattrk_ros.tracking.twin import Twin, repeated_nearby
from support.scenes import FLIGHT, LITE, MODELS, box_of, flight_frames, follow, scene

START = FLIGHT.target(0)
GRACE = 6  # 0.2 s.


def tracked(results):
    return [result.box for result in results if result.state == "tracking"]


@pytest.fixture(scope="module", params=MODELS)
def each_model(request):
    return Tracker(request.param, "cpu")


@pytest.mark.parametrize("level", [0, 128])
def test_a_covered_lens_is_lost_at_once_and_changes_nothing(each_model, level):
    held = follow(each_model, flight_frames(15), START)[-1]
    refreshes, picture = each_model.refreshes, each_model.template_picture
    noise = np.random.RandomState(0).randint(0, 4, (15, 480, 640, 3), np.uint8)
    results = [each_model.update(level + each) for each in noise]
    assert not tracked(results)
    assert results[-1].state == "lost"
    assert results[-1].box.distance(held.box) < held.box.side  # It coasts, and follows no noise.
    assert each_model.refreshes == refreshes
    assert each_model.template_picture is picture
    assert [each_model.update(rgb) for rgb in flight_frames(40)[30:]][-1].state == "tracking"


def test_300_black_frames_keep_size_memory_and_work_bounded(tracker, monkeypatch):
    held, black = follow(tracker, flight_frames(15), START)[-1], np.zeros((480, 640, 3), np.uint8)
    locate, looks = tracker.backend.locate, []
    monkeypatch.setattr(tracker.backend, "locate", lambda *inputs: looks.append(1) or locate(*inputs))
    results = [tracker.update(black) for _ in range(100)]
    tracemalloc.start()
    results += [tracker.update(black) for _ in range(200)]
    grown = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert {result.state for result in results} == {"lost"}
    assert all(result.box[2:] == pytest.approx(held.box[2:], rel=0.02) for result in results)
    assert len(looks) <= 2 * 300
    assert grown < 200_000


@pytest.mark.parametrize(("dx", "dy"), [(-1, 0), (1, 0), (0, -1), (0, 1)])
def test_leaving_by_each_edge_is_lost(tracker, dx, dy):
    cars = [Car(160 + 8 * dx * step, 160 + 8 * dy * step) for step in range(40)]
    results = follow(tracker, (scene(car, size=(320, 320)) for car in cars), box_of(cars[0]))
    gone = next(step for step, car in enumerate(cars) if not box_of(car).intersection(Box(0, 0, 320, 320)).area)
    assert results[10].state == "tracking"
    assert not tracked(results[gone + GRACE :])
    assert results[-1].state == "lost"


def test_a_jump_of_three_sizes_is_recovered_within_half_a_second(each_model):
    frames = flight_frames(30)
    results = follow(each_model, frames[:15] + [np.roll(rgb, 200, axis=1) for rgb in frames[15:]], START)
    assert results[-1].state == "tracking"
    assert results[-1].box.iou(FLIGHT.target(29).moved(200, 0)) > 0.5


@pytest.mark.parametrize("scale", [0.7, 1.0, 1.4])
def test_a_target_is_found_across_the_frame_and_at_another_scale(tracker, scale):
    before, after = Car(150, 120), Car(600, 330)
    returned = cv2.resize(scene(after), None, fx=scale, fy=scale)[:540, :960]
    returned = np.pad(returned, ((0, 540 - len(returned)), (0, 960 - returned.shape[1]), (0, 0)))
    results = follow(tracker, [scene(before)] * 15 + [scene()] * 30 + [returned] * 45, box_of(before))
    assert not tracked(results[15:45])
    assert results[-1].state == "tracking"
    assert results[-1].box.iou(Box(*(scale * value for value in box_of(after)))) > 0.5
    states = [str(result.state) for result in results[45:]]
    assert states[states.index("tracking") - 2 : states.index("tracking")] == ["uncertain"] * 2  # Confirmed first.


@pytest.mark.parametrize("colour", [RED, (190, 60, 40), (200, 110, 40)], ids=["twin", "similar", "orange"])
@pytest.mark.parametrize("gap", [70, 160])
@pytest.mark.parametrize("seen_before", [False, True])
def test_a_look_alike_beside_the_returning_target_is_never_tracked(tracker, colour, gap, seen_before):
    before, after, stranger = Car(200, 200), Car(500, 200), Car(500, 200 + gap, colour=colour)
    present = [stranger] if seen_before else []
    frames = [scene(before, *present)] * 15 + [scene(*present)] * 60 + [scene(after, stranger)] * 45
    results = follow(tracker, frames, box_of(before))
    assert results[14].state == "tracking"
    assert not tracked(results[15:75])
    assert all(box.iou(box_of(after)) > 0.5 for box in tracked(results[75:]))


@pytest.mark.parametrize("gap", [34, 52], ids=["touching", "next lane"])
def test_a_crossing_twin_makes_it_uncertain_and_is_never_tracked(tracker, gap):
    cars = [(Car(200 + 5 * step, 200), Car(650 - 5 * step, 200 + gap)) for step in range(85)]
    results = follow(tracker, (scene(*pair) for pair in cars), box_of(cars[0][0]))
    assert "uncertain" in {result.state for result in results[35:55]}
    for result, (car, _) in zip(results, cars):
        assert result.state != "tracking" or result.box.iou(box_of(car)) > 0.3
    assert results[-1].state == "tracking" or gap == 34


@pytest.mark.parametrize(("gap", "speed", "twin_speed"), [(0, 5, -5), (0, 0, 4), (20, 5, -5), (34, 2, 6)])
def test_a_twin_that_drives_over_the_target_does_not_take_the_track_away(each_model, gap, speed, twin_speed):
    cars = [(Car(400 + speed * step, 200), Car(400 + twin_speed * step, 200 + gap)) for step in range(-35, 35)]
    results = follow(each_model, (scene(*pair, size=(800, 400)) for pair in cars), box_of(cars[0][0]))
    assert results[10].state == "tracking"
    for result, (car, _) in zip(results, cars):
        assert result.state != "tracking" or result.box.iou(box_of(car)) > 0.1


def test_a_twin_is_found_by_its_pattern_and_a_lone_target_has_none():
    car, twin = Car(200, 200), Car(310, 220)
    assert repeated_nearby(Frame(scene(car, twin)), box_of(car)).iou(box_of(twin)) > 0.7
    assert repeated_nearby(Frame(scene(car)), box_of(car)) is None


@pytest.mark.parametrize(("speed", "side", "swapped"), [(4, -70, True), (4, 70, False), (0, -150, False)])
def test_a_twin_that_comes_out_on_the_side_it_went_in_has_changed_places(speed, side, swapped):
    box, twin = Box(400, 200, 60, 30), Twin(Box(400, 200, 60, 30))
    for step in range(50):
        twin.course(1 / 30)
        twin.observe(box, box, box.moved(speed * step - 150, 0) if step < 20 else None, 1 / 30, trusted=True)
    assert twin.turned_back(box, box.moved(side, 0)) == swapped


def test_after_a_stall_the_target_is_found_at_the_new_resolution(tracker):
    follow(tracker, flight_frames(15), START)
    frames = [cv2.resize(rgb, None, fx=1.5, fy=1.5) for rgb in flight_frames(50)[35:]]
    results = [tracker.update(rgb, 5.5 + index / 30) for index, rgb in enumerate(frames)]
    assert results[0].state != "tracking"
    assert results[-1].state == "tracking"
    assert results[-1].box.iou(Box(*(1.5 * value for value in FLIGHT.target(49)))) > 0.6


def test_it_gives_up_and_waits_for_a_new_selection(tracker):
    tracker.configure(give_up_after=0.5)
    car = Car(200, 200)
    results = follow(tracker, [scene(car)] * 5 + [scene()] * 20 + [scene(car)] * 10, box_of(car))
    assert tracker.gave_up
    assert {result.state for result in results[20:]} == {"lost"}
    assert follow(tracker, [scene(car)] * 2, box_of(car))[-1].state == "tracking"
    assert not tracker.gave_up


def test_a_selection_of_plain_ground_is_never_tracking(each_model):
    frames = flight_frames(25)
    assert not tracked(follow(each_model, frames, (60, 120, 40, 40)))


def test_a_reused_buffer_gives_the_same_results(tracker):
    def refilled(frames, buffer):
        for rgb in frames:
            buffer[:] = rgb
            yield buffer

    frames = [scene(Car(150, 120))] * 15 + [scene()] * 10 + [scene(Car(600, 330))] * 15
    expected = follow(tracker, frames, box_of(Car(150, 120)))
    assert follow(tracker, refilled(frames, frames[0].copy()), box_of(Car(150, 120))) == expected


@pytest.mark.parametrize("failing", [("locate",), ("locate", "encode")])
def test_nan_from_the_network_touches_neither_box_nor_template(monkeypatch, failing):
    tracker, still = Tracker(LITE, "cpu", look_interval=0), scene(Car(200, 200))
    held, refreshes = follow(tracker, [still] * 15, box_of(Car(200, 200)))[-1], tracker.refreshes
    with monkeypatch.context() as patch:
        for name in failing:
            graph = getattr(tracker.backend, name)
            patch.setattr(tracker.backend, name, lambda *inputs, graph=graph: graph(*inputs) * np.nan)
        for _ in range(15):
            result = tracker.update(still)
            assert (result.state, result.score, result.box) == ("lost", 0, held.box)
        if "encode" in failing:
            with pytest.raises(BackendError, match="NaN"):
                tracker.start(still, (10, 10, 50, 50))
    assert tracker.refreshes == refreshes
    assert [tracker.update(still) for _ in range(5)][-1].state == "tracking"
