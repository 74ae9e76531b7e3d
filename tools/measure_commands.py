"""Time the commands that read recordings, on a generated 720p flight and on one ten times as long.

python tools/measure_commands.py [MODEL]
"""

from __future__ import annotations

import itertools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2

from concattrk_ros.evaluation.speed import SIZES, footage
from concattrk_ros.evaluation.summary import aligned

LENGTHS = (300, 3000)
COMMANDS = {
    "track, MP4": "track set/clip.mp4 --out boxes.csv",
    "track, JPEG folder": "track images --out boxes.csv",
    "track --video": "track set/clip.mp4 --out boxes.csv --video annotated.mp4",
    "track --bag": "track set/clip.mp4 --out boxes.csv --bag bag",
    "track, bag": "track bag --out boxes.csv",
    "report, bag": "report bag",
    "eval": "eval set --out results --jobs 1",
}


def write_recordings(folder: Path, length: int) -> str:
    """Returns the first box, which is near enough to serve as every frame's label."""
    clip = footage(SIZES["720p"], "small")
    for name in ("set", "images"):
        (folder / name).mkdir()
    video = cv2.VideoWriter(str(folder / "set/clip.mp4"), cv2.VideoWriter.fourcc(*"mp4v"), 30, SIZES["720p"])
    pictures = [(frame.pixels, cv2.imencode(".jpg", frame.pixels)[1].tobytes()) for frame in clip.loop]
    for index, (pixels, jpeg) in zip(range(length), itertools.cycle(pictures)):
        video.write(pixels)
        (folder / f"images/{index}.jpg").write_bytes(jpeg)
    video.release()
    (folder / "set/clip.txt").write_text(f"{clip.box}\n" * length)
    return str(clip.box)


def measured(words: list[str], folder: Path) -> tuple[float, float]:
    """Seconds from launch to exit, and peak megabytes."""
    began, command = time.perf_counter(), [sys.executable, "-m", "concattrk_ros", *words]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(output)
    return time.perf_counter() - began, usage.ru_maxrss * 1024 / 1e6


if __name__ == "__main__":
    model = sys.argv[1] if len(sys.argv) > 1 else "concattrk-lite"
    rows = {name: [name] for name in COMMANDS}
    for length in LENGTHS:
        with tempfile.TemporaryDirectory() as folder:
            box = write_recordings(Path(folder), length)
            for name, line in COMMANDS.items():
                words = [*line.split(), "--model", model, *(["--box", box] if name != "eval" else [])]
                rows[name].append("{:.1f} s, {:.0f} MB".format(*measured(words, Path(folder))))
    print(aligned([["command", *(f"{length} frames" for length in LENGTHS)], *rows.values()]))
