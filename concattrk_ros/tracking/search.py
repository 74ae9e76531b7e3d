"""Where to look for a lost target: one place per frame."""

from __future__ import annotations

import heapq
import itertools
import math
from collections import deque
from collections.abc import Iterator

from concattrk_ros.tracking.box import Box
from concattrk_ros.tracking.frame import Frame
from concattrk_ros.tracking.proposals import Proposal, Proposer
from concattrk_ros.tracking.snapshot import Snapshot

TURNS = ("proposal", "camera", "proposal", "tile", "proposal", "proposal", "proposal", "home")
SCALES = (1.0, 1.6, 0.6)
TILE_SIDES = 2.6
"""The spacing of the sweep, in target sides. A search crop is about four wide."""
SHORTLIST = 16
REMEMBERED_LOOKS = 32


class Search:
    """Takes turns between the likeliest places and a sweep, outward from home, of the whole frame at three scales.

    Home is where the target would have coasted to.
    """

    def __init__(self, snapshot: Snapshot, bounds: Box) -> None:
        self._snapshot, self._bounds = snapshot, bounds
        self._target = snapshot.box_at(bounds)
        self._proposer = Proposer(snapshot, bounds)
        self._proposals: dict[Box, list[Proposal]] = {}
        self._blocks: Iterator[Box] = iter(())
        self._tiles: Iterator[Box] = iter(())
        self._swept = self._target
        self._scales = itertools.cycle(SCALES)
        self._looked: deque[Box] = deque(maxlen=REMEMBERED_LOOKS)
        self._turns = itertools.cycle(TURNS)
        self.urgent: Box | None = None
        """A place to look at next, out of turn."""

    def next_place(self, frame: Frame, home: Box, guess: Box, *, scan: bool) -> Box:
        """`guess` is being looked at anyway. Without `scan`, proposals are not brought up to date, to save time."""
        if self.urgent:
            urgent, self.urgent = self.urgent, None
            return urgent
        turn = next(self._turns)
        if turn in ("camera", "home"):
            place = self._snapshot.box_in(frame) if turn == "camera" else Box.around(*home.centre, *self._target[2:])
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

    def _appeal(self, proposal: Proposal, guess: Box) -> float:
        """A place that was just looked at loses much of its strength, and gets it back slowly."""
        x, y, side = proposal.box.x, proposal.box.y, self._target.side
        ages = (age for age, box in enumerate(self._looked, 1) if abs(box.x - x) < side and abs(box.y - y) < side)
        staleness = sum(0.6 * 0.8**age + 0.1 * 0.97**age for age in ages)
        return proposal.strength - staleness - (proposal.box.distance(guess) < 0.7 * side)

    def _next_tile(self, home: Box) -> Box:
        while (tile := next(self._tiles, None)) is None:
            self._swept = self._target.scaled(next(self._scales))
            self._tiles = outward(self._bounds, home, TILE_SIDES * self._swept.side, TILE_SIDES * self._swept.side)
        return Box.around(*tile.centre, *self._swept[2:])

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
