"""While the box is only a guess: weighing whether it is on the target, and looking for a better one."""

from __future__ import annotations

import itertools
from typing import NamedTuple

from concattrk_ros.tracking.box import Box
from concattrk_ros.tracking.frame import Frame
from concattrk_ros.tracking.identity import Identity
from concattrk_ros.tracking.matcher import Match, Matcher
from concattrk_ros.tracking.motion import LEAP_IOU, SMOOTH_IOU, confined, stepped
from concattrk_ros.tracking.search import Search
from concattrk_ros.tracking.settings import Settings
from concattrk_ros.tracking.templates import Templates, View

LEAP_LEVEL = 0.5
BLIND_LEVEL_PER_S = 1.8
EVIDENCE_RATE = 0.4
NO_EVIDENCE = -1.0
PROBATION_S = 0.5
"""A target that was found again goes on being examined for this long, and nothing is learned from it meanwhile."""
# In units of evidence: how near to passing a candidate must be to be traced, or to replace the guess; the lead
# that settles a contest; and the strangeness at which the box will not leap to a candidate.
TRACE_FROM, ADOPT_FROM, CLEAR_LEAD, CONVICTED = -0.03, -0.12, 0.05, 0.03


class Sighting(NamedTuple):
    """What the network found where the target was expected."""

    match: Match
    view: View | None
    """Of the match, if it had to be compared with a rival or a possible twin."""
    contested: bool
    overlap: float
    """With the previous or the expected box."""
    twin: Box | None = None
    """The other candidate, if it looks just like the match."""

    @property
    def alone(self) -> bool:
        """Whether there was no other candidate."""
        return self.view is None


class Doubt:
    def __init__(self, matcher: Matcher, templates: Templates, identity: Identity, home: Box) -> None:
        self._matcher, self._templates, self._identity = matcher, templates, identity
        self.home = home
        """Where the target would have coasted to."""
        self.seconds = 0.0
        self.level = 0.0
        """From 0 to 1: how far the thread from the target to the guess is broken."""
        self.moved = False
        """Whether the guess has leapt from one thing to another."""
        self.streak = 0
        """Frames in a row on which the guess has passed for the target."""
        self.confirmed = self.resolved = self.convicted = False
        self._passed_s = 0.0
        self._evidence = NO_EVIDENCE
        self._mean_evidence: float | None = None
        self._traced = False
        self._search: Search | None = None
        # The first template takes a turn, as the last refresh may have taken in what led the box astray.
        self._search_templates = itertools.cycle((templates.current, templates.current, templates.first))

    @property
    def unbroken(self) -> bool:
        """Whether the box has been on one visible thing since the doubt began, which outweighs any likeness."""
        return not self.moved and self.level < LEAP_LEVEL

    def leap(self, level: float = LEAP_LEVEL) -> None:
        self.level, self.moved = min(1.0, self.level + level), True
        self.streak, self._passed_s, self._mean_evidence, self._traced, self.confirmed = 0, 0.0, None, False, False

    def mend(self) -> None:
        """The guess is where the target's course leads, which says more than looks can beside a twin."""
        self.level, self.moved = 0.0, False

    def weigh(self, frame: Frame, sighting: Sighting, seconds: float, settings: Settings) -> None:
        """Sets `confirmed` while the guess may be reported, and `resolved` once it needs no more examining."""
        match, just_held = sighting.match, self.seconds == 0 and not self.moved
        leapt = sighting.overlap < LEAP_IOU and match.score >= settings.noise_score
        self.seconds += seconds
        if leapt:
            self.leap()
        if match.score < settings.sure_score:
            blindness = 1 - match.score / settings.sure_score
            self.level = min(1.0, max(blindness, self.level + seconds * BLIND_LEVEL_PER_S * blindness))
        if match.score >= max(settings.lost_score, 0 if just_held or self.confirmed else settings.sure_score):
            view = sighting.view or self._templates.look(frame, match.box)
            self._examine(frame, sighting, view, settings)
            self.convicted = leapt and self._identity.strangeness(view) > CONVICTED
        else:
            self._evidence, self._traced, self.convicted = NO_EVIDENCE, False, False
        mean = self._mean_evidence or 0.0
        passed = self._evidence >= (TRACE_FROM if self.confirmed else 0) and mean >= 0 and not sighting.contested
        passed = passed and not (self.moved and self._identity.twin.near)
        self.streak = self.streak + 1 if passed else 0
        self._passed_s += seconds * passed
        brief = just_held or (not self.moved and self.seconds <= settings.lost_after)
        self.confirmed = self.streak >= (1 if brief else settings.confirm_frames)
        self.resolved = self.confirmed and (brief or self._passed_s >= PROBATION_S)

    def look_elsewhere(self, frame: Frame, sighting: Sighting, guess: Box, settings: Settings) -> Match | None:
        """A better guess, if this frame has time for the next place of the search and that place has one.

        Two candidates that both pass keep replacing each other, so neither is ever confirmed.
        """
        score = sighting.match.score
        enough = settings.lost_score if self._identity.twin.near else settings.sure_score
        if not settings.search or self._traced or (self.unbroken and score >= enough):
            return None
        self._search = self._search or Search(self._identity.snapshot, frame.bounds)
        place = confined(self._search.next_place(frame, self.home, guess, scan=sighting.alone), frame.bounds)
        matches = self._matcher.find(frame, next(self._search_templates), place, settings)
        found = max(matches, key=lambda each: each.score * each.plausibility)
        if found.score < settings.sure_score or found.box.iou(guess) >= SMOOTH_IOU:
            return None
        theirs = self._identity.evidence(frame, self._templates.look(frame, found.box), found.score, 1, True, settings)
        ours = self._evidence if self._evidence == NO_EVIDENCE else max(self._evidence, self._mean_evidence or -1)
        hopeful = self.seconds <= settings.lost_after and score >= settings.noise_score
        competes = theirs >= 0 and theirs > ours - CLEAR_LEAD and found.box.iou(guess) < LEAP_IOU
        if theirs < (CLEAR_LEAD if hopeful else ADOPT_FROM) or not (competes or theirs > ours + CLEAR_LEAD / 2):
            return None
        if ours >= 0:
            self._search.urgent = guess
        self.leap(1.0)
        return found._replace(box=stepped(place, found, frame.bounds, settings))

    def restart(self, home: Box) -> None:
        """After a stall, or at a new resolution."""
        self.home, self._search = home, None
        self.leap()

    def _examine(self, frame: Frame, sighting: Sighting, view: View, settings: Settings) -> None:
        """Tracing leaves every other frame to the search."""

        def evidence() -> float:
            return self._identity.evidence(frame, view, sighting.match.score, self.level, self.moved, settings)

        self._evidence = evidence()
        self._traced = self._evidence >= TRACE_FROM and not sighting.contested and not self._traced
        if self._traced:
            self._identity.trace(frame, view, settings)
            self._evidence = evidence()
        # Averaged while the guess stays on one thing, so that a stranger cannot pass on one lucky frame.
        before = self._evidence if self._mean_evidence is None or not self.moved else self._mean_evidence
        self._mean_evidence = before + EVIDENCE_RATE * (self._evidence - before)
