import itertools
import random

import numpy as np
import pytest

from concattrk_ros import Box
from concattrk_ros.tracking.frame import Frame
from concattrk_ros.tracking.search import Search, outward
from concattrk_ros.tracking.snapshot import Snapshot
from support.scenes import FLIGHT, flight_frames


def test_the_sweep_covers_the_frame_once_from_home_outward():
    rng = random.Random(0)
    for _ in range(100):
        bounds = Box(0, 0, rng.randint(16, 900), rng.randint(16, 900))
        home = Box.around(rng.choice([0, bounds.w, rng.uniform(0, bounds.w)]), rng.uniform(0, bounds.h), 9, 9)
        width, height = rng.uniform(30, 400), rng.uniform(30, 400)
        cells = list(outward(bounds, home, width, height))
        assert len(set(cells)) == len(cells)
        assert sum(cell.intersection(bounds).area for cell in cells) == pytest.approx(bounds.area)
        assert all(cell.w <= width and cell.h <= height for cell in cells)
        assert cells[0].intersection(home).area > 0


def searching(frames):
    start = FLIGHT.target(0)
    search = Search(Snapshot(Frame(flight_frames(1)[0]), start), Box(0, 0, 640, 480))
    return [search.next_place(Frame(rgb), start, start, scan=True) for rgb in frames]


@pytest.mark.parametrize("covered", [3, 12, 21])
def test_the_first_look_after_a_lens_is_uncovered_is_at_the_target(covered):
    clear = np.roll(flight_frames(1)[0], 200, axis=1)
    place = searching([clear * 0] * covered + [clear])[-1]
    assert place.iou(FLIGHT.target(0).moved(200, 0)) > 0.3


def test_the_sweep_covers_the_frame_while_every_frame_differs():
    places = searching(np.full((480, 640, 3), 70 + 150 * (index % 2), np.uint8) for index in range(200))
    for x, y in itertools.product((0, 320, 640), (0, 240, 480)):
        assert any(max(abs(place.centre[0] - x), abs(place.centre[1] - y)) < 1.5 * place.side for place in places)
