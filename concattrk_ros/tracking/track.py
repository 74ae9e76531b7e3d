"""One target from its selection on: holding it, doubting it, and finding it again."""

from __future__ import annotations

from dataclasses import dataclass

from concattrk_ros.tracking.box import Box
from concattrk_ros.tracking.frame import Frame
from concattrk_ros.tracking.identity import Identity
from concattrk_ros.tracking.matcher import Match, Matcher
from concattrk_ros.tracking.motion import Motion, confined
from concattrk_ros.tracking.result import Result, State
from concattrk_ros.tracking.search import Search
from concattrk_ros.tracking.settings import Settings
from concattrk_ros.tracking.templates import Templates, View

# A match is taken on trust unless it overlaps the expected box less than this, or scores this far under the usual.
SMOOTH_IOU, SCORE_DROP = 0.5, 0.15
USUAL_SCORE_RATE = 0.2
LEAP_IOU = 0.2
"""Under this overlap with the expected box, a match may be another object."""
LEAP_DOUBT = 0.5
BLIND_DOUBT_PER_S = 1.8
GAP_S = 1.0
"""After a longer gap between frames, nothing is taken on trust."""
MOTION_WEIGHT = 0.25
"""What a full overlap with the expected box is worth, in similarity, between two candidates."""
EVIDENCE_RATE = 0.25
NO_EVIDENCE = -1.0
# In units of evidence: how near to passing a candidate must be to be traced, or to replace the guess; by how
# much it must beat the guess, or the guess beat it; and the strangeness at which the box will not leap to it.
TRACE_FROM, ADOPT_FROM, CLEAR_LEAD, CONVICTED = -0.03, -0.12, 0.05, 0.03


@dataclass
class _Doubt:
    """What is known while the box is only a guess."""

    home: Box
    """Where the target would have coasted to."""
    seconds: float = 0.0
    level: float = 0.0
    """From 0 to 1: how far the thread from the target to the guess is broken."""
    moved: bool = False
    evidence: float | None = None
    """Averaged while the guess stays on one thing, so that a stranger cannot pass on one lucky frame."""
    streak: int = 0
    traced: bool = False
    """Whether the previous frame spent its spare time on tracing the guess."""
    search: Search | None = None

    @property
    def unbroken(self) -> bool:
        """Whether the box has been on one visible thing since the doubt began, which outweighs any likeness."""
        return not self.moved and self.level < LEAP_DOUBT

    def leap(self, level: float) -> None:
        self.level, self.moved, self.evidence, self.streak = min(1.0, self.level + level), True, None, 0
        self.traced = False


class Track:
    """A frame costs one look by the network and, in doubt, a second: back into the snapshot, or somewhere new."""

    def __init__(self, matcher: Matcher, templates: Templates, frame: Frame, box: Box, settings: Settings) -> None:
        self._matcher, self._templates = matcher, templates
        self._identity = Identity(matcher, templates, frame, templates.start(frame, box))
        self._motion = Motion()
        self._bounds = frame.bounds
        self._doubt: _Doubt | None = None
        self._usual_score: float | None = None
        self._stands_out = self._identity.stands_out(frame, box, settings)
        self.result = Result(box, 1.0, State.TRACKING if self._stands_out else State.UNCERTAIN)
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
        seconds, previous = min(seconds, GAP_S), self.result.box
        expected = confined(self._motion.ahead(previous, seconds), frame.bounds)

        def overlap(box: Box) -> float:
            return max(box.iou(expected), box.iou(previous))

        match, *others = self._matcher.find(frame, self._templates.current, expected, settings)
        rival, view = others[0] if others else None, None
        contested = rival is not None and rival.score > max(settings.lost_score, settings.rival_ratio * match.score)
        if rival and (contested or overlap(match.box) < LEAP_IOU <= overlap(rival.box)):
            views = [(each, self._templates.look(frame, each.box)) for each in (match, rival)]
            match, view = max(
                views, key=lambda pair: self._identity.merit(pair[1]) + MOTION_WEIGHT * overlap(pair[1].box)
            )
        seen, leapt = match.score >= settings.noise_score, overlap(match.box) < LEAP_IOU
        box = _step(previous, match, frame, settings) if seen else expected if match.plausibility else previous

        held_before = self._doubt is None
        trusted_from = max(settings.lost_score, (self._usual_score or 0.0) - SCORE_DROP)
        smooth = held_before and not contested and match.score >= trusted_from and overlap(match.box) >= SMOOTH_IOU
        self.sure = self._doubt is None and not contested and match.score >= max(settings.refresh_score, trusted_from)
        if held_before and not smooth:
            self._doubt = _Doubt(previous)
        if doubt := self._doubt:
            self._age(doubt, frame, match, seconds, seen and leapt, settings)
            compared_two, evidence = view is not None, NO_EVIDENCE
            if match.score >= (settings.lost_score if held_before else max(settings.sure_score, settings.lost_score)):
                view = view or self._templates.look(frame, match.box)
                evidence = self._examine(doubt, frame, match, view, contested, settings)
                if leapt and self._identity.strangeness(view) > CONVICTED:
                    box = expected
            else:
                doubt.traced = False
            passed = evidence >= 0 and (doubt.evidence or 0.0) >= 0 and not contested
            doubt.streak = doubt.streak + 1 if passed else 0
            brief = held_before or (not doubt.moved and doubt.seconds <= settings.lost_after)
            if doubt.streak >= (1 if brief else settings.confirm_frames):
                self._doubt = None
            elif settings.search and not doubt.traced and not (doubt.unbroken and match.score >= settings.sure_score):
                if found := self._look_elsewhere(doubt, frame, match, box, evidence, not compared_two, settings):
                    match, box = found, found.box

        self.sure = self.sure and self._doubt is None
        if self._doubt is None:
            usual = self._usual_score or match.score
            self._usual_score = usual + USUAL_SCORE_RATE * (match.score - usual)
        if (self._doubt.unbroken and contested) if self._doubt else (held_before and not leapt):
            self._motion.observe(previous, box, seconds)
        self.result = Result(box, match.score, self._state(match, contested, settings))
        return self.result

    def learn(self, frame: Frame, settings: Settings) -> bool:
        """Remember the target as it is in the latest frame; return whether the template took it in too."""
        view = self._templates.look(frame, self.result.box)
        if not view.descriptor.any():
            return False
        self._identity.learn(frame, view, settings)
        return self._templates.refresh(view, settings)

    def _resume(self, frame: Frame) -> None:
        """After a stall, or at a new resolution."""
        box = confined(self.result.box.carried(self._bounds, frame.bounds), frame.bounds)
        self._doubt = _Doubt(box, self._doubt.seconds, self._doubt.level) if self._doubt else _Doubt(box)
        self._doubt.leap(LEAP_DOUBT)
        self._bounds, self._motion, self.result = frame.bounds, Motion(), self.result._replace(box=box)

    def _age(self, doubt: _Doubt, frame: Frame, match: Match, seconds: float, leapt: bool, settings: Settings) -> None:
        doubt.seconds += seconds
        doubt.home = confined(self._motion.ahead(doubt.home, seconds), frame.bounds)
        self._motion.coast(seconds)
        if leapt:
            doubt.leap(LEAP_DOUBT)
        if match.score < settings.sure_score:
            blindness = 1 - match.score / settings.sure_score
            doubt.level = min(1.0, max(blindness, doubt.level + seconds * BLIND_DOUBT_PER_S * blindness))

    def _examine(
        self, doubt: _Doubt, frame: Frame, match: Match, view: View, contested: bool, settings: Settings
    ) -> float:
        """The evidence that the guess is the target. Tracing leaves every other frame to the search."""

        def weigh() -> float:
            return self._identity.evidence(frame, view, match.score, doubt.level, doubt.moved, settings)

        evidence = weigh()
        doubt.traced = evidence >= TRACE_FROM and not contested and not doubt.traced
        if doubt.traced:
            self._identity.trace(frame, view, settings)
            evidence = weigh()
        before = evidence if doubt.evidence is None or not doubt.moved else doubt.evidence
        doubt.evidence = before + EVIDENCE_RATE * (evidence - before)
        return evidence

    def _look_elsewhere(
        self, doubt: _Doubt, frame: Frame, match: Match, guess: Box, evidence: float, scan: bool, settings: Settings
    ) -> Match | None:
        """A better guess, if the next place of the search has one.

        Two candidates that both pass keep replacing each other, so neither is ever confirmed.
        """
        doubt.search = doubt.search or Search(self._identity.snapshot, frame.bounds)
        place = confined(doubt.search.next_place(frame, doubt.home, guess, scan=scan), frame.bounds)
        matches = self._matcher.find(frame, self._templates.current, place, settings)
        found = max(matches, key=lambda each: each.score * each.plausibility)
        if found.score < settings.sure_score or found.box.iou(guess) >= SMOOTH_IOU:
            return None
        theirs = self._identity.evidence(frame, self._templates.look(frame, found.box), found.score, 1, True, settings)
        ours = evidence if evidence == NO_EVIDENCE else max(evidence, doubt.evidence or evidence)
        hopeful = doubt.seconds <= settings.lost_after and match.score >= settings.noise_score
        competes = theirs >= 0 and theirs > ours - CLEAR_LEAD and found.box.iou(guess) < LEAP_IOU
        if theirs < (CLEAR_LEAD if hopeful else ADOPT_FROM) or not (competes or theirs > ours + CLEAR_LEAD / 2):
            return None
        if ours >= 0:
            doubt.search.urgent = guess
        doubt.leap(1.0)
        self._motion = Motion()
        return found._replace(box=_step(place, found, frame, settings))

    def _state(self, match: Match, contested: bool, settings: Settings) -> State:
        if self._doubt is None:
            return State.TRACKING if self._stands_out else State.UNCERTAIN
        self.gave_up = self._doubt.seconds > settings.give_up_after
        if self.gave_up or match.score < settings.noise_score:
            return State.LOST
        promising = self._doubt.streak > 0 or (contested and not self._doubt.moved)
        return State.UNCERTAIN if promising or self._doubt.seconds <= settings.lost_after else State.LOST


def _step(box: Box, match: Match, frame: Frame, settings: Settings) -> Box:
    """The match's centre, with a size that moves towards the match's as far as it can be believed."""
    rate = match.score * match.plausibility * settings.size_rate
    size = box.w + rate * (match.box.w - box.w), box.h + rate * (match.box.h - box.h)
    return confined(Box.around(*match.box.centre, *size), frame.bounds)
