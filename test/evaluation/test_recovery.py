import numpy as np

from concattrk_ros import Box
from concattrk_ros.evaluation.disturbances import painted_out, shift_for, shifted
from support.commands import assert_refused, concattrk
from support.scenes import FLIGHT, LITE, flight_frames, write_video


def test_painting_removes_the_target_and_touches_nothing_far_from_it():
    rgb, box = flight_frames(1)[0], FLIGHT.target(0)
    painted = painted_out(rgb, box)
    reds = [((picture[..., 0] > 180) & (picture[..., 1] < 70)).sum() for picture in (rgb, painted)]
    assert reds[0] > 500
    assert reds[1] == 0
    rows, columns = np.nonzero((painted != rgb).any(2))
    assert Box.between(columns.min(), rows.min(), columns.max(), rows.max()).iou(box) > 0.5
    assert np.array_equal(painted_out(rgb, Box(-90, 900, 20, 20)), rgb)


def test_a_shift_keeps_the_target_in_view():
    picture = np.zeros((16, 90), np.uint8)
    for x in (0, 44, 45, 89):
        picture[:] = np.arange(90) == x
        shift = shift_for(Box(x, 0, 1, 1), 90)
        assert abs(shift) == 30
        assert shifted(picture, shift)[0].argmax() == x + shift


def test_the_benchmark_tells_a_searching_tracker_from_one_that_waits(tmp_path):
    write_video(tmp_path / "flight.mp4", flight_frames(135)[::3], fps=10)
    np.savetxt(tmp_path / "flight.txt", [FLIGHT.target(index) for index in range(0, 135, 3)], delimiter=",")
    assert_refused(concattrk("stress", tmp_path, "--model", LITE), "two sequences")
    write_video(tmp_path / "sky.mp4", [np.full((64, 64, 3), 200, np.uint8)] * 3, fps=10)
    (tmp_path / "sky.txt").write_text("9,9,20,20\n" * 3)

    process = concattrk("stress", tmp_path, "--model", LITE, "--model", f"{LITE}:search=false", "--jobs", 1, "--each")
    searching, waiting = (line.split() for line in process.stdout.splitlines() if line.startswith("  flight"))
    assert " ".join(searching[2:]) == "0.0% 100.0% of 45 0.0% of 18 100.0% of 1 0.0% of 18"
    assert waiting[9:12] == ["0.0%", "of", "1"]
