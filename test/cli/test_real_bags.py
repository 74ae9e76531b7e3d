"""Bags from each distribution's own recorder.

`tracker.launch.py record:=` saw a 128x80 window on the demo flight's first eight frames, and a selection on the second.
"""

import csv
import io
import shutil

import pytest

pytest.importorskip("rosbags")

from concattrk_ros import Box
from support.commands import concattrk
from support.scenes import FLIGHT, LITE, ROOT

WINDOW_CORNER = 90, 325


@pytest.fixture(params=["foxy", "humble"])
def bag(request, tmp_path):
    return shutil.copytree(ROOT / "test" / "data" / request.param, tmp_path / "flight")


def test_the_recorded_selection_is_followed_and_the_bag_is_left_as_it_was(bag):
    before = {file: file.read_bytes() for file in bag.iterdir()}
    process = concattrk("track", bag, "--model", LITE, "--backend", "cpu")
    assert process.returncode == 0, process.stderr
    rows = list(csv.DictReader(io.StringIO(process.stdout)))
    assert [row["state"] for row in rows] == ["idle"] + ["tracking"] * 7
    for index, row in enumerate(rows[1:], 1):
        x, y, w, h = (float(row[name]) for name in "xywh")
        assert Box(x + WINDOW_CORNER[0], y + WINDOW_CORNER[1], w, h).iou(FLIGHT.target(index)) > 0.7
    assert {file: file.read_bytes() for file in bag.iterdir()} == before


def test_the_report_has_what_the_node_published(bag):
    process = concattrk("report", bag, "--model", LITE, "--backend", "cpu", cwd=bag.parent)
    assert process.returncode == 0, process.stderr
    assert "Recorded state" in (bag.parent / "concattrk-report.html").read_text(encoding="utf-8")
