import csv
import re

import pytest

from concattrk_ros import Box
from concattrk_ros.sources.opener import open_source
from support.commands import assert_refused, concattrk
from support.scenes import FLIGHT, LITE

QUICK = ["--model", LITE, "--backend", "cpu"]
BOX = ["--box", str(FLIGHT.target(0))]


def test_a_video_becomes_one_row_per_frame_and_an_annotated_video(clip, tmp_path):
    process = concattrk("track", clip, *BOX, *QUICK, "--out", "out/boxes.csv", "--video", "seen.mp4", cwd=tmp_path)
    assert process.returncode == 0, process.stderr
    with (tmp_path / "out" / "boxes.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert list(rows[0]) == ["frame", "stamp", "x", "y", "w", "h", "score", "state", "latency_ms"]
    assert [int(row["frame"]) for row in rows] == list(range(30))
    assert {row["state"] for row in rows} == {"tracking"}
    assert Box(*(float(rows[-1][key]) for key in "xywh")).iou(FLIGHT.target(29)) > 0.6
    assert len(list(open_source(tmp_path / "seen.mp4", 30))) == 30
    assert sorted(file.name for file in tmp_path.iterdir()) == ["out", "seen.mp4"]


def test_rows_go_to_standard_output_and_a_box_may_hang_over_the_edge(clip):
    process = concattrk("track", clip, "--box", "-10,20,60,50", *QUICK, "--set", "window=0.2")
    assert process.stdout.splitlines()[1].startswith("0,0.000000,0.00,20.00,50.00,50.00,")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--box", "10,10,0,0"], "empty"),
        (["--box", "900,10,20,20"], "outside"),
        (["--box", "1,2,3"], "four numbers"),
        (["--model", "nano"], "concattrk-lite"),
        (["--backend", "tpu"], "auto, tensorrt, torch, cpu"),
        (["--fps", "0"], "fps must be"),
        (["--set", "window=2"], "window must be"),
        (["--set", "colour=red"], "no setting"),
        (["--video", "seen.gif"], ".mp4"),
        (["--video", "boxes.csv"], "same file"),
        (["--out", "."], "folder"),
    ],
)
def test_bad_input_gets_one_line_and_destroys_nothing(clip, tmp_path, arguments, cause):
    (tmp_path / "boxes.csv").write_text("earlier")
    assert_refused(concattrk("track", clip, *BOX, *QUICK, "--out", "boxes.csv", *arguments, cwd=tmp_path), cause)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_an_unreadable_source_is_named(clip, tmp_path):
    assert_refused(concattrk("track", *BOX), "name the source")
    assert_refused(concattrk("track", "--fps", 5, tmp_path / "none.mp4", *BOX), "does not exist")
    (tmp_path / "cut.mp4").write_bytes(clip.read_bytes()[:5000])
    process = concattrk("track", tmp_path / "cut.mp4", *BOX)
    process.stderr = re.sub(r"\[mov,.*\n", "", process.stderr)  # OpenCV 4.2 cannot silence FFmpeg's own line.
    assert_refused(process, "cut.mp4")


def test_a_failure_halfway_keeps_the_earlier_output(tmp_path):
    (tmp_path / "frames").mkdir()
    (tmp_path / "frames" / "1.ppm").write_bytes(b"P6 640 480 255\n" + next(FLIGHT.frames()).frame.pixels.tobytes())
    (tmp_path / "frames" / "2.ppm").write_bytes(b"")
    (tmp_path / "boxes.csv").write_text("earlier")
    assert_refused(concattrk("track", "frames", *BOX, *QUICK, "--out", "boxes.csv", cwd=tmp_path), "2.ppm")
    assert (tmp_path / "boxes.csv").read_text() == "earlier"


def test_the_source_is_never_overwritten(clip):
    assert_refused(concattrk("track", clip, *BOX, "--video", clip), "same file")


def test_a_box_may_be_typed_with_spaces_and_decimals(clip):
    process = concattrk("track", *QUICK, "--box", "100.5,", "120,", "60", "50.25", clip)
    assert process.stdout.splitlines()[1].startswith("0,0.000000,100.50,120.00,60.00,50.25,")


def test_with_no_box_and_no_screen_it_says_what_to_give(clip, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    assert_refused(concattrk("track", clip), "--box X,Y,W,H")
