"""Following the target by its pixels between two looks of the network."""

import numpy as np
import pytest

from concattrk_ros import Box
from concattrk_ros.sources.synthetic import BLUE, Car
from concattrk_ros.tracking.frame import Frame
from concattrk_ros.tracking.patch import Patch
from support.scenes import FLIGHT, box_of, flight_frames, follow, scene

CAR = Car(200, 200)


def frames_looked_at(tracker, monkeypatch, frames, box, fps):
    locate, looks, numbers = tracker.backend.locate, [], []
    tracker.start(frames[0], box, 0.0)
    monkeypatch.setattr(tracker.backend, "locate", lambda *inputs: looks.append(1) or locate(*inputs))
    for number, rgb in enumerate(frames[1:], 1):
        looks.clear()
        assert tracker.update(rgb, number / fps).state == "tracking"
        numbers += [number] * bool(looks)
    return numbers


@pytest.mark.parametrize("seed", range(20))
def test_a_moved_target_is_found_to_a_fraction_of_its_size(seed):
    random = np.random.RandomState(seed)
    before = Car(200, 200, random.uniform(0, np.pi))
    dx, dy = random.uniform(-12, 12, 2)
    after = before._replace(x=before.x + dx, y=before.y + dy)
    found = Patch(Frame(scene(before)), box_of(before)).find(Frame(scene(after)), box_of(before))
    assert found.distance(box_of(after)) < 1.5
    assert found[2:] == box_of(before)[2:]


@pytest.mark.parametrize(
    "now",
    [scene(), scene(Car(200, 200, np.pi / 2)), scene(Car(200, 200, colour=BLUE)), scene(Car(222, 200)), 0 * scene()],
    ids=["gone", "turned", "another car", "out of reach", "black"],
)
def test_anything_but_the_same_picture_is_left_to_the_network(now):
    assert Patch(Frame(scene(CAR)), box_of(CAR)).find(Frame(now), box_of(CAR)) is None


def test_a_blank_patch_is_found_nowhere():
    blank, box = Frame(np.full((100, 100, 3), 90, np.uint8)), Box(30, 30, 30, 30)
    assert Patch(blank, box).find(blank, box) is None


@pytest.mark.parametrize(
    ("fps", "interval", "step"), [(30, 0.15, 4), (30, 0.11, 3), (15, 0.15, 2), (10, 0.15, 1), (30, 0, 1)]
)
def test_the_network_looks_as_often_as_the_interval_asks(tracker, monkeypatch, fps, interval, step):
    tracker.configure(look_interval=interval)
    assert frames_looked_at(tracker, monkeypatch, [scene(CAR)] * 14, box_of(CAR), fps) == list(range(1, 14, step))


def test_the_network_sees_every_frame_while_a_twin_is_near(tracker, monkeypatch):
    frames = [scene(CAR, Car(330, 200))] * 10
    assert frames_looked_at(tracker, monkeypatch, frames, box_of(CAR), 30) == list(range(1, 10))


@pytest.mark.parametrize("seen", range(5, 9))
def test_a_target_that_vanishes_between_two_looks_is_not_reported_once_more(tracker, seen):
    results = follow(tracker, [scene(CAR)] * seen + [scene()], box_of(CAR))
    assert results[-2].state == "tracking"
    assert results[-1].state != "tracking"


def test_boxes_between_looks_are_as_good_as_the_networks(tracker):
    def mean_overlap():
        results = follow(tracker, flight_frames(60), FLIGHT.target(0))
        return np.mean([result.box.iou(FLIGHT.target(index)) for index, result in enumerate(results)])

    with_patches = mean_overlap()
    tracker.configure(look_interval=0)
    assert with_patches > mean_overlap() - 0.02
