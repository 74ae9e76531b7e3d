import os
import re
import shutil
import subprocess

import numpy as np
import pytest

from concattrk_ros import Box, Result, State
from concattrk_ros.evaluation.run import IDLE, Step
from concattrk_ros.report.page import page
from concattrk_ros.report.timeline import MAX_PICTURED_EVENTS, Timeline
from concattrk_ros.sources.source import Moment
from concattrk_ros.tracking.frame import Frame
from support.commands import concattrk
from support.scenes import FLIGHT, LITE, flight_frames

TOPIC = "/<img src=x onerror=alert(1)>"
NAME = "<b>vol & été.mcap"
STATES = {"t": State.TRACKING, "S": State.TRACKING, "u": State.UNCERTAIN, "l": State.LOST}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """Of a flight whose lens is covered for half a second, and whose bag was never closed."""
    from support.bags import Messages, write_mcap

    frames = flight_frames(45)
    messages = Messages().images(TOPIC, "png", [*frames[:10], *[np.zeros_like(frames[0])] * 15, *frames[10:]])
    messages.selection("/concattrk/selected", 3, FLIGHT.target(2), 2)
    messages.add("/concattrk/state", 20, "std_msgs/msg/String", "no_camera")
    slow = messages.types["diagnostic_msgs/msg/KeyValue"]("latency_p90_ms", "73.5")
    status = messages.types["diagnostic_msgs/msg/DiagnosticStatus"](0, "concattrk", "tracking", "", [slow])
    messages.add("/diagnostics", 30, "diagnostic_msgs/msg/DiagnosticArray", messages.header(30), [status])
    bag = write_mcap(tmp_path_factory.mktemp("report") / NAME, messages.records)
    bag.write_bytes(bag.read_bytes()[:-50])
    process = concattrk("report", bag, "--model", LITE, "--backend", "cpu", cwd=bag.parent)
    assert process.returncode == 0, process.stderr
    return bag.with_name("concattrk-report.html")


def test_the_report_shows_the_loss_the_recovery_and_what_was_recorded(report):
    html = report.read_text(encoding="utf-8")
    assert re.findall(r'<img alt="([^"]*)"', html)[:4] == ["Selected", "Last box", "Lost", "Found again"]
    for text in ("Loss at 0.3", "found again after", "cut short", '<rect class="no_camera"', "Recorded latency"):
        assert text in html
    assert all(link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="([^"]*)"', html))


def test_in_a_browser_names_stay_text_and_every_picture_loads(report, tmp_path):
    browser = shutil.which("chromium") or pytest.skip("needs chromium")
    probe = """<iframe src="report.html" onload="const page = this.contentDocument; document.body.textContent =
        [page.title, page.querySelectorAll('td')[1].textContent, [...page.images].map(each => each.naturalWidth)]
        .join('|')"></iframe>"""
    (tmp_path / "probe.html").write_text(probe)
    shutil.copy(report, tmp_path / "report.html")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
    flags += ["--disable-component-update", "--disable-sync", "--allow-file-access-from-files", "--dump-dom"]
    flags += [f"--user-data-dir={tmp_path / 'profile'}", *["--no-sandbox"] * (os.geteuid() == 0)]
    dom = subprocess.run([browser, *flags, (tmp_path / "probe.html").as_uri()], capture_output=True, timeout=120).stdout
    title, topic, widths = re.search("<body>(.*)</body>", dom.decode(), re.DOTALL)[1].split("|")
    assert title == "Flight report: &lt;b&gt;vol &amp; été.mcap"
    assert topic == "/&lt;img src=x onerror=alert(1)&gt;"
    assert set(widths.split(",")) == {"640"}


def timeline_of(letters):
    """`S` is a selection, and `i` idle."""
    timeline, frame, box = Timeline(10), Frame(np.zeros((16, 320, 3), np.uint8)), Box(2, 2, 8, 8)
    for index, letter in enumerate(letters):
        result = Result(box, 0.5, STATES[letter]) if letter in STATES else IDLE
        timeline.add(Moment(frame, index / 10, selections=(box,) * (letter == "S")), Step(frame, index / 10, result, 4))
    return timeline


def test_a_loss_runs_from_the_first_frame_with_no_box_to_whatever_ends_it():
    losses = [event for event in timeline_of("iStutuulultlSlilSul").events if event.is_loss]
    assert [(round(10 * loss.time), loss.end and round(10 * loss.end), loss.outcome) for loss in losses[:3]] == [
        (5, 10, "found again"),
        (11, 12, "selected anew"),
        (13, 14, "stopped"),
    ]
    assert [picture.frame for picture in losses[0].pictures] == [4, 7, 10]
    assert losses[-1].end is None


@pytest.mark.parametrize("letters", ["i", "S", "iii"])
def test_a_run_with_next_to_nothing_in_it_has_a_report(letters):
    assert "nan" not in re.sub(r'src="[^"]*"', "", page("x", timeline_of(letters), 10, {}, []))


def test_a_long_flight_keeps_its_one_lost_frame_and_a_bounded_size():
    html = page("x", timeline_of("S" + "t" * 20_000 + "l" + "t" * 20_000), 10, {}, [])
    assert html.count('<rect class="lost"') == 1
    assert len(html) < 80_000
    html = page("x", timeline_of("S" + "lt" * 300), 10, {}, [])
    assert html.count("<section") == MAX_PICTURED_EVENTS
    assert "101 later ones" in html
