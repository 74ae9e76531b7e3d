import itertools
import threading
import time

import numpy as np
import pytest

from support.software_camera import DEPTH_M, record, rs  # isort: skip

from concattrk_ros.errors import InputError
from concattrk_ros.sources import realsense
from concattrk_ros.sources.camera_settings import CameraSettings
from support.scenes import flight_frames, shared


def test_a_camera_streams_aligned_frames_and_is_picked_up_again_after_an_unplug(monkeypatch, caplog, tmp_path):
    """A recording that is loaded into the library's context appears there as a connected camera."""
    monkeypatch.setattr(realsense, "SILENCE_S", 0.5)
    device, context, closing = (
        str(record(tmp_path / "a.db3", flight_frames(30))),
        rs.context('{"dds": false}'),
        threading.Event(),
    )
    watchdog, loaded = threading.Timer(30, closing.set), []
    watchdog.start()
    camera = realsense.RealSense(CameraSettings("640x480x30", serial="_0123"), context)
    captures = camera.captures(closing)
    threading.Timer(0.3, lambda: loaded.append(context.load_device(device))).start()
    for capture in itertools.islice(captures, 5):
        assert np.array_equal(capture.rgb, flight_frames(30)[capture.colour.frame_number])
        assert 0 <= time.time() - capture.stamp < 2
    assert "no RealSense is connected" in caplog.text
    depth = camera.aligned_depth(capture)
    assert (depth.shape, depth[240, 320]) == ((480, 640), 1000 * DEPTH_M)

    context.unload_device(device)
    loaded.clear()
    threading.Timer(2.5, lambda: loaded.append(context.load_device(device))).start()
    assert any(loaded for _ in captures)
    assert "the camera has stopped" in caplog.text
    captures.close()
    watchdog.cancel()


def test_a_real_d435_recording_plays_once_with_no_repeats():
    camera = realsense.RealSense(CameraSettings(recording=str(shared("data/d435_one_frame.bag"))))
    (capture,) = camera.captures(threading.Event())
    depth = camera.aligned_depth(capture)
    assert depth.shape == capture.rgb.shape[:2] == (480, 640)
    assert 200 < np.median(depth[depth > 0]) < 5000
    assert capture.intrinsics.fx == pytest.approx(613.2, abs=0.1)


def test_bad_settings_are_refused(tmp_path):
    with pytest.raises(InputError, match="1280x720x30"):
        CameraSettings("720p")
    (tmp_path / "x.bag").write_text("not a recording")
    with pytest.raises(InputError, match="cannot play"):
        next(realsense.RealSense(CameraSettings(recording=str(tmp_path / "x.bag"))).captures(threading.Event()))


def test_stamps_keep_the_devices_rhythm_through_jitter_and_a_wrap():
    clock, random = realsense.CaptureClock(), np.random.RandomState(0)
    for index in range(600):
        taken = 1e9 + index / 30
        stamp = clock.stamp((4285 + index / 30) % 4295, taken + 0.01 + random.uniform(0, 0.02))
        assert stamp - taken == pytest.approx(0.01, abs=0.021 if index % 300 < 100 else 0.002)
