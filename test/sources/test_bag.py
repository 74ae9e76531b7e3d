import numpy as np
import pytest

from concattrk_ros.errors import InputError
from concattrk_ros.sources.opener import open_source
from support.bags import FIRST_STAMP_S, write_bag
from support.scenes import flight_frames

DEPTH = ("16UC1", [np.zeros((480, 640), np.uint16)] * 3)


@pytest.mark.parametrize("encoding", ["rgb8", "png"])
def test_the_colour_topic_is_found(tmp_path, encoding):
    bag = write_bag(tmp_path / "flight", {"/depth": DEPTH, "/colour": (encoding, flight_frames(3))})
    frames, stamps = zip(*open_source(bag, 30))
    assert all(np.array_equal(frame.rgb(), rgb) for frame, rgb in zip(frames, flight_frames(3)))
    assert np.subtract(stamps, FIRST_STAMP_S) == pytest.approx([0, 1 / 30, 2 / 30], abs=1e-6)


def test_two_cameras_need_a_choice(tmp_path):
    bag = write_bag(tmp_path / "flight", {"/a": ("rgb8", flight_frames(3)), "/b": ("rgb8", flight_frames(2))})
    with pytest.raises(InputError, match="/a, /b"):
        open_source(bag, 30)
    assert len(list(open_source(bag, 30, "/b"))) == 2


def test_another_kind_of_file_is_refused(tmp_path):
    (tmp_path / "x.bag").write_text("not a bag")
    with pytest.raises(InputError, match="as a bag"):
        open_source(tmp_path / "x.bag", 30)
