"""The command that records a flight with rosbag2."""

from __future__ import annotations

import json
import posixpath
import time
from collections.abc import Mapping
from pathlib import Path

RECORDED = (
    *("image", "camera_info", "depth", "odom", "/diagnostics"),
    *(f"concattrk/{name}" for name in ("selected", "state", "box", "detections", "bearing", "position", "target")),
)
PART_BYTES = 1 << 30
ODOMETRY_QOS = {"history": "keep_last", "depth": 100, "reliability": "best_effort"}
"""Foxy's recorder would subscribe reliably before MAVROS has started, and then never hear it."""
UNJOURNALLED = ("galactic", "humble")
"""Their sqlite3 bags have no journal on disk by default. Foxy's always have one, and later ones are MCAP."""
WITHOUT_PYTHONS_SIGINT = ["sh", "-c", 'trap "" INT; exec "$@"', "sh"]
"""rosbag2 has its own handler. On Foxy, Python's would run after it and turn a closed bag into exit code 2."""


def new_bag(folder: Path) -> Path:
    """A dated path that is free, though a Jetson with no clock battery may start on the same date twice."""
    folder.mkdir(parents=True, exist_ok=True)
    bag = folder / time.strftime("flight-%Y%m%d-%H%M%S")
    while bag.exists():
        bag = bag.with_name(f"{bag.name}-again")
    return bag


def recorder_command(
    bag: Path, namespace: str, remappings: Mapping[str, str], distribution: str, scratch: Path
) -> list[str]:
    """`namespace` is absolute, and `remappings` are the tracker's. The command needs a file, put in `scratch`."""
    topics = {topic: posixpath.join(namespace, remappings.get(topic, topic)) for topic in RECORDED}
    qos_file = scratch / f"{bag.name}{namespace.replace('/', '-')}qos.yaml"
    qos_file.write_text(json.dumps({topics["odom"]: ODOMETRY_QOS}))
    return [
        *(WITHOUT_PYTHONS_SIGINT if distribution == "foxy" else []),
        *("ros2", "bag", "record", "--output", str(bag), "--max-bag-size", str(PART_BYTES)),
        *(["--storage-preset-profile", "resilient"] if distribution in UNJOURNALLED else []),
        *("--qos-profile-overrides-path", str(qos_file), *topics.values()),
    ]
