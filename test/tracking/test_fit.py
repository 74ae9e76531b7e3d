"""The reported box keeps the margins that the selection had."""

import pytest

from concattrk_ros import Tracker
from concattrk_ros.sources.synthetic import Car
from support.scenes import MODELS, box_of, follow, scene

CARS = [Car(200 + 3 * step, 200) for step in range(30)]


def last_result(tracker, selection, share):
    tracker.configure(selection_fit=share)
    return follow(tracker, (scene(car) for car in CARS), selection)[-1]


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("scale", [0.8, 1.3])
def test_a_tight_or_a_loose_selection_stays_so(model, scale):
    tracker = Tracker(model, "cpu")
    drawn, moved = (box_of(car).scaled(scale) for car in (CARS[0], CARS[-1]))
    fitted, plain = (last_result(tracker, drawn, share) for share in (0.8, 0))
    assert fitted.box.iou(moved) > plain.box.iou(moved) + 0.03
    assert fitted[1:] == plain[1:]


def test_a_sloppy_selection_still_gives_a_box_on_the_object(tracker):
    result = last_result(tracker, box_of(CARS[0]).scaled(1.5).moved(12, 6), 1)
    assert result.state == "tracking"
    assert result.box.distance(box_of(CARS[-1])) < 12
    assert result.box.iou(box_of(CARS[-1])) > 0.4


def test_a_selection_that_the_network_does_not_find_changes_no_box(tracker, monkeypatch):
    locate, rgb = tracker.backend.locate, scene(CARS[0])
    boxes = []
    for share in (0, 1):
        tracker.configure(selection_fit=share)
        with monkeypatch.context() as patch:
            patch.setattr(tracker.backend, "locate", lambda *inputs: locate(*inputs) * [[0.1], [1], [1], [1], [1]])
            tracker.start(rgb, box_of(CARS[0]).scaled(1.3))
        boxes.append(tracker.update(rgb).box)
    assert boxes[0] == boxes[1]
