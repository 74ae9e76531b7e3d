import math
import random

import numpy as np
import pytest

from concattrk_ros.following.follower import Follower
from concattrk_ros.following.law import Command, FollowSettings
from concattrk_ros.following.mount import Mount
from concattrk_ros.following.odometry import Pose
from concattrk_ros.following.target import Target
from support.simulator import World, rotation


class Bench:
    """A follower whose input does not answer its commands."""

    def __init__(self, mount=Mount(35), **settings):  # noqa: B008
        self.now = 0.0
        self.follower = Follower(lambda: self.now, lambda: self.now)
        self.follower.mount, self.follower.settings = mount, FollowSettings(**settings)

    def run(self, seconds=1.5, state="tracking", **inputs):
        for _ in range(round(20 * seconds)):
            self.now += 0.05
            if state:
                self.follower.hear_state(state)
            for name, value in inputs.items():
                if name == "odom":
                    self.follower.hear_odometry(value._replace(stamp=self.now))
                else:
                    value = value._replace(stamp=self.now) if name == "target" else np.array(value, float)
                    self.follower.hear(name, value, self.now)
            command = self.follower.command()
        return command


def scene(heading=0.0, height=7.0, ahead=10.0, velocity=(0, 0, 0), frame_id="map"):
    turned, sure = rotation(0, 0, heading), 0.01 * np.eye(3)
    target = Target(0, turned @ (ahead, 0, 0), turned @ velocity, sure, sure, frame_id)
    return {"odom": Pose(0, np.array([0, 0, height]), turned, "map"), "target": target, "bearing": (0, 0, 1)}


@pytest.mark.parametrize(
    ("mount", "position", "signs"),
    [
        (Mount(0), (1, -1, 4), (1, -1, 0, -1)),
        (Mount(0), (0, 0, 1), (-1, 0, 0, 0)),
        (Mount(35), (-1, -1, 4.5), (1, 1, 0, 1)),
        (Mount(35, 180), (-1, 1, 4.5), (1, -1, 0, -1)),
        (Mount(35, 90), (0, 1, 4.5), (1, 1, 0, 1)),
        (Mount(0, 0, 90), (0, 0, 4), (0, 1, 0, 0)),
        (Mount(0, 0, 180), (1, 0, 4), (-1, 1, 0, -1)),
        (Mount(90), (0.1, 3.5, 3), (-1, -1, 0, -1)),
    ],
    ids=["right", "too near", "tilted", "upside down", "on its side", "looking left", "looking back", "nadir, behind"],
)
def test_by_depth_alone_it_goes_the_right_way_and_never_climbs(mount, position, signs):
    command = Bench(mount).run(bearing=position, position=position)
    assert tuple(np.sign(np.round(command, 6))) == signs


def test_without_a_range_it_only_turns_and_says_why():
    bench = Bench(Mount(0), distance=10)
    assert bench.run(bearing=(-0.1, -0.5, 1)) == (0, 0, 0, pytest.approx(2 * math.atan(0.1)))
    assert "max_depth" in bench.follower.remark


def test_it_does_not_spin_over_a_target_that_is_underneath():
    assert Bench(Mount(90)).run(bearing=(0.05, 0.05, 1)) == Command()


@pytest.mark.parametrize("heading", [0, 2, -3])
def test_the_targets_velocity_is_fed_forward_along_the_bodys_axes(heading):
    command = Bench(distance=10, forward_gain=0).run(3, **scene(heading, velocity=(1.2, 0, 0)))
    assert command == pytest.approx((1.2, 0, 0, 0), abs=0.01)


def test_it_regains_lost_height_but_does_not_undo_a_pilots_descent():
    bench = Bench(distance=10, max_climb=5)
    assert bench.run(**scene()).up == 0
    assert bench.run(**scene(height=6.8)).up == pytest.approx(0.2)
    assert bench.run(**scene(height=3)).up == pytest.approx(0.5)
    assert bench.run(**scene(height=3.5)).up == 0


def test_nothing_is_commanded_before_the_first_target_and_zeros_are_after_it():
    bench = Bench()
    assert bench.run(state=None) is bench.run(state="idle") is bench.run(state="no_camera") is None
    assert any(bench.run(**scene()))
    assert bench.run(0.05, state="uncertain") == bench.run(state="idle") == Command()
    assert Bench(hover_before_target=True).run(state=None) == Command()


@pytest.mark.parametrize("missing", ["state", "bearing", "odom"])
def test_input_that_stops_moves_nothing_after_a_quarter_of_a_second(missing):
    bench, inputs = Bench(), {**scene(), "state": "tracking"}
    assert any(bench.run(**inputs))
    del inputs[missing]
    assert bench.run(0.25, **{"state": None, **inputs}) == Command()
    assert missing in bench.follower.remark


def test_a_jump_of_the_odometry_is_not_taken_over_as_a_velocity():
    bench, inputs = Bench(distance=10), scene()
    bench.run(state="uncertain", odom=inputs["odom"]._replace(position=np.array([-50.0, 0, 7])))
    assert bench.run(0.05, **inputs) == Command()


@pytest.mark.parametrize("seed", range(4))
def test_without_odometry_it_settles_at_its_distance_by_depth_and_keeps_its_height(seed):
    bench = Bench(mount := Mount(45), distance=3)
    world = World(seed, mount, 4, 0, 10)
    world.vehicle.position[2] = 3.5
    for _ in range(20 * 15):
        position = (
            (np.add(world.traveller.position, (0, 0, 1)) - world.vehicle.position)
            @ world.vehicle.rotation
            @ mount.rotation
        )
        world.vehicle.send(bench.run(0.05, bearing=position, position=position), bench.now)
        for step in range(5):
            world.vehicle.step(0.01, bench.now + step / 100)
    assert np.hypot(*(world.traveller.position - world.vehicle.position)[:2]) == pytest.approx(3, abs=0.4)
    assert (world.vehicle.position[2], *world.vehicle.velocity) == pytest.approx((3.5, 0, 0, 0), abs=0.4)


def test_odometry_that_repeats_its_stamp_has_stopped():
    bench, inputs = Bench(), scene()
    bench.run(**inputs)
    frozen = inputs.pop("odom")._replace(stamp=bench.now)
    for _ in range(5):
        bench.follower.hear_odometry(frozen)
        command = bench.run(0.05, **inputs)
    assert command == Command()


@pytest.mark.parametrize(
    ("bench", "inputs", "why"),
    [
        (Bench(Mount()), scene(), "camera_pitch"),
        (Bench(), scene(frame_id="odom"), "'odom'"),
        (Bench(gimbal=True), {"bearing": (1, 0, 1)}, "gimbal"),
        (Bench(), {"bearing": (0, 0, 0)}, "no direction"),
    ],
)
def test_it_stays_still_and_says_why(bench, inputs, why):
    assert bench.run(**inputs) == Command()
    assert why in bench.follower.remark


def test_any_input_stays_within_the_limits_and_leaves_no_trace():
    rng, bench = random.Random(0), Bench(max_descent=0.3)
    limits = bench.follower.settings

    def vector():
        return np.array([rng.choice([rng.uniform(-9, 9)] * 12 + [0, 1e300, math.inf, math.nan]) for _ in range(3)])

    for _ in range(1000):
        inputs = {**scene(height=rng.uniform(0, 9)), "bearing": vector(), "position": vector()}
        inputs["target"] = inputs["target"]._replace(position=vector(), velocity=vector())
        inputs.pop(rng.choice(["target", "position"]))
        forward, left, up, yaw_rate = bench.run(rng.choice([0.05, 0.3]), **inputs)
        assert math.hypot(forward, left) <= limits.max_speed + 1e-9
        assert -limits.max_descent <= up <= limits.max_climb
        assert abs(yaw_rate) <= limits.max_yaw_rate
    assert bench.run(3, **scene()).forward == pytest.approx(limits.max_speed, abs=0.01)
