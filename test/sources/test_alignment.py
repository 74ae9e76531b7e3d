import threading

import cv2
import numpy as np
import pytest

from concattrk_ros.errors import InputError
from concattrk_ros.sources.alignment import DepthAligner, Pinhole
from concattrk_ros.sources.camera_settings import CameraSettings
from support.scenes import shared


def pinhole(width, height, focal):
    return Pinhole((width, height), np.array([[focal, 0, width / 2 - 3], [0, focal, height / 2 + 2], [0, 0, 1]]))


def project(camera, point):
    return np.rint((camera.matrix @ point)[:2] / point[2]).astype(int)


DEPTH = pinhole(424, 240, 212)


@pytest.mark.parametrize("seed", range(20))
def test_a_near_target_lands_where_the_colour_camera_sees_it_and_hides_the_wall(seed):
    random = np.random.RandomState(seed)
    colour = pinhole(*[(1280, 720, 915), (640, 480, 610), (320, 180, 160)][seed % 3])
    rotation, translation = (
        cv2.Rodrigues(random.uniform(-0.02, 0.02, 3))[0],
        random.uniform(-1, 1, 3) * (0.06, 0.002, 0.002),
    )
    target = np.array([*random.uniform(-0.2, 0.2, 2), 1]) * random.uniform(0.4, 3)
    values, (x, y) = np.full((240, 424), 8000, np.uint16), project(DEPTH, target)
    values[y - 5 : y + 6, x - 5 : x + 6] = round(float(1000 * target[2]))
    aligned = DepthAligner(DEPTH, colour, rotation, translation).align(values, 0.001)
    seen = rotation @ target + translation
    x, y = project(colour, seen)
    assert aligned.shape[::-1] == colour.size
    assert aligned[y - 2 : y + 3, x - 2 : x + 3] == pytest.approx(1000 * seen[2], rel=0.01)
    assert np.mean(aligned[20:-20, 20:-20] == 0) < 0.01


def test_holes_stay_holes_and_what_does_not_fit_is_refused():
    aligner = DepthAligner(DEPTH, pinhole(640, 480, 610), np.eye(3), np.array([0.0, 0, 0.01]))
    for unmeasured in (0, np.nan, np.inf):
        assert not aligner.align(np.full((240, 424), unmeasured, np.float32), 1.0).any()
    with pytest.raises(InputError, match="640x480, and its camera_info is for 424x240"):
        aligner.align(np.zeros((480, 640), np.uint16), 0.001)
    with pytest.raises(InputError, match="not calibrated"):
        DepthAligner(DEPTH, pinhole(640, 480, 0), np.eye(3), np.zeros(3))


def test_a_real_d435_frame_is_aligned_as_librealsense_aligns_it():
    pytest.importorskip("pyrealsense2")
    from concattrk_ros.sources.realsense import RealSense

    def calibration(frame):
        lens = frame.profile.as_video_stream_profile().intrinsics
        return Pinhole((lens.width, lens.height), np.array([[lens.fx, 0, lens.ppx], [0, lens.fy, lens.ppy], [0, 0, 1]]))

    camera = RealSense(CameraSettings(recording=str(shared("data/d435_one_frame.bag"))))
    (capture,) = camera.captures(threading.Event())
    depth, theirs = capture.frames.get_depth_frame(), camera.aligned_depth(capture)
    pose = depth.profile.get_extrinsics_to(capture.colour.profile)
    rotation, translation = np.reshape(pose.rotation, (3, 3)).T, np.array(pose.translation)
    aligner = DepthAligner(calibration(depth), calibration(capture.colour), rotation, translation)
    ours = aligner.align(np.asanyarray(depth.get_data()), depth.get_units())
    assert np.mean(np.abs(ours[theirs > 0] / theirs[theirs > 0] - 1) < 0.02) > 0.98
