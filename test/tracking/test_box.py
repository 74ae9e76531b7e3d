import random

import pytest

from concattrk_ros import Box
from concattrk_ros.errors import InputError


def random_box(rng):
    return Box(rng.uniform(-50, 50), rng.uniform(-50, 50), rng.uniform(1, 90), rng.uniform(1, 90))


@pytest.mark.parametrize(
    ("other", "iou"),
    [((0, 0, 10, 10), 1), ((5, 0, 10, 10), 1 / 3), ((2, 2, 5, 5), 0.25), ((10, 0, 5, 5), 0), ((3, 3, 0, 0), 0)],
)
def test_worked_overlaps(other, iou):
    assert Box(0, 0, 10, 10).iou(Box(*other)) == pytest.approx(iou)


def test_geometry_properties():
    rng = random.Random(0)
    for _ in range(500):
        a, b = random_box(rng), random_box(rng)
        assert 0 <= a.iou(b) == pytest.approx(b.iou(a))
        assert a.intersection(b).area <= min(a.area, b.area) + 1e-9
        assert Box.around(*a.centre, a.w, a.h) == pytest.approx(a)
        assert Box.between(a.x + a.w, a.y, a.x, a.y + a.h) == pytest.approx(a)


def test_any_usual_spelling_parses():
    rng = random.Random(1)
    for _ in range(200):
        box, separator = random_box(rng), rng.choice([",", ", ", " ", "\t", ";", " , "])
        assert Box.parse(rng.choice(["{}", " {} \r\n", "({})", "[ {} ]"]).format(separator.join(map(repr, box)))) == box


@pytest.mark.parametrize("text", ["", "1,2,3", "1,2,3,4,5", "1,,3,4", "a,b,c,d", "1,5 2,5 30,0 40,0"])
def test_other_text_is_refused(text):
    with pytest.raises(InputError, match="four numbers"):
        Box.parse(text)
