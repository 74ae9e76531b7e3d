import random

import pytest

from concattrk_ros import Box
from concattrk_ros.tracking.search import outward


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
