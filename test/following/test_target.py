import math

import numpy as np
import pytest

from concattrk_ros import Box
from concattrk_ros.errors import InputError
from concattrk_ros.following.ground import GroundSettings, sighting_of
from concattrk_ros.following.mount import Mount
from concattrk_ros.following.odometry import Pose, PoseHistory, rotation_of
from concattrk_ros.following.target import TargetEstimator
from concattrk_ros.tracking.camera import Lens
from support.simulator import rotation

SIZE, FOCAL = (1280, 720), 900
LENS = Lens(SIZE, [FOCAL, 0, 639.5, 0, FOCAL, 359.5, 0, 0, 1], "", [])


class Scene:
    """A post, 1.8 m tall, as an exact camera and odometry give it."""

    def __init__(self, mount, ground_z=0.0):
        self.targets, self.refusals = [], []
        self.estimator = TargetEstimator(lambda target, *_: self.targets.append(target), self.refusals.append)
        self.estimator.mount, self.estimator.settings = mount, GroundSettings(ground_z)
        angles = np.radians(np.nan_to_num([mount.camera_roll, mount.camera_pitch, mount.camera_yaw]))
        self.camera = rotation(*angles) @ rotation(-math.pi / 2, 0, -math.pi / 2)

    def sighting(self, pose, foot, stamp=None, track_id=1):
        corners = np.add(foot, [(x, y, z) for x in (-0.1, 0.1) for y in (-0.1, 0.1) for z in (0, 1.8)])
        seen = (corners - pose.position) @ pose.rotation @ self.camera
        pixels = FOCAL * seen[:, :2] / seen[:, 2:] + (640, 360)
        box = Box.between(*pixels.min(0), *pixels.max(0)).intersection(Box(0, 0, *SIZE))
        return sighting_of(box, SIZE, LENS, pose.stamp if stamp is None else stamp, track_id)

    def show(self, pose, foot, **options):
        self.estimator.add_pose(pose)
        self.estimator.see(self.sighting(pose, foot, **options))


def hovering(stamp=0.0, pitch=0.0, height=7.0):
    return Pose(stamp, np.array([0, 0, height]), rotation(0, pitch, 0), "map")


@pytest.mark.parametrize("seed", range(40))
def test_the_foot_is_found_under_any_mount_and_attitude(seed):
    random = np.random.RandomState(seed)
    roll = random.choice([0, 90, 180, -90, random.uniform(-180, 180)])
    scene = Scene(Mount(random.uniform(35, 90), roll, random.uniform(-180, 180)), ground_z := random.uniform(-50, 50))
    attitude = rotation(*random.uniform(-0.12, 0.12, 2), random.uniform(-3, 3))
    pose = Pose(1.0, np.array([*random.uniform(-99, 99, 2), ground_z + random.uniform(7, 20)]), attitude)
    ray = attitude @ scene.camera @ (*random.uniform(-0.1, 0.1, 2), 1)
    offset = ray * (ground_z - pose.position[2]) / ray[2]
    scene.show(pose, pose.position + offset)
    (target,) = scene.targets
    assert np.linalg.norm(target.position - pose.position - offset) < 0.06 * np.linalg.norm(offset)
    assert np.linalg.eigvalsh(target.position_covariance).min() > 0


@pytest.mark.parametrize("clock_offset", [-0.04, 0, 0.04])
def test_the_drones_pitching_is_not_the_targets_motion(clock_offset):
    scene = Scene(Mount(35))
    for stamp in np.arange(180) / 30:
        pose = hovering(stamp, 0.12 * math.sin(4 * stamp))
        scene.estimator.see(scene.sighting(pose, (10, stamp / 2, 0)))
        scene.estimator.add_pose(pose._replace(stamp=stamp + clock_offset))
    assert len(scene.targets) > 170
    assert max(np.linalg.norm(target.velocity - (0, 0.5, 0)) for target in scene.targets[-60:]) < 0.1


@pytest.mark.parametrize(
    ("mount", "pose", "foot", "stamp", "why"),
    [
        (Mount(), hovering(height=1), (10, 0, 0), 0, "camera_pitch"),
        (Mount(10), hovering(), (60, 0, 0), 0, "min_depression"),
        (Mount(35), hovering(), (4, 0, 0), 0, "outside the picture"),
        (Mount(35), hovering(height=-7), (10, 0, -14), 0, "under the ground"),
        (Mount(35), hovering(0.7), (10, 0, 0), 0, "+0.70 s"),
    ],
)
def test_it_is_withheld_with_the_reason(mount, pose, foot, stamp, why):
    scene = Scene(mount)
    for earlier in np.arange(-1, 0, 0.1):
        scene.estimator.add_pose(pose._replace(stamp=pose.stamp + earlier))
    scene.show(pose, foot, stamp=stamp)
    assert not scene.targets
    assert why in scene.refusals[0]


def test_a_foot_that_leaves_the_picture_is_still_placed():
    scene = Scene(Mount(35))
    for frame in range(60):
        scene.show(hovering(frame / 30, -frame / 130), (10, 0, 0))
    assert scene.sighting(hovering(0, -59 / 130), (10, 0, 0)).cut == (False, False, False, True)
    assert (len(scene.targets), scene.refusals) == (60, [])
    assert scene.targets[-1].position == pytest.approx((10, 0, 0), abs=0.5)


def test_odometry_that_stops_is_not_extrapolated():
    scene = Scene(Mount(35))
    scene.show(hovering(), (10, 0, 0))
    for stamp in np.arange(1, 30) / 30:
        scene.estimator.see(scene.sighting(hovering(stamp), (10, 0, 0)))
    scene.estimator.add_pose(hovering(1.0))
    assert [target.stamp for target in scene.targets] == [0]
    assert "no odometry" in scene.refusals[0]


@pytest.mark.parametrize("late", [False, True])
def test_depth_is_preferred_and_the_change_of_source_is_no_motion(late):
    """The post stands on a roof, where the ground's range is far too long."""
    scene = Scene(Mount(35))
    for frame in range(90):
        pose = hovering(frame / 30)
        sighting, ranged = scene.sighting(pose, (4, 0, 3)), 30 <= frame < 60
        scene.estimator.add_pose(pose)
        if late or not ranged:
            scene.estimator.see(sighting)
        if ranged:
            scene.estimator.see(sighting._replace(range_m=5.06))
    by_frame = {round(30 * target.stamp): target for target in scene.targets}
    assert len(by_frame) == len(scene.targets) > 85
    assert by_frame[59].position == pytest.approx((4, 0, 3.9), abs=0.15)
    assert by_frame[89].position == pytest.approx((7, 0, 0), abs=0.2)
    assert max(np.linalg.norm(target.velocity) for target in scene.targets) < 0.01


@pytest.mark.parametrize(("foot", "track_id"), [((10, 5, 0), 1), ((10, 0.5, 0), 2)], ids=["a leap", "a new track"])
def test_another_target_brings_no_velocity(foot, track_id):
    scene = Scene(Mount(35))
    for frame in range(32):
        scene.show(
            hovering(frame / 30), *[(10, 0, 0)] if frame < 30 else [foot], track_id=1 if frame < 30 else track_id
        )
    assert scene.targets[-1].position == pytest.approx(foot, abs=0.4)
    assert np.linalg.norm(scene.targets[-1].velocity) < 0.1


def test_a_pose_is_interpolated_the_short_way_round_and_a_clock_that_goes_back_starts_afresh():
    history = PoseHistory()
    for stamp, heading in ((5.0, 3.0), (5.2, -3.0)):
        history.add(Pose(stamp, np.full(3, stamp), rotation(0, 0, heading)))
    assert (abs(history.at(5.1).heading), history.at(5.1).position[0]) == pytest.approx((math.pi, 5.1))
    history.add(hovering(1.0))
    assert history.at(5.1) is None


def test_quaternions():
    for angle in np.linspace(-6, 6, 13):
        assert rotation_of((0, math.sin(angle / 2), 0, math.cos(angle / 2))) == pytest.approx(rotation(0, angle, 0))
    for bad in ((0, 0, 0, 0), (math.nan, 0, 0, 1), (0, 0, 90, 1)):
        with pytest.raises(InputError, match="unit quaternion"):
            rotation_of(bad)
