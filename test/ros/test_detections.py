import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import vision_msgs
from support.ros import wait_for
from support.scenes import FLIGHT, flight_frames

# Each layout is a package of the same name, so it needs a listener in a process of its own.
LISTENER = """
import json, sys, rclpy
from vision_msgs.msg import Detection2DArray

def plain(value):
    if hasattr(value, "get_fields_and_field_types"):
        return {name: plain(getattr(value, name)) for name in value.get_fields_and_field_types()}
    return [plain(item) for item in value] if isinstance(value, list) else value

rclpy.init()
node = rclpy.create_node("listener")
node.create_subscription(Detection2DArray, sys.argv[1], lambda m: print(json.dumps(plain(m), default=str)), 9)
rclpy.spin(node)
"""


@pytest.fixture(scope="module")
def prefixes(tmp_path_factory):
    workspaces = {layout: tmp_path_factory.mktemp(layout) for layout in vision_msgs.LAYOUTS}
    with ThreadPoolExecutor() as pool:
        return dict(zip(workspaces, pool.map(vision_msgs.build, workspaces.values(), workspaces)))


@pytest.mark.parametrize("layout", vision_msgs.LAYOUTS)
def test_detections_carry_the_box_in_either_layout(rig, prefixes, layout):
    variables = {
        "PYTHONPATH": str(next(prefixes[layout].glob("**/*-packages"))),
        "LD_LIBRARY_PATH": f"{prefixes[layout] / 'lib'}:{os.environ.get('LD_LIBRARY_PATH', '')}",
    }
    listener = rig.spawn([sys.executable, "-c", LISTENER, f"{rig.namespace}/concattrk/detections"], **variables)
    rig.start_tracker(variables=variables, frozen_timeout=60)

    def heard():
        return [json.loads(line) for line in listener.log.splitlines(keepends=True) if line.endswith("}\n")]

    wait_for(lambda: rig.show(flight_frames(2)[0], 1.0) or heard())
    assert heard()[0]["detections"] == []
    rig.select(FLIGHT.target(0))
    rig.wait_for_state("tracking")
    box = rig.show(flight_frames(2)[1], 1.05)
    message = wait_for(lambda: [each for each in heard() if each["header"]["stamp"]["nanosec"]])[0]

    (detection,) = message["detections"]
    bbox, (result,) = detection["bbox"], detection["results"]
    if layout == "foxy":
        centre, score, track = bbox["center"], result["score"], detection["tracking_id"]
    else:
        centre, score, track = bbox["center"]["position"], result["hypothesis"]["score"], detection["id"]
    assert (centre["x"], centre["y"], bbox["size_x"], bbox["size_y"]) == pytest.approx((*box.centre, box.w, box.h))
    assert 0.5 < score <= 1
    assert track == "1"
    assert (
        detection["header"] == message["header"] == {"stamp": {"sec": 1, "nanosec": 50_000_000}, "frame_id": "optical"}
    )
