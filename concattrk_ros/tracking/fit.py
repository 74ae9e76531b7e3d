"""Keeping the box as it was drawn.

People and networks differ on where an object ends: with or without its shadow, its arms or its trailer. The network's
own box for the selection, in the frame that it was drawn on, shows by how much, and that changes little over a track.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from concattrk_ros.tracking.box import Box
from concattrk_ros.tracking.frame import Frame
from concattrk_ros.tracking.matcher import Matcher
from concattrk_ros.tracking.motion import LEAP_IOU
from concattrk_ros.tracking.settings import Settings

SHIFTS = (0.125, -0.125)
"""Of the looks, in target sides. The network's box varies a little with where the target lies in its grid."""
MOST = 0.3
"""Of a shift in widths or heights, and of a log ratio of sizes."""
CENTRE_SHARE = 0.6
"""An offset counts for less than a size, as it does not last when the target turns."""


class Fit:
    """It changes only the reported box: the tracker goes on with the network's own."""

    def __init__(self, matcher: Matcher, template: Any, frame: Frame, selection: Box, settings: Settings) -> None:
        differences = np.zeros(4)
        for shift in SHIFTS:
            place = selection.moved(shift * selection.side, shift * selection.side)
            own = matcher.find(frame, template, place, settings)[0]
            if own.score >= settings.lost_score and own.box.iou(selection) >= LEAP_IOU:
                differences[:2] += np.subtract(selection.centre, own.box.centre) / own.box[2:]
                differences[2:] += np.log(np.divide(selection[2:], own.box[2:]))
        self._dx, self._dy, *growth = np.clip(differences / len(SHIFTS), -MOST, MOST).tolist()
        self._wider, self._higher = np.exp(growth).tolist()

    def applied(self, box: Box, share: float) -> Box:
        moved = box.moved(share * CENTRE_SHARE * self._dx * box.w, share * CENTRE_SHARE * self._dy * box.h)
        return Box.around(*moved.centre, box.w * self._wider**share, box.h * self._higher**share)
