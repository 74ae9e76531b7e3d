import random

import numpy as np
import pytest

from support import bags  # isort: skip

import zstandard
from mcap.writer import CompressionType

from concattrk_ros import Box
from concattrk_ros.errors import InputError
from concattrk_ros.sources.opener import open_source
from support.bags import FIRST_STAMP_S, Messages, write_bag, write_mcap, write_ros1, write_sqlite, zstd_file
from support.scenes import shared

PICTURES = list(np.random.RandomState(0).randint(0, 255, (24, 60, 80, 3), np.uint8))
DEPTH = ("16UC1", [np.zeros((60, 80), np.uint16)] * 3)
BOX, OTHER = Box(10, 10, 20, 20), Box(30, 20, 16, 12)


def split_mcap(path, records):
    path.mkdir()
    for number in range(12):  # So that part 10 must come after part 2.
        write_mcap(path / f"flight_{number}.mcap", records[2 * number : 2 * number + 2])
    (path / "metadata.yaml").write_text("".join(f"- flight_{number}.mcap\n" for number in range(12)))
    return path


KINDS = {
    "sqlite3 folder": write_sqlite,
    "sqlite3 file": lambda path, records: next(write_sqlite(path, records).glob("*.db3")),
    "metadata.yaml": lambda path, records: write_sqlite(path, records) / "metadata.yaml",
    "sqlite3 zstd messages": lambda path, records: write_sqlite(path, records, zstandard.compress),
    "sqlite3 zstd file": lambda path, records: zstd_file(next(write_sqlite(path, records).glob("*.db3"))).parent,
    "mcap": lambda path, records: write_mcap(path.with_suffix(".mcap"), records, chunk_size=30_000),
    "mcap lz4": lambda path, records: write_mcap(path.with_suffix(".mcap"), records, compression=CompressionType.LZ4),
    "mcap unchunked": lambda path, records: write_mcap(path.with_suffix(".mcap"), records, use_chunking=False),
    "mcap zstd file": lambda path, records: zstd_file(write_mcap(path.with_suffix(".mcap"), records, chunk_size=1)),
    "mcap split": split_mcap,
    "ros1": lambda path, records: write_ros1(path.with_suffix(".bag"), records),
    "ros1 bz2": lambda path, records: write_ros1(path.with_suffix(".bag"), records, "BZ2"),
    "ros1 lz4": lambda path, records: write_ros1(path.with_suffix(".bag"), records, "LZ4"),
}


def make(kind, folder, encoding="rgb8"):
    return KINDS[kind](folder / "vol à 5 m", Messages("ros1" in kind).images("/colour", encoding, PICTURES).records)


def count_right_frames(source):
    frames, stamps = zip(*source)
    assert all(np.array_equal(frame.rgb(), rgb) for frame, rgb in zip(frames, PICTURES))
    assert np.subtract(stamps, FIRST_STAMP_S) == pytest.approx(np.arange(len(frames)) / 30, abs=1e-6)
    return len(frames)


@pytest.mark.parametrize("encoding", ["rgb8", "png"])
@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_bag_gives_the_same_frames(tmp_path, kind, encoding):
    source = open_source(make(kind, tmp_path, encoding), 5)
    assert count_right_frames(source) == source.length == len(PICTURES)
    assert (source.fps, source.warnings) == (30, [])


@pytest.mark.parametrize("kind", ["sqlite3 file", "mcap", "mcap unchunked", "mcap zstd file", "ros1", "ros1 lz4"])
def test_a_bag_cut_anywhere_gives_what_came_before_and_says_so(tmp_path, kind):
    path = make(kind, tmp_path)
    whole, chance = path.read_bytes(), random.Random(0)
    for share in [chance.uniform(0.45, 0.97) for _ in range(12)]:
        path.write_bytes(whole[: int(share * len(whole))])
        source = open_source(path, 30)
        assert count_right_frames(source) >= share * len(PICTURES) - (10 if "zstd" in kind else 5)
        assert "cut short" in source.warnings[0]


def test_messages_still_in_the_write_ahead_log_are_read(tmp_path):
    bag = bags.crashed_sqlite(tmp_path / "flight", Messages().images("/colour", "rgb8", PICTURES).records)
    source = open_source(bag, 30)
    assert count_right_frames(source) == len(PICTURES)
    assert "cut short" in source.warnings[0]


def test_an_empty_last_part_and_a_missing_part_are_named(tmp_path):
    bag = make("mcap split", tmp_path)
    (bag / "flight_11.mcap").write_bytes(b"")
    (bag / "flight_4.mcap").unlink()
    source = open_source(bag, 30)
    assert len(list(source)) == 20
    assert "flight_11.mcap is cut short" in source.warnings[0]
    assert "lacks 1" in source.warnings[1]
    (bag / "flight_11.mcap").unlink()
    assert "lacks 2" in open_source(bag, 30).warnings[0]


def test_a_damaged_image_is_left_out_and_counted(tmp_path):
    records = Messages().images("/colour", "rgb8", PICTURES[:4]).records
    records[2] = (*records[2][:3], records[2][3][:500])
    source = open_source(write_sqlite(tmp_path / "flight", records), 30)
    assert len(list(source)) == 3
    assert source.warnings == ["1 of the images on /colour are left out: a message is damaged"]


def test_the_colour_topic_is_found_among_a_realsenses_and_the_trackers(tmp_path):
    few = PICTURES[:3]
    topics = {
        "/camera/aligned_depth_to_color/image_raw": DEPTH,
        "/camera/infra1/image_rect_raw": ("mono8", [rgb[..., 0] for rgb in few]),
        "/camera/color/image_raw/compressed": ("png", few),
        "/camera/color/image_raw": ("rgb8", few),
        "/concattrk/overlay": ("rgb8", few),
    }
    source = open_source(write_bag(tmp_path / "flight", topics), 30)
    assert source.topic == "/camera/color/image_raw"
    assert [image.encoding for moment in source.moments("depth") for _, image in moment.others] == ["16UC1"] * 3


def test_a_real_ros1_bag_from_a_d435():
    (moment,) = open_source(shared("data/d435_one_frame.bag"), 30).moments()
    assert moment.frame.rgb().std() > 20


def test_two_cameras_need_a_choice(tmp_path):
    bag = write_bag(tmp_path / "flight", {"/a": ("rgb8", PICTURES[:3]), "/b": ("rgb8", PICTURES[:2])})
    for topic in ("", "/c"):
        with pytest.raises(InputError, match="/a, /b"):
            open_source(bag, 30, topic)
    assert len(list(open_source(bag, 30, "b"))) == 2


def test_a_folder_of_several_bags_is_refused(tmp_path):
    for name in ("monday_0.mcap", "tuesday_0.mcap"):
        write_mcap(tmp_path / name, Messages().images("/colour", "rgb8", PICTURES[:2]).records)
    with pytest.raises(InputError, match="2 bags"):
        open_source(tmp_path, 30)
    (tmp_path / "1.png").touch()
    with pytest.raises(InputError, match="both images and a bag"):
        open_source(tmp_path, 30)


@pytest.mark.parametrize("name", ["x.bag", "x.mcap", "x.db3", "x.db3.zstd"])
def test_another_kind_of_file_is_refused(tmp_path, name):
    (tmp_path / name).write_text("not a bag" * 20)
    with pytest.raises(InputError, match="as a bag"):
        open_source(tmp_path / name, 30)


def cues(tmp_path, messages, pictures=PICTURES):
    source = open_source(write_sqlite(tmp_path / "flight", messages.images("/image", "rgb8", pictures).records), 30)
    moments = {round((moment.stamp - FIRST_STAMP_S) * 30): moment for moment in source.moments()}
    found = {index: "stop" if m.stop else m.selections[-1] for index, m in moments.items() if m.stop or m.selections}
    return found, source.warnings


def test_a_selection_goes_to_the_frame_it_was_drawn_on_or_else_the_newest(tmp_path):
    messages = Messages().selection("/concattrk/select", 9.5, BOX, 3).selection("/concattrk/select", 15.5, OTHER)
    messages.selection("/concattrk/select", 17, None).selection("/concattrk/select", 18, BOX, -900)
    found, warnings = cues(tmp_path, messages)
    assert found == {3: BOX, 15: OTHER}
    assert warnings == ["1 of the recorded selections name a frame that is not in the bag"]


def test_what_the_tracker_accepted_counts_and_a_dropped_frame_has_a_stand_in(tmp_path):
    messages = Messages().selection("/concattrk/select", 1, OTHER).selection("/concattrk/selected", 5, BOX, 4)
    messages.selection("/concattrk/selected", 8.5, None).selection("/concattrk/selected", 16.5, None)
    messages.selection("/concattrk/selected", 19, OTHER, 14)  # Drawn before the second stop, but sent after it.
    assert cues(tmp_path, messages, [*PICTURES[:4], None, *PICTURES[5:]]) == ({5: BOX, 9: "stop", 14: OTHER}, [])


@pytest.mark.parametrize(("stamped", "frame"), [(lambda index: index, 0), (lambda index: 0, 2)], ids=["first", "all"])
def test_an_accepted_selection_stamped_zero_goes_to_its_own_frame(tmp_path, stamped, frame):
    messages = Messages()
    messages.header = lambda index: Messages().header(stamped(index) - 30 * FIRST_STAMP_S)
    messages.images("/image", "rgb8", PICTURES).selection("/concattrk/selected", 2.5, BOX, 0)
    moments = open_source(write_sqlite(tmp_path / "flight", messages.records), 30).moments()
    assert [index for index, moment in enumerate(moments) if moment.selections] == [frame]
