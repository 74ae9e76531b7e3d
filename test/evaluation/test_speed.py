import pytest

from concattrk_ros import Tracker
from concattrk_ros.evaluation.hardware import power_draw_w
from concattrk_ros.evaluation.speed import SIZES, TASKS, Race, footage
from support.commands import assert_refused, concattrk
from support.scenes import LITE


@pytest.mark.parametrize("task", TASKS)
def test_each_task_times_what_it_says_and_stages_fit_in_the_whole(task):
    (timing,) = Race({"ours": Tracker(LITE, "cpu")}).run(footage(SIZES["1080p"], task), 20).values()
    assert len(timing.frames_ms) == 20
    assert timing.tracking_share == (task != "searching")
    assert (timing.stages_ms["refresh"] > 0) == (task != "searching")
    assert 0 < timing.stages_ms["decode"] < timing.stages_ms["network"]
    assert sum(timing.stages_ms.values()) < timing.frames_ms.mean()


def test_the_command_reports_start_up_and_each_case():
    process = concattrk(
        "bench", "--model", LITE, "--backend", "cpu", "--size", "480p", "--task", "small", "--frames", 5
    )
    start, case = (line.split()[3:] for line in process.stdout.splitlines() if line.startswith(LITE))
    assert float(start[0]) > 0
    assert 50 < float(start[1]) < 2000
    assert case[-1] == "100%"
    assert_refused(concattrk("bench", "--model", "nanotrack"), "--peers")


def test_a_jetsons_rails_are_read_in_watts(tmp_path):
    monitor = tmp_path / "1-0040" / "hwmon" / "hwmon3"
    monitor.mkdir(parents=True)
    for name, text in {"in1_label": "GPU", "in1_input": "19000", "curr1_input": "250", "curr2_input": "9"}.items():
        (monitor / name).write_text(text + "\n")
    assert power_draw_w(tmp_path) == {"GPU": 4.75}
