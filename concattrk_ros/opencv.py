"""OpenCV's process-wide settings, for the processes that this package owns."""

import cv2


def prepare_opencv() -> None:
    """No log, since our own messages name the cause; and one thread, since crops are too small to gain from more."""
    getattr(getattr(cv2.utils, "logging", cv2), "setLogLevel", lambda level: None)(0)
    cv2.setNumThreads(1)
