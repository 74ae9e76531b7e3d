"""One target from its selection on: holding it, doubting it, and giving it up."""

from __future__ import annotations

from concattrk_ros.tracking.box import Box
from concattrk_ros.tracking.doubt import Doubt, Sighting
from concattrk_ros.tracking.fit import Fit
from concattrk_ros.tracking.frame import Frame
from concattrk_ros.tracking.identity import Identity
from concattrk_ros.tracking.matcher import Matcher
from concattrk_ros.tracking.motion import LEAP_IOU, SMOOTH_IOU, Motion, confined, resized, stepped
from concattrk_ros.tracking.patch import Patch
from concattrk_ros.tracking.result import Result, State
from concattrk_ros.tracking.settings import Settings
from concattrk_ros.tracking.templates import Templates
from concattrk_ros.tracking.twin import STRAY_IOU, TWIN_SCORE, repeated_nearby

SCORE_DROP = 0.15
"""A match that scores this far under the usual is not taken on trust."""
USUAL_SCORE_RATE = 0.2
GAP_S = 1.0
"""Nor is any after a longer gap between frames."""
SIZE_RETURN = 0.15
"""Weak matches are mostly too small, and a shrunken box sees ever less. So in doubt it returns to its sure size."""
MOTION_WEIGHT = 0.25
"""What a full overlap with the expected box is worth, in similarity, between two candidates."""


class Track:
    """A frame costs at most one look by the network and, in doubt, a second: into the snapshot, or somewhere new."""

    def __init__(self, matcher: Matcher, templates: Templates, frame: Frame, box: Box, settings: Settings) -> None:
        self._matcher, self._templates = matcher, templates
        templates.start(frame, box)
        self._fit = Fit(matcher, templates.current, frame, box, settings)
        self._identity = Identity(matcher, templates, frame, box)
        self._motion = Motion()
        self._box, self._bounds = box, frame.bounds
        self._doubt: Doubt | None = None
        self._patch: Patch | None = None
        self._since_look_s, self._looked_with = 0.0, settings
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
            self._motion, self._patch = Motion(), None
        seconds, (_, score, state) = min(seconds, GAP_S), self.result
        self._since_look_s += seconds
        expected = confined(self._motion.ahead(self._box, seconds), frame.bounds)
        course = self._identity.twin.course(seconds)
        due = self._since_look_s + seconds > settings.look_interval or settings is not self._looked_with
        if self._patch and not due and (box := self._patch.find(frame, expected)):
            self._motion.observe(self._box, box, seconds)
            self._identity.twin.observe(self._box, box, None, seconds, trusted=True)
            self._box = box
        else:
            score, state = self._look(frame, expected, course, seconds, settings)
        self.result = Result(confined(self._fit.applied(self._box, settings.selection_fit), frame.bounds), score, state)
        return self.result

    def learn(self, frame: Frame, settings: Settings) -> bool:
        """Remember the target as it is in the latest frame; return whether the template took it in too."""
        view = self._templates.look(frame, self._box)
        if not view.descriptor.any():
            return False
        self._identity.learn(frame, view, settings)
        return self._templates.refresh(view, settings)

    def _look(
        self, frame: Frame, expected: Box, course: Box | None, seconds: float, settings: Settings
    ) -> tuple[float, State]:
        """Move the box by the network. `course` is where the target must be if a twin may have touched it."""
        previous, held_before = self._box, self._doubt is None
        sighting = self._sight(frame, previous, expected, settings)
        match, _, contested, overlap, twin = sighting
        unseen = expected if match.plausibility else previous
        box = stepped(previous, match, frame.bounds, settings) if match.score >= settings.noise_score else unseen
        if not held_before and match.plausibility and match.score < settings.sure_score:
            box = resized(box, self._identity.snapshot.box_at(frame.bounds), SIZE_RETURN)

        usual = self._usual_score or match.score
        strong = match.score >= max(settings.lost_score, usual - SCORE_DROP)
        slipped = course is not None and self._slipped(frame, box, course, sighting, settings)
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
        alone = sighting.alone and not (course or self._identity.twin.near)
        self._patch = Patch(frame, box) if self.sure and alone and 2 * seconds <= settings.look_interval else None
        self._box, self._since_look_s, self._looked_with = box, 0.0, settings
        return match.score, self._state(match.score, contested, settings)

    def _slipped(self, frame: Frame, box: Box, course: Box, sighting: Sighting, settings: Settings) -> bool:
        """Whether the box has gone off with a twin. If it has merely turned, the course turns with it."""
        twin = self._identity.twin
        if self._doubt and self._doubt.moved:
            return False
        if sighting.twin and twin.turned_back(box, sighting.twin):
            twin.drop_course()
            return True
        if box.iou(course) >= STRAY_IOU:
            return False
        if sighting.twin or sighting.overlap < LEAP_IOU or self._identity.resembled_at(frame, course, settings):
            return True
        twin.restart_course(box)
        return False

    def _sight(self, frame: Frame, previous: Box, expected: Box, settings: Settings) -> Sighting:
        """Where a second candidate competes, or continues the motion better, motion and looks choose together."""

        def overlap(box: Box) -> float:
            return max(box.iou(expected), box.iou(previous))

        matches = self._matcher.find(frame, self._templates.current, expected, settings)
        best, rival = matches[0], matches[-1]
        contested = rival is not best and rival.score > max(settings.lost_score, settings.rival_ratio * best.score)
        open_choice = contested or overlap(best.box) < LEAP_IOU <= overlap(rival.box)
        on_target = self._doubt is None or self._doubt.unbroken
        other = rival.box if rival is not best and (open_choice or (on_target and rival.score > TWIN_SCORE)) else None
        if on_target and not open_choice and best.score > settings.lost_score:
            other = repeated_nearby(frame, best.box) or other
        if other is None:
            return Sighting(best, None, False, overlap(best.box))
        views = [self._templates.look(frame, box) for box in (best.box, other)]
        chosen = 0
        if open_choice:
            merits = [self._identity.merit(view) + MOTION_WEIGHT * overlap(view.box) for view in views]
            chosen = merits.index(max(merits))
        twins = on_target and self._identity.are_twins(frame, views[chosen], views[1 - chosen], settings)
        twin = views[1 - chosen].box if twins else None
        return Sighting(matches[chosen], views[chosen], contested, overlap(matches[chosen].box), twin)

    def _resume(self, frame: Frame) -> None:
        box = confined(self._box.carried(self._bounds, frame.bounds), frame.bounds)
        self._doubt = self._doubt or Doubt(self._matcher, self._templates, self._identity, box)
        self._doubt.restart(box)
        self._identity.twin.drop_course()
        self._box, self._bounds, self._motion, self._patch = box, frame.bounds, Motion(), None

    def _state(self, score: float, contested: bool, settings: Settings) -> State:
        doubt = self._doubt
        if doubt is None or doubt.confirmed:
            return self._held
        self.gave_up = doubt.seconds > settings.give_up_after
        if self.gave_up or score < settings.noise_score:
            return State.LOST
        promising = doubt.streak > 0 or (contested and not doubt.moved)
        return State.UNCERTAIN if promising or doubt.seconds <= settings.lost_after else State.LOST
