"""Colour and depth from a RealSense, or from its recording, through pyrealsense2."""

from __future__ import annotations

import contextlib
import logging
import math
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from concattrk_ros.errors import InputError, needs, one_line
from concattrk_ros.sources.camera_settings import CameraSettings

with needs("the RealSense library", "pip install pyrealsense2, and apt install libusb-1.0-0"):
    import pyrealsense2 as rs

POLL_MS = 100
SILENCE_S = 2.0
RETRY_S = 0.5
CLOCK_JUMP_S = 1.0
CLOCK_DRIFT = 1e-4

logger = logging.getLogger(__name__)


class Capture(NamedTuple):
    stamp: float
    """When the picture was taken, in seconds of this machine's clock."""
    colour: Any
    frames: Any

    @property
    def rgb(self) -> np.ndarray:
        pixels = np.asanyarray(self.colour.get_data())
        return pixels[..., ::-1] if self.colour.profile.format() == rs.format.bgr8 else pixels

    @property
    def intrinsics(self) -> Any:
        return self.colour.profile.as_video_stream_profile().intrinsics


class CaptureClock:
    """Maps a device's clock, which drifts and wraps, onto this machine's by the quickest delivery seen."""

    def __init__(self) -> None:
        self._offset = math.inf
        self._arrived = 0.0

    def stamp(self, device_s: float, arrived: float) -> float:
        offset = arrived - device_s
        allowed = self._offset + CLOCK_DRIFT * (arrived - self._arrived)
        self._offset = offset if offset > allowed + CLOCK_JUMP_S else min(offset, allowed)
        self._arrived = arrived
        return device_s + self._offset


class RealSense:
    def __init__(self, settings: CameraSettings, context: Any = None) -> None:
        if settings.recording and not Path(settings.recording).is_file():
            raise InputError(f"recording {settings.recording} does not exist")
        self._settings = settings
        self._context = context or rs.context('{"dds": false}')  # USB cameras only: no discovery on the network.
        self._align = rs.align(rs.stream.color)

    def captures(self, closing: threading.Event) -> Iterator[Capture]:
        """Until `closing` is set or a recording ends. A camera that is absent or unplugged is waited for."""
        settings, complaint = self._settings, ""
        while not closing.is_set():
            try:
                for capture in self._stream(closing):
                    complaint = ""
                    yield capture
                if settings.recording and not settings.loop:
                    return
            except RuntimeError as error:
                if settings.recording:
                    raise InputError(f"cannot play {settings.recording}: {one_line(error)}") from error
                if complaint != str(error):
                    complaint = str(error)
                    logger.warning("no frames at %s: %s; trying again", settings.profile, one_line(error))
                closing.wait(RETRY_S)

    def aligned_depth(self, capture: Capture) -> np.ndarray | None:
        """Millimetres for each colour pixel, zero where there is no measurement."""
        if not capture.frames.get_depth_frame():
            return None
        depth = self._align.process(capture.frames).get_depth_frame()
        values, millimetres = np.asanyarray(depth.get_data()), 1000 * depth.get_units()
        if math.isclose(millimetres, 1, rel_tol=1e-4):
            return values
        return np.rint(values * millimetres).clip(0, 65535).astype(np.uint16)

    def _stream(self, closing: threading.Event) -> Iterator[Capture]:
        pipeline, recorded = rs.pipeline(self._context), bool(self._settings.recording)
        device = pipeline.start(self._config()).get_device()
        clock, number, heard = CaptureClock(), None, time.monotonic()
        try:
            while not closing.is_set():
                arrived, frames = pipeline.try_wait_for_frames(POLL_MS)
                colour = frames.get_color_frame() if arrived else None
                if colour and colour.frame_number != number:  # A frameset may repeat its colour frame.
                    number, heard, taken = colour.frame_number, time.monotonic(), colour.timestamp / 1000
                    own_clock = recorded or colour.frame_timestamp_domain == rs.timestamp_domain.hardware_clock
                    yield Capture(clock.stamp(taken, time.time()) if own_clock else taken, colour, frames)
                elif recorded:
                    over = not arrived and device.as_playback().current_status() == rs.playback_status.stopped
                    if over and (number is not None or time.monotonic() - heard > SILENCE_S):
                        return
                elif time.monotonic() - heard > SILENCE_S:
                    raise RuntimeError("the camera has stopped")
        finally:
            with contextlib.suppress(RuntimeError):  # An unplugged camera cannot be told to stop.
                pipeline.stop()

    def _config(self) -> Any:
        settings, config = self._settings, rs.config()
        if settings.recording:
            config.enable_device_from_file(settings.recording, False)
            return config
        if not self._context.query_devices():  # Starting a pipeline would wait a long time for one.
            raise RuntimeError("no RealSense is connected")
        if settings.serial:
            config.enable_device(settings.serial.lstrip("_"))
        width, height, fps = settings.mode
        config.enable_stream(rs.stream.color, width, height, rs.format.rgb8, fps)
        if settings.use_depth:
            config.enable_stream(rs.stream.depth, rs.format.z16, fps)
        return config
