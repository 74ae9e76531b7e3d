import pytest

from concattrk_ros.tracking.camera_choice import CameraChoice, Verdict
from concattrk_ros.tracking.frame import Frame
from support.scenes import flight_frames

LETTERS = {Verdict.OURS: ".", Verdict.OTHER: "x", Verdict.SUCCESSOR: "S", None: " "}


def verdicts(turns, publishers, second_id):
    """Each letter is a camera's frame, a fifth of the timeout after the one before."""
    choice, text = CameraChoice(), ""
    for index, (camera, rgb) in enumerate(zip(turns, flight_frames(20))):
        frame, frame_id = (Frame(rgb), "front") if camera == "a" else (Frame(rgb[::-1, ::-1]), second_id)
        text += LETTERS[choice.judge(frame, frame_id, index, publishers, 5) if camera != " " else None]
    return text


@pytest.mark.parametrize(("publishers", "second_id"), [(1, "rear"), (2, "rear"), (2, "front")])
@pytest.mark.parametrize(
    ("turns", "expected"),
    [
        ("aababbaab", "..x.xx..x"),
        ("abaabbbbbbb", ".x..xxxxxS."),
        ("aa      bbb", "..      ..."),
    ],
    ids=["both send", "the first stops", "one restarts"],
)
def test_one_camera_is_kept(turns, expected, publishers, second_id):
    assert verdicts(turns, publishers, second_id) == expected


def test_a_cut_in_a_single_cameras_picture_is_no_second_camera():
    assert verdicts("aabba", 1, "front") == "....."
