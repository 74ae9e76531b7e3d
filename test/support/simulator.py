"""A drone that follows somebody over flat, textured ground: the world, the vehicle and its sensors. Free of ROS."""

import functools
import math
from collections import deque
from typing import NamedTuple

import cv2
import numpy as np

from concattrk_ros import Box
from concattrk_ros.following.law import Command
from concattrk_ros.following.odometry import Pose

FPS, STEPS_PER_FRAME = 30, 5
SIZE = 640, 360
MATRIX = np.array([[462.0, 0, 322], [0, 462, 178], [0, 0, 1]])
DISTORTION = np.array([-0.055, 0.064, 0.0, 0.0005, -0.02])
"""A D435's field of view, 69° by 42°, behind a lens that bends it a little."""
HEIGHT_M, GRAVITY = 7.0, 9.81
ATTITUDE_ERROR, HEIGHT_ERROR_M, CLOCK_ERROR_S = math.radians(0.5), 0.3, 0.03
ANSWER_S = 0.1
TEXELS_PER_M, TILE = 24, 1536


def rotation(roll, pitch, yaw):
    (cr, cp, cy), (sr, sp, sy) = np.cos([roll, pitch, yaw]), np.sin([roll, pitch, yaw])
    return np.array(
        [
            [cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr],
            [sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr],
            [-sp, cp * sr, cp * cr],
        ]
    )


class Traveller:
    """Sets off, and about every `leg_s` turns, stops or goes on."""

    def __init__(self, random, position, speed, leg_s):
        self._random, self._cruise, self._leg_s, self.cycling = random, speed, leg_s, speed > 3
        self.position, self.heading = np.array([*position, 0.0]), random.uniform(-math.pi, math.pi)
        self.speed = self._travelled = 0.0
        self._wanted, self._course, self._until, self._legs = 0.0, self.heading, 1.0, 0
        self._shirt, self._trousers = random.randint(20, 236, 3).tolist(), random.randint(15, 110, 3).tolist()

    @property
    def velocity(self):
        return self.speed * np.array([math.cos(self.heading), math.sin(self.heading), 0])

    def stop(self):
        self._wanted, self._until = 0.0, math.inf

    def step(self, seconds):
        self._until -= seconds
        if self._until < 0:
            self._legs += 1
            stopping = self._legs % 4 == 0
            self._wanted, self._until = (
                (0.0 if stopping else self._cruise),
                self._leg_s * self._random.uniform(0.6, 1.4),
            )
            self._course += 0 if stopping else self._random.choice([-1, 1]) * self._random.uniform(0.5, 2.0)
        acceleration, turn_rate = (0.7, 0.25) if self.cycling else (1.4, 1.0)
        self.speed += np.clip(self._wanted - self.speed, -acceleration * seconds, acceleration * seconds)
        self.heading += np.clip(self._course - self.heading, -turn_rate * seconds, turn_rate * seconds)
        self.position = self.position + seconds * self.velocity
        self._travelled += seconds * self.speed

    def limbs(self):
        """Each is its two ends, a radius and a colour."""
        swing = 0.28 * min(1, self.speed) * math.sin(self._travelled * (1.3 if self.cycling else 4.2))
        lean, skin, dark = 0.25 * self.cycling, (215, 165, 135), (35, 28, 25)
        limbs = [
            ((lean * 1.2, 0, 1.6), (lean * 1.2, 0, 1.64), 0.1, skin),
            ((lean, 0, 1.68), (lean, 0, 1.69), 0.09, dark),
        ]
        for side in (-1, 1):
            hand = (0.55, side * 0.25, 1.0) if self.cycling else (-side * swing, side * 0.27, 0.85)
            limbs += [
                ((0, side * 0.09, 0.9), (side * swing, side * 0.1, 0.08 + lean), 0.08, self._trousers),
                ((0, side * 0.06, 1.0), (lean, side * 0.09, 1.36), 0.13, self._shirt),
                ((lean, side * 0.22, 1.42), hand, 0.05, [0.8 * level for level in self._shirt]),
            ]
        if self.cycling:
            rim = [(0.33 * math.cos(angle), 0, 0.35 + 0.33 * math.sin(angle)) for angle in np.arange(9) * math.pi / 4]
            for hub in (-0.45, 0.6):
                limbs += [(np.add(a, (hub, 0, 0)), np.add(b, (hub, 0, 0)), 0.03, dark) for a, b in zip(rim, rim[1:])]
                limbs += [((hub, 0, 0.35), (0.2, 0, 0.85), 0.03, (190, 190, 200))]
        ends = np.array([limb[:2] for limb in limbs], float) @ rotation(0, 0, self.heading).T + self.position
        return ends, np.array([limb[2] for limb in limbs]), [limb[3] for limb in limbs]


class Vehicle:
    """A multirotor that tilts to accelerate, in gusts."""

    def __init__(self, random, heading):
        self._random, self.heading = random, heading
        self.position, self.velocity = np.array([0, 0, HEIGHT_M]), np.zeros(3)
        self._thrust, self._gust, self._yaw_rate = np.zeros(2), np.zeros(2), 0.0
        self._command, self._sent, self._response_s = Command(), deque(), random.uniform(0.3, 0.7)

    @property
    def rotation(self):
        forward, left = rotation(0, 0, -self.heading)[:2, :2] @ self._thrust
        return rotation(-math.atan2(left, math.hypot(forward, GRAVITY)), math.atan2(forward, GRAVITY), self.heading)

    def send(self, command, now):
        self._sent.append((now + ANSWER_S, command))

    def step(self, seconds, now):
        while self._sent and self._sent[0][0] <= now:
            self._command = self._sent.popleft()[1]
        error = rotation(0, 0, self.heading) @ self._command[:3] - self.velocity
        self._gust += -self._gust * seconds + self._random.normal(0, 0.2 * math.sqrt(2 * seconds), 2)
        drag, wanted = 0.2 * self.velocity[:2], error[:2] / self._response_s
        wanted *= min(1, 5 / (np.linalg.norm(wanted) or 1))
        self._thrust += (wanted + drag - self._thrust) * seconds / 0.12
        self.velocity += seconds * np.array([*(self._thrust - drag + self._gust), error[2] / 0.3])
        self._yaw_rate += (self._command.yaw_rate - self._yaw_rate) * seconds / 0.15
        self.position, self.heading = self.position + seconds * self.velocity, self.heading + seconds * self._yaw_rate


@functools.lru_cache(maxsize=2)
def _ground(seed):
    """A tile of grass, earth and stones that meets itself at its edges."""
    random = np.random.RandomState(seed)
    tile = np.full((TILE, TILE, 3), (105, 120, 80), np.float32)
    for cells, strength in ((8, 16), (48, 10), (192, 9), (768, 9)):
        grain = random.normal(0, strength, (cells, cells, 1)) + random.normal(0, strength / 3, (cells, cells, 3))
        step = TILE // cells
        tile += cv2.resize(np.pad(grain, ((1, 1), (1, 1), (0, 0)), "wrap"), None, fx=step, fy=step)[
            step:-step, step:-step
        ]
    for x, y, radius, shade in random.randint((20, 20, 2, 50), (TILE - 20, TILE - 20, 12, 190), (500, 4)).tolist():
        cv2.circle(tile, (x, y), radius, (shade, shade, 0.85 * shade), -1)
    return tile.clip(0, 255).astype(np.uint8)


@functools.lru_cache(maxsize=None)
def _coarse_rays():
    """Through the centres of blocks of 4 pixels."""
    pixels = np.dstack(np.meshgrid(*(np.arange(1.5, side, 4) for side in SIZE)))
    points = cv2.undistortPoints(pixels.reshape(-1, 1, 2), MATRIX, DISTORTION).reshape(pixels.shape)
    return np.dstack([points, np.ones(pixels.shape[:2])]).astype(np.float32)


class Picture(NamedTuple):
    rgb: np.ndarray
    box: Box
    """The true one, which may reach outside the picture."""

    @property
    def shown(self):
        """The share of the box that is in the picture."""
        return self.box.intersection(Box(0, 0, *SIZE)).area / self.box.area


class World:
    """By the seed, the errors of height and clock take either sign, and the attitude's is white, quick or slow."""

    def __init__(self, seed, mount, stand_off, speed, leg_s):
        self._random = random = np.random.RandomState(seed)
        self.now, self.hidden, self._ground = 0.0, False, _ground(seed % 5)
        roll, pitch, yaw = np.radians([mount.camera_roll, mount.camera_pitch, mount.camera_yaw])
        self._mount = rotation(roll, pitch, yaw) @ rotation(-math.pi / 2, 0, -math.pi / 2)
        self.vehicle = Vehicle(random, random.uniform(-math.pi, math.pi))
        ahead = rotation(0, 0, self.vehicle.heading + yaw)[:2, 0]
        self.traveller = Traveller(random, stand_off * ahead, speed, leg_s)
        self._height_error, self._clock_error = HEIGHT_ERROR_M * (-1) ** seed, CLOCK_ERROR_S * (-1) ** (seed // 2)
        self._attitude_error, self._attitude_memory = random.normal(0, ATTITUDE_ERROR, 3), (0, 0.967, 0.997)[seed % 3]
        self._grain = random.randint(0, 6, (SIZE[1] + 32, SIZE[0], 3), np.uint8)

    def step(self):
        """On to the next frame. Returns the odometry that was measured on the way."""
        seconds = 1 / FPS / STEPS_PER_FRAME
        for index in range(STEPS_PER_FRAME):
            self.now += seconds
            self.vehicle.step(seconds, self.now)
            self.traveller.step(seconds)
            if index == 1:
                pose = self._odometry()
        return pose

    def _odometry(self):
        memory = self._attitude_memory
        fresh = self._random.normal(0, ATTITUDE_ERROR * math.sqrt(1 - memory**2), 3)
        self._attitude_error = memory * self._attitude_error + fresh
        position = self.vehicle.position + np.array([0, 0, self._height_error])
        return Pose(
            self.now + self._clock_error, position, self.vehicle.rotation @ rotation(*self._attitude_error), "map"
        )

    def picture(self):
        camera, turned = self.vehicle.position, self.vehicle.rotation @ self._mount
        rays = cv2.transform(_coarse_rays(), turned)
        reach = np.float32(camera[2] * TEXELS_PER_M) / np.maximum(-rays[..., 2:], 0.03)
        texels = cv2.resize(rays[..., :2] * reach + np.float32(camera[:2] * TEXELS_PER_M % TILE), SIZE)
        rgb = cv2.remap(self._ground, texels, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
        if rays[..., 2].max() > -0.03:
            rgb[cv2.resize(rays[..., 2], SIZE) > -0.03] = (190, 205, 225)

        def projected(points):
            seen = (points.reshape(-1, 3) - camera) @ turned
            seen[:, 2] = np.maximum(seen[:, 2], np.hypot(*seen[:, :2].T))  # The lens's model ends at 45°.
            pixels = cv2.projectPoints(seen, np.zeros(3), np.zeros(3), MATRIX, DISTORTION)[0]
            return pixels.reshape(-1, 2, 2), seen[:, 2].reshape(-1, 2).mean(1)

        ends, radii, colours = self.traveller.limbs()
        shadows = ends - ends[..., 2:] * (0.35, 0.2, 1)
        for limbs, paints in ((shadows, [(66, 76, 56)] * len(ends)), (ends, colours)):
            pixels, depths = projected(limbs)
            widths = MATRIX[0, 0] * radii / depths
            for index in np.argsort(-depths) if not self.hidden else ():
                start, end = map(tuple, np.rint(16 * pixels[index]).astype(int).tolist())
                cv2.line(rgb, start, end, paints[index], max(1, round(float(2 * widths[index] - 1))), cv2.LINE_AA, 4)
        low, high = (pixels - widths[:, None, None]).min((0, 1)), (pixels + widths[:, None, None]).max((0, 1))
        row = self._random.randint(32)
        return Picture(cv2.add(rgb, self._grain[row : row + SIZE[1]]), Box.between(*(low + 0.5), *(high + 0.5)))
