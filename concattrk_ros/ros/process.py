"""Running one node as a process."""

from __future__ import annotations

import logging
import os
import signal
import threading
import time
from typing import Callable

import rclpy
from rclpy.executors import ExternalShutdownException, SingleThreadedExecutor
from rclpy.logging import get_logger
from rclpy.node import Node

from concattrk_ros.errors import InputError, one_line
from concattrk_ros.ros.transport import fast_transport

DELIVERY_S = 0.15
"""For a node's last messages to leave. Foxy sends from a thread of its own, which ends with the publisher."""
EXIT_LIMIT_S = 2.5
SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGUSR1, signal.SIGUSR2, signal.SIGALRM)


class Finished(Exception):
    """Raised by a callback, or by background work, to end its node normally."""


class ManagedNode(Node):
    """A node with background work whose failure ends the process, and with a last word before it ends."""

    def __init__(self, name: str, namespace: str | None = None) -> None:
        super().__init__(name, namespace=namespace)
        self.closing = threading.Event()
        self._threads: list[threading.Thread] = []
        self._failure: BaseException | None = None
        self._failed = self.create_guard_condition(self._raise_failure)
        package_log = logging.getLogger("concattrk_ros")
        package_log.handlers, package_log.propagate = [_RosLogHandler(self.get_logger().name)], False

    def in_background(self, work: Callable[[], None]) -> None:
        """`work` must return soon after `closing` is set."""

        def guarded() -> None:
            try:
                work()
            except BaseException as error:
                self._failure = error
                self._failed.trigger()

        self._threads.append(threading.Thread(target=guarded, daemon=True))
        self._threads[-1].start()

    def close(self) -> None:
        """Called once, while the node can still publish."""
        self.closing.set()
        for thread in self._threads:
            thread.join()

    def _raise_failure(self) -> None:
        assert self._failure is not None
        raise self._failure


class _RosLogHandler(logging.Handler):
    def __init__(self, name: str) -> None:
        super().__init__()
        self._log = get_logger(name)

    def emit(self, record: logging.LogRecord) -> None:
        # rclpy ties a severity to the line that logs, so each needs a line of its own.
        if record.levelno >= logging.WARNING:
            self._log.warning(record.getMessage())
        else:
            self._log.info(record.getMessage())


def spin(make_node: Callable[[], ManagedNode], ros_args: list[str]) -> None:
    """Until one of `SIGNALS`, each of which is a normal end."""
    os.environ.update(fast_transport(os.environ))
    try:
        rclpy.init(args=["concattrk", *ros_args])
    except Exception as error:  # rclpy's argument errors share no public base class.
        raise InputError(f"bad ROS arguments: {one_line(error)}") from error
    executor, interrupted = SingleThreadedExecutor(), False
    start_exit_limit = _exit_watchdog()

    def interrupt(*_: object) -> None:
        nonlocal interrupted
        interrupted = True
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # `ros2 launch` passes on a Ctrl-C that we have had already.

    try:
        # rclpy's own handlers would shut the context down under the node, which could then not announce its end.
        _handle_signals(signal.default_int_handler)
        node = make_node()
        _handle_signals(interrupt)
        try:
            executor.add_node(node)
            while not interrupted:
                executor.spin_once(timeout_sec=0.1)
        finally:
            start_exit_limit()
            node.close()
            time.sleep(DELIVERY_S)
            node.destroy_node()
    except (KeyboardInterrupt, ExternalShutdownException, Finished):
        pass
    finally:
        rclpy.try_shutdown()


def _handle_signals(handler: Callable[..., object]) -> None:
    for number in SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # As `nohup` asks.
            signal.signal(number, handler)


def _exit_watchdog() -> Callable[[], object]:
    """End the process `EXIT_LIMIT_S` after a signal, or after the returned function is called, if it is still there.

    A back end that hangs cannot be interrupted. While it is loading it keeps Python's handlers from running too, so
    the signal is taken from the pipe that the interpreter's own handler writes to.
    """
    heard, tell = os.pipe()
    os.set_blocking(tell, False)
    signal.set_wakeup_fd(tell, warn_on_full_buffer=False)

    def watch() -> None:
        while os.read(heard, 1)[0] not in SIGNALS:
            pass
        time.sleep(EXIT_LIMIT_S)
        try:
            os.write(2, b"concattrk: error: the back end or the camera does not answer: ending without it\n")
        finally:
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
    return lambda: os.write(tell, bytes([signal.SIGTERM]))
