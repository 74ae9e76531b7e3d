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
        assert lens.ray(Box.around(u + 0.5, v + 0.5, 9, 9)) == pytest.approx(point / np.linalg.norm(point), abs=1e-4)


@pytest.mark.parametrize(("matrix", "model"), [([0.0] * 9, "plumb_bob"), (MATRIX.ravel(), "double_sphere")])
def test_an_unusable_calibration_is_refused(matrix, model):
    with pytest.raises(InputError, match="camera_info"):
        Lens((640, 480), matrix, model, [0.0] * 5)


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
