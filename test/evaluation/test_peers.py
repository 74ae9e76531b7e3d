import cv2
import pytest

from concattrk_ros.errors import BackendError, InputError, MissingDependencyError
from concattrk_ros.evaluation.peers import PEERS, TrackerSpec
from concattrk_ros.tracking.frame import Frame
from support.labelled import flight
from support.scenes import follow, shared


@pytest.mark.parametrize("name", PEERS)
def test_a_peer_follows_the_car_in_either_channel_order(name):
    if not hasattr(cv2, f"{PEERS[name].opencv_class}_create"):
        with pytest.raises(MissingDependencyError, match="install"):
            TrackerSpec(name).make()
        return
    tracker = TrackerSpec(name, peers=shared("peers") if PEERS[name].weights else None).make()
    pictures, boxes = flight(0, 8)
    results = follow(tracker, pictures, boxes[0])
    assert results[-1].state == "tracking"
    assert results[-1].box.iou(type(results[-1].box)(*boxes[-1])) > 0.5
    assert follow(tracker, [Frame(rgb[..., ::-1].copy(), bgr=True) for rgb in pictures], boxes[0]) == results


def test_missing_and_damaged_weights_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"vittrack.onnx"):
        TrackerSpec("vittrack", peers=tmp_path).make()
    (tmp_path / "vittrack.onnx").write_text("not a model")
    with pytest.raises(BackendError, match="cannot load"):
        TrackerSpec("vittrack", peers=tmp_path).make()
