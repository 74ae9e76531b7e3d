import numpy as np
import pytest

from concattrk_ros import Box, Result, State
from concattrk_ros.drawing import annotated, without_target

TEMPLATE = np.full((127, 127, 3), 200, np.uint8)


@pytest.mark.parametrize(("box", "row"), [(Box(100, 100, 40, 40), 40), (Box(590, 10, 40, 40), -40)])
def test_the_template_moves_out_of_the_targets_way(box, row):
    picture = annotated(np.zeros((480, 640, 3), np.uint8), Result(box, 0.9, State.TRACKING), TEMPLATE)
    assert (picture[row, -30, 0], picture[-row, -30, 0]) == (200, 0)


def test_the_smallest_frame_can_be_drawn_on_and_is_not_changed():
    rgb = np.zeros((16, 16, 3), np.uint8)
    assert annotated(rgb, without_target(State.NO_CAMERA), TEMPLATE).any()
    assert not rgb.any()
