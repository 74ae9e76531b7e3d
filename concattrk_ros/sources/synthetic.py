"""A drawn landscape seen from above, for the demo and for tests that need a camera they can steer."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from concattrk_ros.sources.source import Source, StampedFrame
from concattrk_ros.tracking.box import Box
from concattrk_ros.tracking.frame import Frame

WORLD_SIZE = (2400, 1200)
CAR_LENGTH, CAR_WIDTH = 64, 30
RED, BLUE, WHITE = (205, 40, 35), (45, 80, 175), (225, 225, 220)


class Car(NamedTuple):
    """Its centre in world pixels, and its heading in radians from the x axis."""

    x: float
    y: float
    heading: float = 0.0
    colour: tuple[int, int, int] = RED

    def outline(self, start: float = -0.5, end: float = 0.5, width: float = 1.0) -> np.ndarray:
        """Corners of the stretch of the body between two shares of its length, measured from its middle."""
        corners = np.array([(start, -0.5), (end, -0.5), (end, 0.5), (start, 0.5)]) * (CAR_LENGTH, CAR_WIDTH * width)
        cos, sin = math.cos(self.heading), math.sin(self.heading)
        return corners @ np.array([(cos, sin), (-sin, cos)]) + (self.x, self.y)


def road_y(x: float) -> float:
    return WORLD_SIZE[1] / 2 + 110 * math.sin(x / 330)


def car_on_road(x: float, lane: int, colour: tuple[int, int, int]) -> Car:
    """`lane` is 1 for traffic towards larger x, and -1 for the other way."""
    heading = math.atan(road_y(x + 0.5) - road_y(x - 0.5))
    return Car(x, road_y(x) + 26 * lane, heading if lane > 0 else heading + math.pi, colour)


class Landscape:
    """Fields, trees and a road. Between the two x values of `tunnel`, a roof hides the road."""

    def __init__(self, seed: int = 0, tunnel: tuple[int, int] | None = None) -> None:
        random = np.random.RandomState(seed)
        width, height = WORLD_SIZE
        fields = random.uniform((80, 110, 55), (150, 150, 90), (5, 9, 3)).astype(np.uint8)
        ground = cv2.resize(fields, WORLD_SIZE, interpolation=cv2.INTER_NEAREST)
        for x, y, radius, shade in random.randint((0, 0, 7, 0), (width, height, 20, 40), (420, 4)).tolist():
            cv2.circle(ground, (x + 5, y + 5), radius, (50, 70, 42), -1, cv2.LINE_AA)
            cv2.circle(ground, (x, y), radius, (40 + shade, 90 + shade, 45), -1, cv2.LINE_AA)
        road = np.array([(x, road_y(x)) for x in range(0, width + 1, 24)], np.int32)
        cv2.polylines(ground, [road], False, (165, 158, 135), 120, cv2.LINE_AA)
        cv2.polylines(ground, [road], False, (92, 92, 96), 104, cv2.LINE_AA)
        cv2.polylines(ground, list(road[:-1].reshape(-1, 2, 2)), False, (215, 212, 195), 2, cv2.LINE_AA)
        self._roof = np.zeros((height, width), np.uint8)
        if tunnel:
            middle = round(road_y(sum(tunnel) / 2))
            roof = np.s_[middle - 150 : middle + 150, tunnel[0] : tunnel[1]]
            ground[roof], self._roof[roof] = (104, 128, 72), 1
        for cell, strength in ((40, 14), (3, 16)):
            grain = cv2.resize(random.randint(0, strength, (height // cell, width // cell), np.uint8), WORLD_SIZE)
            ground = cv2.subtract(ground, cv2.merge([grain] * 3))
        self._ground = ground

    def view(self, window: Box, cars: Sequence[Car]) -> np.ndarray:
        """The RGB picture of a part of the world, which `window` gives in whole pixels."""
        left, top, width, height = (round(float(value)) for value in window)
        region = np.s_[top : top + height, left : left + width]
        picture = self._ground[region].copy()
        for car in cars:
            for corners, colour in (
                (car.outline() + 2, (45, 45, 48)),
                (car.outline(), car.colour),
                (car.outline(-0.36, 0.26, 0.8), (30, 40, 52)),
                (car.outline(-0.24, 0.08, 0.8), car.colour),
                (car.outline(0.45, 0.5, 0.85), (250, 245, 200)),
            ):
                sixteenths = np.round((corners - (left, top)) * 16).astype(np.int32)
                cv2.fillConvexPoly(picture, sixteenths, colour, cv2.LINE_AA, shift=4)
        return cv2.copyTo(self._ground[region], self._roof[region], picture)


class DemoFlight(Source):
    """A drone follows a red car, with a swaying camera, past other traffic and through a tunnel."""

    fps = 30.0
    length = 240

    def __init__(self, size: tuple[int, int] = (960, 540)) -> None:
        self._size = size
        self._landscape = Landscape(tunnel=(1290, 1430))

    def target(self, index: int) -> Box:
        """Where the red car is in a frame, hidden or not."""
        corners = self._cars(index)[0].outline() - self._window(index)[:2]
        return Box.between(*corners.min(0).tolist(), *corners.max(0).tolist())

    def frames(self) -> Iterator[StampedFrame]:
        for index in range(self.length):
            yield StampedFrame(Frame(self._landscape.view(self._window(index), self._cars(index))), index / self.fps)

    def _cars(self, index: int) -> list[Car]:
        return [
            car_on_road(600 + 5 * index, 1, RED),
            car_on_road(1150 - 4 * index, -1, BLUE),
            car_on_road(2500 - 4 * index, -1, WHITE),
        ]

    def _window(self, index: int) -> Box:
        x, y = 760 + 3.8 * index + 30 * math.sin(index / 17), WORLD_SIZE[1] / 2 + 35 * math.sin(index / 23)
        return Box.around(round(x), round(y), *self._size)
