import pytest

from concattrk_ros.sources.synthetic import DemoFlight
from support.commands import assert_refused, concattrk
from support.scenes import FLIGHT, flight_frames

RUN = """frame,stamp,x,y,w,h,score,state,latency_ms
0,0.0,10,10,20,20,1.0,tracking,5
1,0.1,15,10,20,20,0.9,tracking,5
2,0.2,10,10,20,20,0.1,lost,5
3,0.3,nan,nan,nan,nan,0,idle,0
4,0.4,10,10,20,20,0.9,tracking,5
"""
TRUTH = "\ufeff10\t10\t20\t20\r\n10 10 20 20\r\n10,10,20,20\r\nNaN,NaN,NaN,NaN\r\nNaN,NaN,NaN,NaN\r\n\r\n"


@pytest.fixture
def files(tmp_path):
    (tmp_path / "run.csv").write_text(RUN)
    (tmp_path / "truth.txt").write_bytes(TRUTH.encode())
    return tmp_path / "run.csv", tmp_path / "truth.txt"


def test_each_kind_of_disagreement_is_listed(files):
    process = concattrk("compare", *files, "--min-iou", 0.7, "--tolerance", 0.4)
    assert process.returncode == 3
    assert process.stdout.splitlines() == [
        "overlap where both have a box: mean 0.800, least 0.600",
        "overlap under 0.7: 1 (frames 1)",
        "no box where the reference has one: 1 (frames 2)",
        "a box where the reference has none: 1 (frames 4)",
        "FAIL: 3 of 5 frames disagree, and 2 may",
    ]


def test_the_tolerance_is_inclusive_and_a_run_equals_itself(files):
    assert concattrk("compare", *files, "--tolerance", 0.4).returncode == 0
    assert concattrk("compare", files[0], files[0], "--min-iou", 1).returncode == 0


def test_files_of_different_lengths_are_refused(files):
    files[1].write_text("1,2,3,4\n")
    assert_refused(concattrk("compare", *files), "has 5 frames")


def test_the_default_model_follows_the_demo_flight_from_a_bag(tmp_path):
    """The project's replay regression test. Its reference is the drawn truth, so retuning needs no new one."""
    from support.bags import Messages, write_mcap

    count = DemoFlight.length // 2
    messages = Messages().images("/image", "rgb8", flight_frames(count))
    bag = write_mcap(tmp_path / "a.mcap", messages.selection("/concattrk/select", 0.5, FLIGHT.target(0), 0).records)
    (tmp_path / "truth.txt").write_text("".join(f"{FLIGHT.target(index)}\n" for index in range(count)))
    assert concattrk("track", bag, "--backend", "cpu", "--out", tmp_path / "run.csv").returncode == 0
    process = concattrk("compare", tmp_path / "run.csv", tmp_path / "truth.txt", "--min-iou", 0.6, "--tolerance", 0.05)
    assert process.returncode == 0, process.stdout
