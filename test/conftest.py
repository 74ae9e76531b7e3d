import os
import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parent))  # ROS's pytest is too old for the `pythonpath` setting.

from concattrk_ros import Tracker
from support.scenes import LITE, flight_frames, write_video

# ROS traffic stays on this machine, in a domain that no other run shares.
os.environ.update(
    ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_DOMAIN_ID=str(1 + os.getpid() % 100), ROS_PYTHON_CHECK_FIELDS="1"
)
if os.environ.get("ROS_DISTRO") in ("foxy", "galactic", "humble"):
    os.environ["ROS_LOCALHOST_ONLY"] = "1"


@pytest.fixture(autouse=True, scope="session")
def _private_folders(tmp_path_factory):
    os.environ["ROS_LOG_DIR"] = str(tmp_path_factory.mktemp("ros_log"))
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def _shared_tracker():
    tracker = Tracker(LITE, "cpu")
    return tracker, tracker.settings


@pytest.fixture
def tracker(_shared_tracker):
    """The light model with its tuned settings. It is loaded once, so a test must start its own track."""
    tracker, tracker.settings = _shared_tracker
    return tracker


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """The first second of the demo flight, as a video file."""
    return write_video(tmp_path_factory.mktemp("clip") / "flight é 1.mp4", flight_frames(30))
