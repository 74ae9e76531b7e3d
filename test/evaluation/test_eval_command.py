import json

import numpy as np
import pytest

from support.commands import assert_refused, concattrk
from support.labelled import flight, write_boxes, write_flights, write_images
from support.scenes import LITE

STUCK = f"{LITE}:window=1"


def evaluate(*arguments):
    return concattrk("eval", *arguments, "--backend", "cpu")


def written(folder):
    return {file.name: file.stat().st_mtime_ns for file in folder.glob("*.txt")}


def test_parallel_runs_are_compared_kept_and_resumed(tmp_path):
    pytest.importorskip("matplotlib")
    data, out = write_flights(tmp_path / "data"), tmp_path / "out $1$"
    options = (data, "--model", LITE, "--model", STUCK, "--group", "early=flight 0,* 8", "--out", out)
    process = evaluate(*options, "--jobs", 2)
    assert process.returncode == 0, process.stderr
    trackers = json.loads((out / "summary.json").read_text())["trackers"]
    ours, stuck = trackers[LITE], trackers[f"{LITE}_window=1"]
    assert ours["overall"]["success"] > 0.6
    assert stuck["overall"]["gain"][0] == pytest.approx(stuck["overall"]["success"] - ours["overall"]["success"])
    assert ours["groups"]["early"]["sequences"] == 2
    assert f"{ours['overall']['success']:.3f}" in process.stdout
    assert (out / "success.png").read_bytes().startswith(b"\x89PNG")

    before = written(out / LITE)
    (out / LITE / "runs" / "flight 8.key").unlink()
    assert evaluate(*options, "--jobs", 1).returncode == 0
    assert {name for name, time in written(out / LITE).items() if time != before[name]} == {"flight 8.txt"}
    assert json.loads((out / "summary.json").read_text())["trackers"][LITE]["sequences"] == ours["sequences"]

    labels = np.loadtxt(data / "flight 0.txt", delimiter=",")
    labels[0, 2:] = 2
    write_boxes(data / "flight 0.txt", labels)
    process = evaluate(data, "--model", LITE, "--out", out)
    assert "flight 0 counts as lost" in process.stderr
    figures = json.loads((out / "summary.json").read_text())["trackers"][LITE]["sequences"]
    assert (figures["flight 0"]["long_term_recall"], figures["flight 8"]) == (0, ours["sequences"]["flight 8"])


def test_got10ks_test_split_is_tracked_for_the_server(tmp_path):
    pictures, boxes = flight(0, 4)
    write_images(tmp_path / "test" / "Test_1", pictures)
    write_boxes(tmp_path / "test" / "Test_1" / "groundtruth.txt", boxes[:1])
    process = evaluate(tmp_path / "test", "--layout", "got10k", "--model", LITE, "--out", tmp_path / "out")
    assert process.returncode == 0, process.stderr
    found = np.loadtxt(tmp_path / "out" / LITE / "Test_1" / "Test_1_001.txt", delimiter=",")
    np.testing.assert_allclose(found, boxes, atol=10)


def test_a_workers_error_is_one_line(tmp_path):
    write_flights(tmp_path, starts=(0,), count=30)
    write_flights(tmp_path, starts=(8,))
    write_boxes(tmp_path / "flight 0.txt", flight(0, 29)[1])
    assert_refused(evaluate(tmp_path, "--model", LITE, "--jobs", 2), "29 boxes for 30 frames")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--model", LITE, "--model", "nanotrack"), "--peers"),
        (("--model", f"{LITE}:window=2"), "window must be"),
        (("--model", LITE, "--model", LITE), "both called"),
        (("--group", "cars"), "a group is"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(tmp_path, options, cause):
    write_flights(tmp_path, starts=(0,), count=2)
    assert_refused(evaluate(tmp_path, *options, "--out", tmp_path / "out"), cause)
    assert not (tmp_path / "out").exists()
