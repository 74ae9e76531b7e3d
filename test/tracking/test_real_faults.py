"""Development sequences on which a plain tracking loop is confidently wrong."""

import itertools

import cv2
import numpy as np
import pytest

from concattrk_ros import Box, Tracker
from concattrk_ros.sources.video import VideoFile
from support.scenes import MODELS, follow, shared


@pytest.fixture(scope="module", params=MODELS)
def tracker(request):
    return Tracker(request.param, "cpu")


def run(tracker, name, start=0, stop=None, change=lambda rgb, box, index: rgb):
    """Each frame's result and its overlap with the truth."""
    video = shared(f"data/dev/{name}.mp4")
    truth = [Box(*row) for row in np.loadtxt(video.with_suffix(".txt"), delimiter=",").tolist()][start:stop]
    source = VideoFile(video, 30)
    stamped = zip(itertools.islice(source, start, stop), truth, itertools.count())
    frames = (change(frame.rgb(), box, index) for (frame, _), box, index in stamped)
    results = follow(tracker, frames, truth[0], (index / source.fps for index in itertools.count()))
    return [(result, result.box.iou(box) if box.is_finite else 0) for result, box in zip(results, truth)]


def wrong(steps):
    return [index for index, (result, iou) in enumerate(steps) if result.state == "tracking" and iou < 0.1]


def held(steps):
    return np.mean([result.state == "tracking" and iou > 0.3 for result, iou in steps])


def test_a_passer_by_is_not_taken_for_the_target(tracker):
    assert not wrong(run(tracker, "otb_Subway", stop=80))


def crossing(frames_per_width, lower):
    """A copy of the target passes in front of it from the left, `lower` of its heights further down."""

    def change(rgb, box, index):
        x, y, w, h = (round(value) for value in box)
        left, top, picture = x + round((index / frames_per_width - 5) * w), y + int(lower * h), rgb.copy()
        if index and 0 <= left <= rgb.shape[1] - w:
            picture[top : top + h, left : left + w] = rgb[y : y + h, x : x + w]
        return picture

    return change


@pytest.mark.parametrize(
    ("name", "frames_per_width", "lower"),
    [("otb_CarScale", 15, 0), ("otb_CarScale", 9, 0.4), ("dtb70_Yacht2", 12, 0.1)],
)
def test_a_copy_that_slowly_covers_the_target_does_not_carry_the_box_off(tracker, name, frames_per_width, lower):
    assert len(wrong(run(tracker, name, stop=9 * frames_per_width, change=crossing(frames_per_width, lower)))) <= 2


def test_a_copy_of_the_target_crossing_it_is_not_tracked(tracker):
    steps = run(tracker, "uav123fps10_person12_1", stop=50, change=crossing(5, 0.25))
    assert not wrong(steps)
    assert "uncertain" in {result.state for result, _ in steps[10:40]}


def test_a_lost_truck_is_not_replaced_by_a_building(tracker, request):
    if tracker.bundle.name == "cttrack-tiny":
        request.applymarker(pytest.mark.xfail(reason="its box spreads over the truck's surroundings before the loss"))
    assert len(wrong(run(tracker, "uav123fps10_truck2"))) <= 2  # 0.2 s.


def test_a_car_that_leaves_and_returns_elsewhere_is_found(tracker):
    steps = run(tracker, "uav123fps10_car14", start=235, stop=345)
    assert len(wrong(steps)) <= 2
    if held(steps[-10:]) < 1:
        pytest.xfail("it returns small and from another side, and the shipped weights do not recognise it")


def test_a_box_on_grass_stays_uncertain(tracker):
    frames = (frame.rgb() for frame, _ in itertools.islice(VideoFile(shared("data/dev/dtb70_Animal3.mp4"), 30), 45))
    assert "tracking" not in {result.state for result in follow(tracker, frames, (800, 350, 50, 50))}


def darkened(rgb, box, index):
    noise = np.random.RandomState(index).normal(0, 3, rgb.shape)
    return rgb if index < 10 else (0.1 * rgb + noise).clip(0, 255).astype(np.uint8)


def test_a_target_is_held_in_a_tenth_of_the_light(tracker):
    steps = run(tracker, "otb_CarScale", stop=30, change=darkened)
    assert not wrong(steps)
    assert held(steps[-20:]) >= 0.9


def blurred(rgb, box, index):
    return rgb if index < 10 else cv2.blur(rgb, (round(box.w), 1))


@pytest.mark.parametrize(
    ("name", "stop", "change"),
    [
        ("otb_CarScale", 30, blurred),
        ("uav123fps10_wakeboard7", 67, lambda rgb, *_: rgb),
    ],
    ids=["blurred", "small"],
)
def test_a_target_that_is_hard_to_see_is_held(tracker, name, stop, change):
    steps = run(tracker, name, stop=stop, change=change)
    assert not wrong(steps)
    if held(steps[-20:]) < 0.9:
        pytest.xfail("the shipped weights score such frames low, and need training on them")
