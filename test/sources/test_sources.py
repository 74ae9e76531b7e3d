import random
import shutil
import subprocess

import cv2
import numpy as np
import pytest

from concattrk_ros.errors import InputError
from concattrk_ros.sources.opener import open_source
from support.scenes import flight_frames


def save(path, level):
    path.write_bytes(cv2.imencode(".png", np.full((20, 20, 3), level, np.uint8))[1].tobytes())


def test_a_video_gives_rgb_frames_and_its_own_stamps(clip):
    source = open_source(clip, fps=5)
    frames, stamps = zip(*source)
    assert source.length == len(frames) == 30
    assert np.diff(stamps) == pytest.approx([1 / 30] * 29, abs=1e-3)
    assert stamps[0] == 0
    assert np.abs(frames[7].rgb().astype(int) - flight_frames(30)[7]).mean() < 5


@pytest.mark.parametrize("pattern", ["{}.png", "frame_{}.PNG", "été {:05d}.png", "cam2-{}_left.png"])
def test_images_sort_by_number(tmp_path, pattern):
    numbers = random.Random(0).sample(range(250), 25)
    for number in numbers:
        save(tmp_path / pattern.format(number), number)
    (tmp_path / "._1.png").write_bytes(b"left by macOS")
    (tmp_path / "groundtruth.txt").write_text("1,2,3,4")
    frames, stamps = zip(*open_source(tmp_path, fps=10))
    assert [frame.pixels[0, 0, 0] for frame in frames] == sorted(numbers)
    assert stamps[3] == pytest.approx(0.3)


def test_images_named_by_stamp_sort_by_time(tmp_path):
    for level, name in enumerate(["9.95", "10.05", "10.1", "10.15"]):
        save(tmp_path / f"{name}.png", level)
    assert [frame.pixels[0, 0, 0] for frame, _ in open_source(tmp_path, 30)] == [0, 1, 2, 3]


def test_folder_faults_are_named(tmp_path):
    with pytest.raises(InputError, match="no images"):
        open_source(tmp_path, 30)
    save(tmp_path / "1.png", 0)
    (tmp_path / "2.png").write_bytes(b"")
    with pytest.raises(InputError, match=r"cannot read .*2\.png"):
        list(open_source(tmp_path, 30))
    save(tmp_path / "01.jpg", 0)
    with pytest.raises(InputError, match="same frame"):
        open_source(tmp_path, 30)


def ffmpeg(source, out, *options):
    if not shutil.which("ffmpeg"):
        pytest.skip("needs ffmpeg")
    subprocess.run(["ffmpeg", "-v", "error", "-i", source, *options, out], check=True)
    return out


def test_a_variable_frame_rate_keeps_its_stamps(clip, tmp_path):
    video = ffmpeg(clip, tmp_path / "phone.mp4", "-vf", "select='lt(n,10)+not(mod(n,4))'", "-vsync", "vfr")
    source = open_source(video, 30)
    frames = [round(30 * stamp) for _, stamp in source]
    assert frames[:-2] == [*range(10), 12, 16, 20]  # OpenCV 4.5 has no times for the last two.
    assert frames[-3] < frames[-2] < frames[-1]
    assert not source.warnings


@pytest.mark.skipif(not hasattr(cv2, "CAP_PROP_ORIENTATION_AUTO"), reason="needs OpenCV 4.5")
def test_a_phones_rotation_is_applied(clip, tmp_path):
    data = bytearray(clip.read_bytes())
    matrix = data.rindex(b"tkhd") + 44
    data[matrix : matrix + 20] = np.array([0, 65536, 0, -65536, 0], ">i4").tobytes()  # A quarter turn clockwise.
    (tmp_path / "upright.mp4").write_bytes(data)
    frame, _ = next(open_source(tmp_path / "upright.mp4", 30).frames())
    assert np.abs(frame.rgb().astype(int) - np.rot90(flight_frames(30)[0], -1)).mean() < 5
