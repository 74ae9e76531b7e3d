"""One target from its selection on: holding it, doubting it, and giving it up."""

from __future__ import annotations

from concattrk_ros.tracking.box import Box
from concattrk_ros.tracking.doubt import Doubt, Sighting
from concattrk_ros.tracking.frame import Frame
from concattrk_ros.tracking.identity import Identity
from concattrk_ros.tracking.matcher import Matcher
from concattrk_ros.tracking.motion import LEAP_IOU, SMOOTH_IOU, Motion, confined, stepped
from concattrk_ros.tracking.result import Result, State
from concattrk_ros.tracking.settings import Settings
from concattrk_ros.tracking.templates import Templates
from concattrk_ros.tracking.twin import STRAY_IOU, TWIN_SCORE

SCORE_DROP = 0.15
"""A match that scores this far under the usual is not taken on trust."""
USUAL_SCORE_RATE = 0.2
GAP_S = 1.0
"""Nor is any after a longer gap between frames."""
MOTION_WEIGHT = 0.25
"""What a full overlap with the expected box is worth, in similarity, between two candidates."""


class Track:
    """A frame costs one look by the network and, in doubt, a second: back into the snapshot, or somewhere new."""

    def __init__(self, matcher: Matcher, templates: Templates, frame: Frame, box: Box, settings: Settings) -> None:
        self._matcher, self._templates = matcher, templates
        templates.start(frame, box)
        self._identity = Identity(matcher, templates, frame, box)
        self._motion = Motion()
        self._bounds = frame.bounds
        self._doubt: Doubt | None = None
        self._usual_score: float | None = None
        self._held = State.TRACKING if self._identity.stands_out(frame, box, settings) else State.UNCERTAIN
        self.result = Result(box, 1.0, self._held)
        self.sure = False
        """Whether the latest frame may be learned from."""
        self.gave_up = False

    def update(self, frame: Frame, seconds: float, went_back: bool, settings: Settings) -> Result:
        if self.gave_up:
            return self.result
        if frame.bounds != self._bounds or seconds > GAP_S:
            self._resume(frame)
        elif went_back:
            self._motion = Motion()
        seconds, previous, held_before = min(seconds, GAP_S), self.result.box, self._doubt is None
        expected = confined(self._motion.ahead(previous, seconds), frame.bounds)
        course = self._identity.twin.course(seconds)
        sighting = self._sight(frame, previous, expected, settings)
        match, _, contested, overlap, twin = sighting
        unseen = expected if match.plausibility else previous
        box = stepped(previous, match, frame.bounds, settings) if match.score >= settings.noise_score else unseen

        usual = self._usual_score or match.score
        strong = match.score >= max(settings.lost_score, usual - SCORE_DROP)
        slipped = False
        if course and box.iou(course) < STRAY_IOU and not (self._doubt and self._doubt.moved):
            slipped = twin is not None or self._identity.resembled_at(frame, course, settings)
            sighting = sighting._replace(view=None)  # That look may have reused its buffer.
            if not slipped:
                self._identity.twin.restart_course(box)
        if held_before and (slipped or contested or not strong or overlap < SMOOTH_IOU):
            self._doubt = Doubt(self._matcher, self._templates, self._identity, previous)
        if doubt := self._doubt:
            if slipped:
                doubt.leap()
            elif course and box.iou(course) >= SMOOTH_IOU and match.score >= settings.lost_score:
                doubt.mend()
            doubt.home = confined(self._motion.ahead(doubt.home, seconds), frame.bounds)
            self._motion.coast(seconds)
            doubt.weigh(frame, sighting, seconds, settings)
            box = expected if doubt.convicted else box
            if doubt.resolved:
                self._doubt = None
            elif found := doubt.look_elsewhere(frame, sighting, box, settings):
                match, box, self._motion = found, found.box, Motion()

        if self._doubt is None:
            self._usual_score = usual + USUAL_SCORE_RATE * (match.score - usual)
        if (self._doubt.unbroken and contested) if self._doubt else (held_before and overlap >= LEAP_IOU):
            self._motion.observe(previous, box, seconds)
        if self._doubt is None or not self._doubt.moved:
            self._identity.twin.observe(previous, box, twin, seconds, trusted=held_before and self._doubt is None)
        self.sure = held_before and self._doubt is None and strong and match.score >= settings.refresh_score
        self.result = Result(box, match.score, self._state(match.score, contested, settings))
        return self.result

    def learn(self, frame: Frame, settings: Settings) -> bool:
        """Remember the target as it is in the latest frame; return whether the template took it in too."""
        view = self._templates.look(frame, self.result.box)
        if not view.descriptor.any():
            return False
        self._identity.learn(frame, view, settings)
        return self._templates.refresh(view, settings)

    def _sight(self, frame: Frame, previous: Box, expected: Box, settings: Settings) -> Sighting:
        """Where a second candidate competes, or continues the motion better, motion and looks choose together."""

        def overlap(box: Box) -> float:
            return max(box.iou(expected), box.iou(previous))

        matches = self._matcher.find(frame, self._templates.current, expected, settings)
        best, rival = matches[0], matches[-1]
        contested = rival is not best and rival.score > max(settings.lost_score, settings.rival_ratio * best.score)
        open_choice = contested or overlap(best.box) < LEAP_IOU <= overlap(rival.box)
        maybe_twin = rival is not best and rival.score > TWIN_SCORE and (self._doubt is None or self._doubt.unbroken)
        if not (open_choice or maybe_twin):
            return Sighting(best, None, False, overlap(best.box))
        views = [self._templates.look(frame, match.box) for match in matches]
        chosen = 0
        if open_choice:
            merits = [self._identity.merit(view) + MOTION_WEIGHT * overlap(view.box) for view in views]
            chosen = merits.index(max(merits))
        twins = maybe_twin and self._identity.are_twins(frame, views[chosen], views[1 - chosen], settings)
        twin = views[1 - chosen].box if twins else None
        return Sighting(matches[chosen], views[chosen], contested, overlap(matches[chosen].box), twin)

    def _resume(self, frame: Frame) -> None:
        box = confined(self.result.box.carried(self._bounds, frame.bounds), frame.bounds)
        self._doubt = self._doubt or Doubt(self._matcher, self._templates, self._identity, box)
        self._doubt.restart(box)
        self._identity.twin.drop_course()
        self._bounds, self._motion, self.result = frame.bounds, Motion(), self.result._replace(box=box)

    def _state(self, score: float, contested: bool, settings: Settings) -> State:
        doubt = self._doubt
        if doubt is None or doubt.confirmed:
            return self._held
        self.gave_up = doubt.seconds > settings.give_up_after
        if self.gave_up or score < settings.noise_score:
            return State.LOST
        promising = doubt.streak > 0 or (contested and not doubt.moved)
        return State.UNCERTAIN if promising or doubt.seconds <= settings.lost_after else State.LOST
