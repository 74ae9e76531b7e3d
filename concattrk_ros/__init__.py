"""Single-object tracking from a drone."""

from concattrk_ros.errors import ConcatTrkError
from concattrk_ros.tracking.box import Box
from concattrk_ros.tracking.result import Result, State
from concattrk_ros.tracking.tracker import Tracker

__version__ = "0.5.0"
__all__ = ["Box", "ConcatTrkError", "Result", "State", "Tracker"]
