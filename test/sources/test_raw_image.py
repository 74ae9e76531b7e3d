import array
from types import SimpleNamespace

import numpy as np
import pytest

from concattrk_ros.errors import InputError
from concattrk_ros.sources.raw_image import colour_view, depth_view

RGB = np.random.RandomState(0).randint(0, 256, (20, 641, 3), np.uint8)


def image(pixels, encoding, padding=0, **fields):
    rows = np.pad(np.ascontiguousarray(pixels).reshape(len(pixels), -1).view(np.uint8), ((0, 0), (0, padding)))
    values = {"height": len(pixels), "width": pixels.shape[1], "step": rows.shape[1], "is_bigendian": 0, **fields}
    return SimpleNamespace(encoding=encoding, data=array.array("B", rows.tobytes()), **values)


@pytest.mark.parametrize("padding", [0, 1, 7])
@pytest.mark.parametrize(
    ("encoding", "channels"),
    [("rgb8", [0, 1, 2]), ("bgr8", [2, 1, 0]), ("rgba8", [0, 1, 2, 0]), ("bgra8", [2, 1, 0, 0])],
)
def test_colour_is_a_view_of_the_right_pixels(encoding, channels, padding):
    message = image(RGB[..., channels], encoding, padding)
    frame = colour_view(message)
    assert np.array_equal(frame.crop((630.5, 10.5), 1.0, 11), RGB[5:16, 625:636])
    assert np.shares_memory(frame.pixels, np.frombuffer(message.data, np.uint8))


def test_mono_becomes_grey():
    assert np.array_equal(colour_view(image(RGB[..., 0], "mono8", 3)).rgb(), RGB[..., [0, 0, 0]])


@pytest.mark.parametrize(
    ("fields", "cause"), [({"height": 21}, "bytes of data"), ({"step": 1922}, "rows of only"), ({"width": 0}, "sides")]
)
def test_an_inconsistent_message_is_refused(fields, cause):
    with pytest.raises(InputError, match=cause):
        colour_view(image(RGB, "rgb8", **fields))


@pytest.mark.parametrize(
    ("dtype", "encoding", "value"), [("<u2", "16UC1", 2500), (">u2", "16UC1", 2500), ("<f4", "32FC1", 2.5)]
)
def test_depth_is_in_metres(dtype, encoding, value):
    values, unit = depth_view(image(np.full((20, 30), value, dtype), encoding, 4, is_bigendian=dtype[0] == ">"))
    assert values[19, 29] * unit == pytest.approx(2.5)
