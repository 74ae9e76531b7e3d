import subprocess

import pytest

from concattrk_ros import Box
from support.commands import COMMAND, environment
from support.scenes import FLIGHT, LITE
from support.screen import virtual_screen


def track(clip, screen):
    command = [*COMMAND, "track", str(clip), "--model", LITE, "--backend", "cpu"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, env=environment(DISPLAY=screen.display), **pipes)


def test_the_box_is_dragged_on_a_screen_smaller_than_the_picture(clip):
    with virtual_screen(600, 400) as screen:
        process = track(clip, screen)
        screen.wait_for_window(453)
        screen.drag(Box(50, 50, 0, 0))  # A click is ignored,
        screen.drag(Box(50, 50, 200, 1))  # and a box that cannot be tracked is asked for again.
        screen.drag(FLIGHT.target(0), zoom=453 / 640)
        rows, log = process.communicate(timeout=120)
    first = Box(*map(float, rows.splitlines()[1].split(",")[2:6]))
    assert first == pytest.approx(FLIGHT.target(0), abs=1.5)
    assert f"--box {first}" in log


def test_closing_the_window_tracks_nothing(clip):
    with virtual_screen() as screen:
        process = track(clip, screen)
        screen.wait_for_window(640)
        screen.xdotool("mousemove", 50, 50, "key", "q")
        rows, log = process.communicate(timeout=120)
    assert (process.returncode, rows) == (1, "")
    assert "no box drawn" in log
