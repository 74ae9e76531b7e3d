"""Where to look for a lost target: one place per frame."""

from __future__ import annotations

import heapq
import itertools
import math
from collections import deque
from collections.abc import Iterator

import cv2
import numpy as np

from concattrk_ros.tracking.box import Box
from concattrk_ros.tracking.frame import Frame
from concattrk_ros.tracking.motion import confined
from concattrk_ros.tracking.proposals import Proposal, Proposer
from concattrk_ros.tracking.snapshot import Snapshot

TURNS = ("proposal", "camera", "proposal", "tile", "proposal", "proposal", "proposal", "home")
SCALES = (1.0, 1.6, 0.6)
TILE_SIDES = 2.6
"""The spacing of the sweep, in target sides. A search crop is about four wide."""
SHORTLIST = 16
REMEMBERED_LOOKS = 32
NEAR_WEIGHT, NEAR_SIDES = 0.3, 4.0
"""What a proposal gains by lying where the target was left, and the distance at which it gains half of that."""
HINT_CORRELATION = 0.05
"""A wrong guess at the camera's movement costs the search only a look."""
NEW_VIEW_LEVELS = 20
"""A mean change of this much between two frames, as when a lens is uncovered, outdates all that was seen."""


class Search:
    """Takes turns between the likeliest places and a sweep, outward from home, of the whole frame at three scales.

    Home is where the target would have coasted to.
    """

    def __init__(self, snapshot: Snapshot, bounds: Box) -> None:
        self._snapshot, self._bounds = snapshot, bounds
        self._target = snapshot.box_at(bounds)
        self._proposer = Proposer(snapshot, bounds)
        self._glance: np.ndarray | None = None
        self._calm = True
        self._left_at: Box | None = None
        """Where the camera's movement has probably put the place that the target was last sure in."""
        self.urgent: Box | None = None
        """A place to look at next, out of turn."""
        self._begin()

    def _begin(self) -> None:
        self._proposer.forget()
        self._proposals: dict[Box, list[Proposal]] = {}
        self._blocks: Iterator[Box] = iter(())
        self._tiles: Iterator[Box] = iter(())
        self._scales = itertools.cycle(SCALES)
        self._looked: deque[Box] = deque(maxlen=REMEMBERED_LOOKS)
        self._turns = itertools.cycle(TURNS)

    def next_place(self, frame: Frame, home: Box, guess: Box, *, scan: bool) -> Box:
        """`guess` is being looked at anyway. Without `scan`, proposals are not brought up to date, to save time."""
        if self.urgent:
            urgent, self.urgent = self.urgent, None
            return urgent
        if new_view := self._view_changed(frame):
            self._begin()
        turn = next(self._turns)
        if new_view or turn == "camera":
            left_at = self._snapshot.box_in(frame, HINT_CORRELATION)
            self._left_at = left_at and confined(left_at, self._bounds)
        if new_view:
            self._blocks = outward(self._bounds, self._left_at or home, *self._proposer.block_size)
            self._tiles = self._sweep(self._left_at or home)
        if turn in ("camera", "home"):
            place = self._left_at if turn == "camera" else Box.around(*home.centre, *self._target[2:])
            if place and place.distance(guess) > self._target.side:
                return place
        if scan and turn != "camera":
            block = self._next_block(home)
            self._proposals[block] = self._proposer.scan(frame, block)
        if turn in ("tile", "home") or not self._proposals:
            return self._next_tile(home)
        shortlist = heapq.nlargest(SHORTLIST, itertools.chain.from_iterable(self._proposals.values()))
        self._looked.appendleft(max(shortlist, key=lambda proposal: self._appeal(proposal, guess)).box)
        return self._looked[0]

    def _view_changed(self, frame: Frame) -> bool:
        """Only the first of several sudden changes in a row counts, so that a sweep is finished even in turmoil."""
        glance = cv2.resize(frame.thumbnail((64, 48)), (8, 6), interpolation=cv2.INTER_AREA)
        calm = self._glance is None or cv2.absdiff(glance, self._glance).mean() < NEW_VIEW_LEVELS
        changed, self._glance, self._calm = self._calm and not calm, glance, calm
        return changed

    def _appeal(self, proposal: Proposal, guess: Box) -> float:
        """A place that was just looked at loses much of its strength, and gets it back slowly."""
        x, y, side = proposal.box.x, proposal.box.y, self._target.side
        ages = (age for age, box in enumerate(self._looked, 1) if abs(box.x - x) < side and abs(box.y - y) < side)
        staleness = sum(0.6 * 0.8**age + 0.1 * 0.97**age for age in ages)
        sides = proposal.box.distance(self._left_at) / side if self._left_at else math.inf
        return (
            proposal.strength
            + NEAR_WEIGHT / (1 + (sides / NEAR_SIDES) ** 2)
            - staleness
            - (proposal.box.distance(guess) < 0.7 * side)
        )

    def _next_tile(self, home: Box) -> Box:
        while (tile := next(self._tiles, None)) is None:
            self._tiles = self._sweep(home)
        return tile

    def _sweep(self, centre: Box) -> Iterator[Box]:
        size = self._target.scaled(next(self._scales))
        cells = outward(self._bounds, centre, TILE_SIDES * size.side, TILE_SIDES * size.side)
        return (Box.around(*cell.centre, size.w, size.h) for cell in cells)

    def _next_block(self, home: Box) -> Box:
        while (block := next(self._blocks, None)) is None:
            self._blocks = outward(self._bounds, home, *self._proposer.block_size)
        return block


def outward(bounds: Box, home: Box, most_width: float, most_height: float) -> Iterator[Box]:
    """Equal cells that cover `bounds`, ring by ring from the one that holds `home`."""
    columns, rows = math.ceil(bounds.w / most_width), math.ceil(bounds.h / most_height)
    w, h = bounds.w / columns, bounds.h / rows
    home_column, home_row = min(int(home.centre[0] / w), columns - 1), min(int(home.centre[1] / h), rows - 1)
    for ring in range(max(columns, rows)):
        for row in range(max(0, home_row - ring), min(rows, home_row + ring + 1)):
            step = 1 if abs(row - home_row) == ring else 2 * ring
            for column in range(home_column - ring, home_column + ring + 1, step):
                if 0 <= column < columns:
                    yield Box(column * w, row * h, w, h)
