"""Telling the target from things that look like it.

The network's score says that something like the target is there, not that it is the target. So a candidate is also
compared with the views of the target that the tracker was sure of, and with strangers: whatever was seen somewhere
else at a moment when the target was in sight.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterable

import numpy as np

from concattrk_ros.tracking.box import Box
from concattrk_ros.tracking.frame import Frame
from concattrk_ros.tracking.matcher import Matcher
from concattrk_ros.tracking.motion import confined
from concattrk_ros.tracking.settings import Settings
from concattrk_ros.tracking.snapshot import Snapshot, colour_shares, core_pixels
from concattrk_ros.tracking.templates import Templates, View
from concattrk_ros.tracking.twin import Twin

KNOWN_VIEWS = 24
COLOUR_BINS = 8
STRANGERS = 16
STRANGER_FADE = 0.997
"""Per sure view, so that a twin seen once does not bar every later recovery."""
STEADINESS_RATE = 0.3
STEADY_WEIGHTS, UNSTEADY_WEIGHT = (3.0, 0.2), 0.3
"""A target whose looks hardly change must match closely: far more so at once than after a time unseen."""
# How the similarity that a candidate needs moves with each cue: (weight, the cue's usual value).
SCORE = (0.35, 0.7)
COLOUR = (0.2, 0.87)
SIZE_WEIGHT = 0.05
"""Per unit of log change in width and in height."""
DISTANCE_WEIGHT, DISTANCE_SIDES = 0.05, 2.0
"""In a scene that has stayed in view, targets seldom reappear far from where they vanished."""
BACKGROUND_COLOUR = 0.85
"""The likeness in colour to its surroundings that counts neither for nor against a selection."""
TWIN_COLOUR = 0.15
# A match in the snapshot is a stranger if it has this score and overlaps the target by less than these.
STRANGER_SCORE, STRANGER_IOU, STRANGER_COVER = 0.2, 0.25, 0.6


class Identity:
    def __init__(self, matcher: Matcher, templates: Templates, frame: Frame, box: Box) -> None:
        self._matcher, self._templates = matcher, templates
        self.snapshot = Snapshot(frame, box)
        self.twin = Twin(box)
        self._views = np.empty((0, templates.descriptor_size), np.float32)
        self._strangers: deque[np.ndarray] = deque(maxlen=STRANGERS)
        self._colours = deque([_colours(frame, box)], KNOWN_VIEWS)
        self._steadiness: float | None = None

    def learn(self, frame: Frame, view: View, settings: Settings) -> None:
        """Remember a view that the tracker is sure of."""
        self.snapshot = Snapshot(frame, view.box)
        self._colours.append(_colours(frame, view.box))
        likeness = self._likeness(view.descriptor)
        before = likeness if self._steadiness is None else self._steadiness
        self._steadiness = before + max(STEADINESS_RATE, 1 / (1 + len(self._views))) * (likeness - before)
        if self._templates.first_similarity(view.descriptor) >= settings.first_similarity:
            self._views = np.vstack([self._views, view.descriptor])[-KNOWN_VIEWS:]
        self._strangers = deque((STRANGER_FADE * other for other in self._strangers), STRANGERS)

    def stands_out(self, frame: Frame, box: Box, settings: Settings) -> bool:
        """Whether the first box holds a thing, and not just a piece of grass or water like those beside it."""
        beside = [box.moved(dx * box.w, dy * box.h) for dx, dy in ((1, 0), (-1, 0), (0, 1), (0, -1))]
        descriptors = (self._templates.describe(frame, other) for other in beside)
        similarity = np.mean([self._templates.first_similarity(descriptor) for descriptor in descriptors])
        colour = _colour_likeness(_colours(frame, box), [_colours(frame, other) for other in beside])
        return bool(similarity + colour - BACKGROUND_COLOUR < settings.background_similarity)

    def are_twins(self, frame: Frame, target: View, other: View, settings: Settings) -> bool:
        """The networks' descriptors make little of colour, so that is compared too."""
        alike = target.descriptor @ other.descriptor > settings.twin_similarity
        known = self._likeness(other.descriptor) > settings.recovery_similarity  # Two blank patches are alike too.
        if not (alike and known):
            return False
        own, theirs = (_colour_likeness(_colours(frame, view.box), self._colours) for view in (target, other))
        return theirs > own - TWIN_COLOUR

    def resembled_at(self, frame: Frame, box: Box, settings: Settings) -> bool:
        return self._likeness(self._templates.describe(frame, box)) > settings.recovery_similarity

    def merit(self, view: View) -> float:
        """Similarity to the target, less any by which a stranger is closer."""
        return self._likeness(view.descriptor) - max(0.0, self.strangeness(view))

    def strangeness(self, view: View) -> float:
        """Positive when the view is more like a stranger than like the target."""
        closest = max((float(view.descriptor @ other) for other in self._strangers), default=-1.0)
        return closest - self._likeness(view.descriptor)

    def evidence(self, frame: Frame, view: View, score: float, doubt: float, moved: bool, settings: Settings) -> float:
        """By how much similarity the view passes for the target; negative if it does not.

        `doubt` runs from 0, for a box that has stayed on something all along, to 1 for one that has not.
        `moved` says that the box has leapt from one thing to another.
        """
        known = self.snapshot.box_at(frame.bounds)
        needed = settings.nearby_similarity + doubt * (settings.recovery_similarity - settings.nearby_similarity)
        if self._steadiness is not None:
            above = self._steadiness - settings.usual_similarity
            needed += above * (float(np.interp(doubt, (0, 1), STEADY_WEIGHTS)) if above > 0 else UNSTEADY_WEIGHT)
        needed += SCORE[0] * (SCORE[1] - score)
        needed += COLOUR[0] * (COLOUR[1] - _colour_likeness(_colours(frame, view.box), self._colours))
        needed += SIZE_WEIGHT * (abs(math.log(view.box.w / known.w)) + abs(math.log(view.box.h / known.h)))
        if moved and (left_at := self.snapshot.box_in(frame)):
            needed += DISTANCE_WEIGHT * min(1.0, view.box.distance(left_at) / (DISTANCE_SIDES * known.side))
        return min(
            self._likeness(view.descriptor) - needed,
            -self.strangeness(view) - settings.stranger_margin * max(doubt, moved),
            self._templates.first_similarity(view.descriptor) - settings.first_similarity,
        )

    def trace(self, frame: Frame, view: View, settings: Settings) -> None:
        """Look for the candidate in the snapshot, around where it is now. What is found beside the target is not it."""
        then, target = self.snapshot.frame, self.snapshot.box
        origin = confined(self.snapshot.origin_of(view.box, frame), then.bounds)
        for box, score, _ in self._matcher.find(then, view.template, origin, settings):
            cover = box.intersection(target).area / min(box.area, target.area)
            if box.iou(target) < STRANGER_IOU and cover < STRANGER_COVER:
                if score > STRANGER_SCORE:
                    self._strangers.append(self._templates.describe(then, box))
                return

    def _likeness(self, descriptor: np.ndarray) -> float:
        return float(np.max(self._views @ descriptor, initial=self._templates.first_similarity(descriptor)))


def _colours(frame: Frame, box: Box) -> np.ndarray:
    return colour_shares(core_pixels(frame, box), COLOUR_BINS)


def _colour_likeness(colours: np.ndarray, others: Iterable[np.ndarray]) -> float:
    """The Bhattacharyya coefficient, 0 to 1, with the others' mean."""
    return float(np.sqrt(colours * np.mean(list(others), axis=0)).sum())
