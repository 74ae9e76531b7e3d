"""A node under test in a process of its own, and the camera and listener that face it over Fast DDS."""

import collections
import contextlib
import itertools
import os
import signal
import subprocess
import tempfile
import threading
import time
from pathlib import Path

import pytest

rclpy = pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PointStamped, PolygonStamped, Vector3Stamped
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import Image
from std_msgs.msg import Header, String

from concattrk_ros.ros.boxes import box_of, polygon_message
from concattrk_ros.ros.images import image_message, time_message
from support.commands import COMMAND, environment
from support.scenes import LITE

PATIENCE_S = 30
_numbers = itertools.count()


def wait_for(condition, timeout=PATIENCE_S):
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.005)
    return value


def header(stamp):
    return Header(stamp=time_message(stamp), frame_id="optical")


class Process:
    def __init__(self, command, variables):
        self._log = tempfile.NamedTemporaryFile()
        self.popen = subprocess.Popen(
            [str(part) for part in command],
            stdout=self._log,
            stderr=subprocess.STDOUT,
            env={**variables, "PYTHONUNBUFFERED": "1"},
            start_new_session=True,
        )

    @property
    def log(self):
        return Path(self._log.name).read_text()

    def end(self, number=signal.SIGINT):
        """Signal it as a terminal would, and return its exit code."""
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.popen.pid, number)
        return self.wait()

    def wait(self):
        return self.popen.wait(2 * PATIENCE_S)


class Rig:
    """Records the tracker's outputs in one namespace. Use it as a context manager."""

    def __init__(self, namespace=None, installed=False):
        """Its processes import this checkout, unless they are to run what is `installed`."""
        self._environment = (lambda **variables: {**os.environ, **variables}) if installed else environment
        self.namespace = namespace or f"/test{next(_numbers)}"
        self._context = rclpy.Context()
        self._context.init()
        self.node = rclpy.create_node("rig", namespace=self.namespace, context=self._context)
        self.heard = collections.defaultdict(list)
        self.processes, self._publishers = [], {}
        outputs = {"box": PolygonStamped, "state": String, "bearing": Vector3Stamped, "position": PointStamped}
        for name, kind in outputs.items():
            self.listen(kind, f"concattrk/{name}")
        self.listen(DiagnosticArray, "/diagnostics")
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._spin, daemon=True)
        self._thread.start()

    def _spin(self):
        while not self._done.is_set():
            self._executor.spin_once(0.05)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.end()
            print(process.log)
        self._done.set()
        self._thread.join()
        self.node.destroy_node()
        self._context.shutdown()

    def listen(self, kind, topic):
        """Messages collect in `heard`, under the last part of the topic's name."""
        self.node.create_subscription(kind, topic, self.heard[topic.rpartition("/")[2]].append, 200)

    def spawn(self, command, **variables):
        self.processes.append(Process(command, self._environment(**variables)))
        return self.processes[-1]

    def run(self, *arguments, variables=None, **parameters):
        """Start a `concattrk` command that is a node, in the rig's namespace."""
        settings = [part for name, value in parameters.items() for part in ("-p", f"{name}:={value}")]
        command = [*COMMAND, *arguments, "--ros-args", "-r", f"__ns:={self.namespace}", *settings]
        return self.spawn(command, **(variables or {}))

    def start_tracker(self, **parameters):
        """The camera's timeout is long unless a test asks otherwise, so that a busy machine fails nothing."""
        process = self.run("node", **{"model": LITE, "backend": "cpu", "camera_timeout": 30, **parameters})
        wait_for(lambda: self.heard["state"] and self.node.count_publishers(f"{self.namespace}/concattrk/box"))
        return process

    def publisher(self, kind, topic, qos=5):
        if topic not in self._publishers:
            self._publishers[topic] = self.node.create_publisher(kind, topic, qos)
            wait_for(self._publishers[topic].get_subscription_count)
            time.sleep(0.2)  # The other side matches a moment later.
        return self._publishers[topic]

    def show(self, pixels, stamp, encoding="rgb8"):
        """Publish one image and return its box, or None if the answer was empty."""
        image, seen = image_message(pixels, encoding, header(stamp)), len(self.heard["box"])
        self.publisher(Image, "image").publish(image)
        answer = wait_for(lambda: next((box for box in self.heard["box"][seen:] if box.header == image.header), None))
        return box_of(answer) if answer.polygon.points else None

    def select(self, box, stamp=0.0):
        self.publisher(PolygonStamped, "concattrk/select").publish(polygon_message(box, header(stamp)))

    def call(self, kind, service, request):
        client = self.node.create_client(kind, service)
        assert client.wait_for_service(PATIENCE_S)
        future = client.call_async(request)
        wait_for(future.done)
        return future.result()

    def wait_for_state(self, state):
        wait_for(lambda: self.heard["state"] and self.heard["state"][-1].data == state)

    def diagnostics(self):
        """The values of a message that is published after this call."""
        seen = len(self.heard["diagnostics"])
        status = wait_for(lambda: self.heard["diagnostics"][seen:])[-1].status[0]
        return {"state": status.message, **{pair.key: pair.value for pair in status.values}}
