"""Drawing a result for people."""

from __future__ import annotations

import cv2
import numpy as np

from concattrk_ros.tracking.box import Box
from concattrk_ros.tracking.result import Result, State

STATE_RGB = {
    State.TRACKING: (60, 230, 90),
    State.UNCERTAIN: (255, 200, 40),
    State.LOST: (255, 80, 70),
    State.IDLE: (190, 195, 200),
    State.NO_CAMERA: (200, 120, 255),
}
FONT = cv2.FONT_HERSHEY_SIMPLEX
PANEL_RGB = (20, 20, 20)
TEMPLATE_SHARE = 0.2
"""Of the picture's shorter side."""


def without_target(state: State) -> Result:
    return Result(Box(*[float("nan")] * 4), 0.0, state)


def annotated(rgb: np.ndarray, result: Result, template: np.ndarray | None = None) -> np.ndarray:
    """A copy of the picture with the state and score in a corner, the template in another, and any box."""
    picture, colour = rgb.copy(), STATE_RGB[result.state]
    scale = max(0.45, min(picture.shape[:2]) / 720)
    line, margin = max(1, round(2 * scale)), round(10 * scale)
    label = f"{result.state} {result.score:.2f}" if result.box.is_finite else str(result.state)
    (width, height), _ = cv2.getTextSize(label, FONT, scale, line)
    cv2.rectangle(picture, (0, 0), (width + 2 * margin, height + 2 * margin), PANEL_RGB, -1)
    cv2.putText(picture, label, (margin, height + margin), FONT, scale, colour, line, cv2.LINE_AA)
    if template is not None:
        side = round(TEMPLATE_SHARE * min(picture.shape[:2]))
        inset = np.pad(cv2.resize(template, (side, side)), ((line, line), (line, line), (0, 0)))
        side = len(inset)
        covers = result.box.is_finite and result.box.intersection(Box(picture.shape[1] - side, 0, side, side)).area > 0
        picture[np.s_[-side:] if covers else np.s_[:side], -side:] = inset
    if result.state in (State.TRACKING, State.UNCERTAIN) and result.box.is_finite:
        x, y, w, h = result.box
        cv2.rectangle(picture, (round(x), round(y)), (round(x + w), round(y + h)), colour, max(2, line))
    return picture


def jpeg(rgb: np.ndarray, quality: int) -> np.ndarray:
    """The file's bytes."""
    return cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), (cv2.IMWRITE_JPEG_QUALITY, quality))[1].ravel()
