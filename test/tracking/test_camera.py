import cv2
import numpy as np
import pytest

from concattrk_ros import Box
from concattrk_ros.errors import InputError
from concattrk_ros.tracking.camera import DepthSettings, Lens, target_depth

MATRIX = np.array([[600.0, 0, 321], [0, 610, 238], [0, 0, 1]])
BOX = Box(300, 200, 60, 100)


@pytest.mark.parametrize(
    ("model", "terms"),
    [
        ("plumb_bob", [0.0] * 5),
        ("plumb_bob", [-0.3, 0.1, 0.002, -0.001, 0.0]),
        ("rational_polynomial", [0.1, 0.02, 0, 0, 0, 0.3, 0.01, 0]),
        ("equidistant", [0.05, -0.01, 0.003, 0.0]),
    ],
)
def test_a_ray_undoes_the_projection(model, terms):
    lens = Lens((640, 480), MATRIX.ravel(), model, terms)
    project = cv2.fisheye.projectPoints if model == "equidistant" else cv2.projectPoints
    for x, y in np.random.RandomState(0).uniform(-0.45, 0.45, (40, 2)):
        point = np.array([x, y, 1.0])
        u, v = project(point.reshape(1, 1, 3), np.zeros(3), np.zeros(3), MATRIX, np.array(terms, float))[0].ravel()
        assert ray_at(lens, u + 0.5, v + 0.5) == pytest.approx(point / np.linalg.norm(point), abs=1e-4)


def ray_at(lens, x, y, size=(640, 480)):
    return lens.rays(Box.around(x, y, 9, 9), size)[0]


@pytest.mark.parametrize(
    ("matrix", "model"),
    [
        (np.zeros(9), "plumb_bob"),
        (np.eye(3), "plumb_bob"),
        (MATRIX * (1, 1, 3), "plumb_bob"),
        (MATRIX * (1, 1, 0), "plumb_bob"),
        (MATRIX / ((640,), (480,), (1,)), "plumb_bob"),
        (MATRIX, "double_sphere"),
    ],
    ids=["zeros", "identity", "centre outside", "centre in the corner", "normalised", "unknown model"],
)
def test_an_unusable_calibration_is_refused(matrix, model):
    with pytest.raises(InputError, match="camera_info"):
        Lens((640, 480), matrix.ravel(), model, [0.0] * 5)


@pytest.mark.parametrize("region", [None, Box(400, 40, 200, 120)])
@pytest.mark.parametrize("binning", [(1, 1), (2, 2), (4, 2)])
def test_a_binned_region_sees_what_the_whole_sensor_sees(region, binning):
    calibration = (640, 480), MATRIX.ravel(), "plumb_bob", [-0.2, 0.05, 0, 0, 0]
    part, (left, top, width, height) = Lens(*calibration, region, binning), region or (0, 0, 640, 480)
    size = width // binning[0], height // binning[1]
    expected = ray_at(Lens(*calibration), left + 30 * binning[0], top + 20 * binning[1])
    assert ray_at(part, 30, 20, size) == pytest.approx(expected)
    with pytest.raises(InputError, match="images are 100x100"):
        ray_at(part, 30, 20, (100, 100))


@pytest.mark.parametrize("degrees", [0, 45, 89, 91, 110])
def test_a_fisheye_sees_behind_itself(degrees):
    angle = np.radians(degrees)
    lens = Lens((640, 480), [140, 0, 320, 0, 140, 240, 0, 0, 1], "equidistant", [0.01, -0.002, 0, 0])
    x = 320.5 + 140 * (angle + 0.01 * angle**3 - 0.002 * angle**5)
    assert ray_at(lens, x, 240.5) == pytest.approx((np.sin(angle), 0, np.cos(angle)), abs=1e-4)


@pytest.mark.parametrize("model", ["equidistant", "plumb_bob"])
def test_there_is_no_ray_where_the_distortion_folds_back(model):
    lens = Lens((640, 480), [200, 0, 320, 0, 200, 240, 0, 0, 1], model, [-0.3, 0, 0, 0])
    assert np.isfinite(ray_at(lens, 380, 240)).all()
    assert np.isnan(ray_at(lens, 630, 470)).all()


def depth_map(target, background, width=40):
    depth = np.full((480, 640), background, np.float32)
    depth[200:300, 330 - width // 2 : 330 + width // 2] = target
    return depth


def measure(depth):
    return target_depth(depth, 1.0, BOX, DepthSettings())


def test_depth_survives_holes_speckle_and_background():
    random = np.random.RandomState(0)
    for width in (14, 40):
        depth = depth_map(2.5, 4.0, width) + random.normal(0, 0.02, (480, 640))
        depth[random.rand(480, 640) < 0.2] = random.choice([0, np.nan])
        depth[random.rand(480, 640) < 0.03] = 0.4
        assert measure(depth) == pytest.approx(2.5, abs=0.03)


@pytest.mark.parametrize(
    "depth",
    [
        depth_map(0, 0),
        depth_map(np.inf, np.inf),
        depth_map(9, 12),
        depth_map(0.1, 3),
        depth_map(0, 3),
        depth_map(0, 3, 16),
    ],
    ids=["zeros", "infinite", "far", "near", "only background", "thin and unmeasured"],
)
def test_untrustworthy_depth_is_withheld(depth):
    assert measure(depth) is None
