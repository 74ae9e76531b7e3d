import pytest

from concattrk_ros import Tracker
from concattrk_ros.evaluation.hardware import power_draw_w
from concattrk_ros.evaluation.speed import SIZES, TASKS, Race, footage
from support.commands import assert_refused, concattrk
from support.scenes import FLIGHT, LITE, flight_frames, write_video


@pytest.mark.parametrize("task", TASKS)
def test_each_task_times_what_it_says_and_stages_fit_in_the_whole(task):
    (timing,) = Race({"ours": Tracker(LITE, "cpu")}).run([footage(SIZES["1080p"], task)], 20).values()
    assert len(timing.frames_ms) == 20
    assert timing.tracking.mean() == (task != "searching")
    assert (timing.stages_ms["refresh"] > 0) == (task != "searching")
    assert timing.looks == (2 if task == "searching" else 0.25)
    assert 0 < timing.stages_ms["decode"] < timing.stages_ms["network"]
    assert sum(timing.stages_ms.values()) < timing.frames_ms.mean()


def test_the_command_reports_start_up_and_each_case():
    process = concattrk(
        "bench", "--model", LITE, "--backend", "cpu", "--size", "480p", "--task", "small", "--frames", 5
    )
    start, case = (line.split()[3:] for line in process.stdout.splitlines() if line.startswith(LITE))
    assert float(start[0]) > 0
    assert 50 < float(start[1]) < 2000
    assert case[-2] == "100%"
    assert_refused(concattrk("bench", "--model", "nanotrack"), "--peers")


def test_recorded_footage_is_timed_with_and_without_patches(tmp_path):
    write_video(tmp_path / "flight.mp4", flight_frames(20))
    (tmp_path / "flight.txt").write_text("".join(f"{FLIGHT.target(index)}\n" for index in range(20)))
    models = "--model", LITE, "--model", f"{LITE}:look_interval=0"
    process = concattrk("bench", *models, "--backend", "cpu", "--size", "720p", "--footage", tmp_path, "--frames", 24)
    usual, every_frame = (line.split()[-3:-1] for line in process.stdout.splitlines()[-2:])
    assert float(usual[0]) < 0.5
    assert every_frame == ["1.00", "100%"]
    assert_refused(concattrk("bench", "--footage", tmp_path / "absent"), "absent")


def test_a_jetsons_rails_are_read_in_watts(tmp_path):
    monitor = tmp_path / "1-0040" / "hwmon" / "hwmon3"
    monitor.mkdir(parents=True)
    for name, text in {"in1_label": "GPU", "in1_input": "19000", "curr1_input": "250", "curr2_input": "9"}.items():
        (monitor / name).write_text(text + "\n")
    assert power_draw_w(tmp_path) == {"GPU": 4.75}
