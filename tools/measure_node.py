"""Time the tracker node from another process, and watch its memory. Needs rclpy; traffic stays on this machine.

python tools/measure_node.py latency [MODEL]   720p at 30 Hz, with the launch files' transport
python tools/measure_node.py overlay [MODEL]   the same, with a subscriber to the compressed overlay
python tools/measure_node.py target [MODEL]    the same, with odometry at 100 Hz, and the time to ~/target
python tools/measure_node.py real MODEL DIR    the same rate, on the start of each labelled video, scaled to 720 lines
python tools/measure_node.py soak [MODEL]      100,000 small frames with losses and new selections
"""

from __future__ import annotations

import collections
import contextlib
import functools
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Callable

import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PolygonStamped
from nav_msgs.msg import Odometry
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Header

from concattrk_ros import Box
from concattrk_ros.cli.benchmark_options import checked_sequences
from concattrk_ros.evaluation.hardware import peak_memory_mb
from concattrk_ros.evaluation.speed import SIZES, Footage, footage, recorded_footage
from concattrk_ros.ros.boxes import polygon_message
from concattrk_ros.ros.images import image_message, time_message
from concattrk_ros.ros.transport import replay_environment
from concattrk_ros.sources.raw_image import stamp_seconds

NAMESPACE = ["--ros-args", "-r", "__ns:=/measure"]
LITE = "concattrk-lite"
LATENCY_FRAMES, WARM_UP_FRAMES, REAL_FRAMES = 900, 90, 120
SOAK_FRAMES, SOAK_CYCLE, SOAK_REPORTS = 100_000, 250, 10


class Camera:
    def __init__(self) -> None:
        self.node = rclpy.create_node("camera")
        self.delays_s: dict[float, float] = {}
        self.boxes = 0
        self.diagnostics: dict[str, list[str]] = collections.defaultdict(list)
        self.image_out = self.node.create_publisher(Image, "image", 1)
        self.select_out = self.node.create_publisher(PolygonStamped, "concattrk/select", 1)
        self.node.create_subscription(PolygonStamped, "concattrk/box", self._on_box, 10)
        self.node.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 10)

    def show(self, image: Image) -> float:
        image.header = Header(stamp=time_message(time.time()))
        self.image_out.publish(image)
        return stamp_seconds(image.header)

    def film(self, images: list[Image], frames: int) -> list[float]:
        began, stamps = time.monotonic(), []
        for index in range(frames):
            stamps.append(self.show(images[index % len(images)]))
            self.spin(began + (index + 1) / 30 - time.monotonic())
        return stamps

    def print_delays(self, stamps: list[float]) -> None:
        delays = [1000 * self.delays_s[stamp] for stamp in stamps if stamp in self.delays_s]
        print(f"{len(delays)} of {len(stamps)} frames answered; {self.boxes} boxes, warm-up included")
        print("publish to box received: median {:.2f} ms, p99 {:.2f} ms".format(*np.percentile(delays, (50, 99))))

    def select(self, box: Box) -> None:
        self.select_out.publish(polygon_message(box, Header()))

    def spin(self, seconds: float, until: float | None = None) -> None:
        """For `seconds`, or until the frame stamped `until` is answered."""
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0 and until not in self.delays_s:
            rclpy.spin_once(self.node, timeout_sec=left)

    def _on_box(self, box: PolygonStamped) -> None:
        self.delays_s.setdefault(stamp_seconds(box.header), time.time() - stamp_seconds(box.header))
        self.boxes += bool(box.polygon.points)

    def _on_diagnostics(self, message: DiagnosticArray) -> None:
        for pair in message.status[0].values:
            self.diagnostics[pair.key].append(pair.value)

    def median(self, key: str) -> float:
        return float(np.nanmedian([float(value) for value in self.diagnostics[key]]))


def messages(clip: Footage) -> list[Image]:
    return [image_message(frame.rgb(), "rgb8", Header()) for frame in clip.loop]


@contextlib.contextmanager
def tracker(camera: Camera, *parameters: str) -> Iterator[int]:
    settings = [part for parameter in parameters for part in ("-p", parameter)]
    command = [sys.executable, "-m", "concattrk_ros", "node", *NAMESPACE, "--log-level", "warn", *settings]
    with subprocess.Popen(command) as process:
        try:
            while not camera.image_out.get_subscription_count() and process.poll() is None:
                camera.spin(0.1)
            camera.spin(1)
            yield process.pid
        finally:
            process.send_signal(signal.SIGINT)


def latency(model: str = LITE, *, overlay: bool = False) -> None:
    camera, clip = Camera(), footage(SIZES["720p"], "small")
    if overlay:
        camera.node.create_subscription(CompressedImage, "concattrk/overlay/compressed", lambda _: None, 1)
    with tracker(camera, f"model:={model}", f"initial_box:='{clip.box}'") as pid:
        camera.print_delays(camera.film(messages(clip), WARM_UP_FRAMES + LATENCY_FRAMES)[WARM_UP_FRAMES:])
        print(f"image received to box published: median {camera.median('latency_p50_ms'):.2f} ms")
        print(f"of which outside the tracker: median {camera.median('overhead_p50_ms'):.2f} ms")
        print(f"peak memory {peak_memory_mb(pid):.0f} MB")


def target(model: str = LITE) -> None:
    camera, clip, delays_s = Camera(), footage(SIZES["720p"], "small"), []
    node, odometry = camera.node, Odometry()
    odometry.pose.pose.position.z = 7.0
    info = CameraInfo(width=1280, height=720, k=[920.0, 0.0, 640.0, 0.0, 920.0, 360.0, 0.0, 0.0, 1.0])
    odometry_out, info_out = (
        node.create_publisher(Odometry, "odom", 1),
        node.create_publisher(CameraInfo, "camera_info", 1),
    )

    def hover() -> None:
        odometry.header.stamp = time_message(time.time())
        odometry_out.publish(odometry)

    node.create_timer(0.01, hover)
    node.create_timer(1 / 30, lambda: info_out.publish(info))
    node.create_subscription(
        Odometry, "concattrk/target", lambda m: delays_s.append(time.time() - stamp_seconds(m.header)), 10
    )
    with tracker(camera, f"model:={model}", f"initial_box:='{clip.box}'", "camera_pitch:=35"):
        camera.print_delays(camera.film(messages(clip), WARM_UP_FRAMES + LATENCY_FRAMES)[WARM_UP_FRAMES:])
    median, p99 = 1000 * np.percentile(delays_s[WARM_UP_FRAMES:], (50, 99))
    print(f"{len(delays_s)} targets; publish to target received: median {median:.2f} ms, p99 {p99:.2f} ms")


def real(model: str, folder: str) -> None:
    camera, stamps = Camera(), []
    with tracker(camera, f"model:={model}", "camera_timeout:=30.0"):
        for sequence in checked_sequences(Path(folder)):
            clip = recorded_footage(sequence, SIZES["720p"][1])
            images = messages(clip)
            camera.show(image_message(clip.first.rgb(), "rgb8", Header()))
            camera.spin(0.1)
            camera.select(clip.box)
            camera.spin(0.1)
            stamps += camera.film(images, REAL_FRAMES)
        camera.print_delays(stamps)


def soak(model: str = LITE) -> None:
    """Frames go out as fast as they are answered, so few are kept: two seconds of them would vary with that rate."""
    camera, clip = Camera(), footage((320, 240), "small")
    shown, (hidden, *_) = messages(clip), messages(footage((320, 240), "searching", 1))
    with tracker(camera, f"model:={model}", "selection_max_age:=0.1") as pid:
        for index in range(SOAK_FRAMES):
            phase = index % SOAK_CYCLE
            camera.spin(1, until=camera.show(hidden if 100 <= phase < 150 else shown[phase % len(shown)]))
            if phase == 0:
                camera.select(clip.box)
                camera.delays_s.clear()
            if (index + 1) % (SOAK_FRAMES // SOAK_REPORTS) == 0:
                print(f"{index + 1} frames, {camera.boxes} boxes: {peak_memory_mb(pid, 'VmRSS'):.1f} MB", flush=True)


if __name__ == "__main__":
    wanted = replay_environment(os.environ)
    if any(
        os.environ.get(name, "") != value for name, value in wanted.items()
    ):  # The allocator reads its settings once.
        os.execve(sys.executable, [sys.executable, *sys.argv], {**os.environ, **wanted})
    rclpy.init(args=["camera", *NAMESPACE])
    measures: dict[str, Callable[..., None]] = {"latency": latency, "target": target, "real": real, "soak": soak}
    measures["overlay"] = functools.partial(latency, overlay=True)
    measures[sys.argv[1]](*sys.argv[2:])
