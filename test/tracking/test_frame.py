import numpy as np
import pytest

from concattrk_ros.errors import InputError
from concattrk_ros.tracking.frame import PAD_RGB, Frame

RGB = np.random.RandomState(0).randint(0, 256, (60, 81, 3), np.uint8)


def test_an_unzoomed_crop_is_the_pixels_around_its_centre():
    assert np.array_equal(Frame(RGB).crop((20.5, 30.5), 1.0, 11), RGB[25:36, 15:26])


def test_a_point_lands_where_the_zoom_puts_it():
    rng = np.random.RandomState(1)
    for _ in range(50):
        picture = np.zeros((200, 200), np.uint8)
        x, y = rng.randint(90, 110, 2)
        picture[y - 4 : y + 4, x - 4 : x + 4] = 255
        centre, zoom = rng.uniform(95, 105, 2), rng.uniform(0.8, 1.5)
        weights = Frame(picture).crop(tuple(centre), zoom, 65)[..., 0].astype(float)
        found = [np.average(np.arange(65) - 32, weights=weights.sum(axis)) for axis in (0, 1)]
        assert found == pytest.approx((np.array([x, y]) - centre) * zoom, abs=0.15)


def test_every_layout_gives_the_same_crop():
    bgr, alpha = RGB[..., ::-1].copy(), np.full((60, 81, 1), 9, np.uint8)
    expected = Frame(RGB).crop((5.2, 50.7), 1.3, 63)
    assert tuple(expected[-1, 0]) == PAD_RGB
    for frame in (
        Frame(bgr, bgr=True),
        Frame(bgr[..., ::-1]),
        Frame(np.dstack([RGB, alpha])),
        Frame(np.dstack([bgr, alpha]), bgr=True),
        Frame(np.asfortranarray(RGB)),
    ):
        assert np.abs(frame.crop((5.2, 50.7), 1.3, 63).astype(int) - expected).max() <= 1
        assert np.array_equal(frame.rgb(), RGB)


@pytest.mark.parametrize(
    "pixels", [None, RGB.astype(np.float32), RGB[..., :2], RGB[None], RGB[:0], np.zeros((20, 9000), np.uint8)]
)
def test_other_arrays_are_refused(pixels):
    with pytest.raises(InputError, match="a frame"):
        Frame(pixels)


@pytest.mark.parametrize("channels", [1, 3, 4])
def test_a_dim_frame_is_amplified_for_the_network_alone(channels):
    pixels = np.full((90, 120, channels), 16, np.uint8)
    pixels[..., 3:] = 255
    frame = Frame(pixels)
    assert (frame.crop((60, 45), 1, 16) == 128).all()
    assert np.abs(frame.crop((-500, 45), 1, 16).astype(int) - 116).max() <= 12  # The padding stays as it is.
    assert (frame.rgb() == 16).all()
    assert (Frame(pixels * 4).crop((60, 45), 1, 16) == 64).all()


def test_a_lit_target_at_night_is_not_washed_out():
    pixels = np.full((400, 400, 3), 8, np.uint8)
    pixels[190:210, 190:200], pixels[190:210, 200:210] = 120, 240
    crop = Frame(pixels).crop((200, 200), 1, 64)
    assert crop[32, 26, 0] == pytest.approx(crop[32, 38, 0] / 2, abs=2)
