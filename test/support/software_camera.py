"""A recording made with librealsense's own software device."""

import time

import numpy as np
import pytest

rs = pytest.importorskip("pyrealsense2")

DEPTH_UNIT_M, DEPTH_M = 0.0005, 2.0


def record(path, frames):
    """640x480 frames, with a flat wall for depth at half their resolution, at 30 Hz on a hardware clock."""
    device = rs.software_device()
    device.register_info(rs.camera_info.serial_number, "0123")
    depth = _stream(device, "Depth", rs.stream.depth, rs.format.z16, 2, (320, 240))
    colour = _stream(device, "Color", rs.stream.color, rs.format.rgb8, 3, (640, 480))
    depth[0].add_read_only_option(rs.option.depth_units, DEPTH_UNIT_M)
    extrinsics = rs.extrinsics()
    extrinsics.rotation, extrinsics.translation = [1, 0, 0, 0, 1, 0, 0, 0, 1], [0, 0, 0]
    depth[1].register_extrinsics_to(colour[1], extrinsics)
    recorder, wall = rs.recorder(str(path), device), np.full((240, 320), DEPTH_M / DEPTH_UNIT_M, np.uint16)
    for sensor in recorder.sensors:
        sensor.open(sensor.profiles)
        sensor.start(lambda frame: None)
    for number, rgb in enumerate(frames):
        for (sensor, profile), pixels in ((depth, wall), (colour, rgb)):
            frame = rs.software_video_frame()
            frame.bpp, frame.stride, frame.depth_units = pixels[0, 0].nbytes, pixels[0].nbytes, DEPTH_UNIT_M
            frame.pixels, frame.profile, frame.frame_number = pixels, profile.as_video_stream_profile(), number
            frame.timestamp, frame.domain = 5000 + number * 1000 / 30, rs.timestamp_domain.hardware_clock
            sensor.on_video_frame(frame)
        time.sleep(1 / 30)
    for sensor in recorder.sensors:
        sensor.stop()
        sensor.close()
    return path


def _stream(device, name, kind, pixel_format, pixel_bytes, size):
    lens, stream, sensor = rs.intrinsics(), rs.video_stream(), device.add_sensor(name)
    lens.width, lens.height = stream.width, stream.height = size
    lens.ppx, lens.ppy, lens.fx, lens.fy = size[0] / 2, size[1] / 2, size[0], size[0]
    stream.type, stream.uid, stream.fmt, stream.bpp = kind, 9000 + pixel_bytes, pixel_format, pixel_bytes
    stream.fps, stream.intrinsics = 30, lens
    return sensor, sensor.add_video_stream(stream, True)
