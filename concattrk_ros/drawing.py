"""Drawing a result for people."""

from __future__ import annotations

import cv2
import numpy as np

from concattrk_ros.tracking.result import Result, State

STATE_RGB = {State.TRACKING: (60, 230, 90), State.UNCERTAIN: (255, 200, 40), State.LOST: (255, 80, 70)}
FONT = cv2.FONT_HERSHEY_SIMPLEX


def annotated(rgb: np.ndarray, result: Result) -> np.ndarray:
    """A copy of the picture with the state and score in a corner and, unless the target is lost, its box."""
    picture, colour = rgb.copy(), STATE_RGB[result.state]
    scale = max(0.45, min(picture.shape[:2]) / 720)
    line = max(1, round(2 * scale))
    if result.state is not State.LOST:
        x, y, w, h = result.box
        cv2.rectangle(picture, (round(x), round(y)), (round(x + w), round(y + h)), colour, line)
    label, margin = f"{result.state} {result.score:.2f}", round(10 * scale)
    (width, height), _ = cv2.getTextSize(label, FONT, scale, line)
    cv2.rectangle(picture, (0, 0), (width + 2 * margin, height + 2 * margin), (20, 20, 20), -1)
    cv2.putText(picture, label, (margin, height + margin), FONT, scale, colour, line, cv2.LINE_AA)
    return picture
