"""A virtual screen, and a mouse and keyboard on it."""

import contextlib
import os
import re
import shutil
import subprocess
import time

import pytest


class Screen:
    def __init__(self, display):
        self.display = display

    def xdotool(self, *arguments):
        command, variables = ["xdotool", *map(str, arguments)], {**os.environ, "DISPLAY": self.display}
        return subprocess.run(command, env=variables, capture_output=True, text=True, timeout=60).stdout

    def wait_for_window(self, width):
        """With no window manager, it opens in the top-left corner."""
        deadline = time.monotonic() + 60
        while time.monotonic() < deadline:
            geometry = self.xdotool("search", "--onlyvisible", "--name", "^concattrk", "getwindowgeometry")
            if re.search(rf"Geometry: {width}x", geometry):
                time.sleep(0.3)
                return
            time.sleep(0.1)
        pytest.fail(f"no window {width} pixels wide: {geometry}")

    def drag(self, box, zoom=1.0):
        left, top, right, bottom = (round(zoom * value) for value in (box.x, box.y, box.x + box.w, box.y + box.h))
        self.xdotool("mousemove", right, bottom, "mousedown", 1, "mousemove", left, top, "mouseup", 1)


@contextlib.contextmanager
def virtual_screen(width=1280, height=800):
    pytest.importorskip("tkinter")
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    command = ["Xvfb", "-displayfd", "1", "-noreset", "-nolisten", "tcp", "-screen", "0", f"{width}x{height}x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield Screen(f":{int(server.stdout.readline())}")
        finally:
            server.terminate()
