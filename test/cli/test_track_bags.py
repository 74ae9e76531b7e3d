import cv2

from support.bags import Messages, write_mcap, write_sqlite  # isort: skip

from concattrk_ros import Box
from concattrk_ros.sources.bags.recording import Recording
from concattrk_ros.sources.bags.topics import POLYGON
from support.commands import assert_refused, concattrk
from support.scenes import FLIGHT, LITE, flight_frames

QUICK = ["--model", LITE, "--backend", "cpu"]


def rows(*arguments):
    """Box, score and state."""
    process = concattrk("track", *arguments, *QUICK)
    assert process.returncode == 0, process.stderr
    return [line.split(",")[2:8] for line in process.stdout.splitlines()[1:]]


def test_mcap_sqlite3_and_lossless_images_give_the_same_boxes(tmp_path):
    records = Messages().images("/image", "rgb8", flight_frames(45)).records
    (tmp_path / "frames").mkdir()
    for index, rgb in enumerate(flight_frames(45)):
        cv2.imwrite(str(tmp_path / "frames" / f"{index}.png"), rgb[..., ::-1])
    sources = write_mcap(tmp_path / "a.mcap", records), write_sqlite(tmp_path / "b", records), tmp_path / "frames"
    runs = [rows(source, "--box", FLIGHT.target(0)) for source in sources]
    assert len(runs[0]) == 45
    assert runs[0] == runs[1] == runs[2]


def test_recorded_selections_are_replayed_and_written_to_a_bag_that_replays_too(tmp_path):
    messages = Messages().images("/image", "rgb8", flight_frames(20))
    messages.selection("/concattrk/selected", 6, FLIGHT.target(3), 3).selection("/concattrk/selected", 11.5, None)
    messages.selection("/concattrk/selected", 8, Box(900, 5, 30, 30), 8)  # Refused: the track goes on.
    messages.selection("/concattrk/selected", 16, FLIGHT.target(15), 15)
    bag, results = write_sqlite(tmp_path / "flight", messages.records), tmp_path / "résultats 1"
    states = ["idle"] * 3 + ["tracking"] * 9 + ["idle"] * 3 + ["tracking"] * 5
    first = rows(bag, "--bag", results)
    assert [row[-1] for row in first] == [row[-1] for row in rows(results)] == states
    assert Box(*map(float, first[11][:4])).iou(FLIGHT.target(11)) > 0.6

    recording = Recording(results)
    boxes = recording.messages([topic for topic in recording.topics(POLYGON) if topic.name == "/concattrk/box"])
    assert [len(box.content.polygon.points) for box in boxes] == [2 * (state == "tracking") for state in states]
    assert_refused(concattrk("track", bag, "--bag", results, *QUICK), "exists")
    assert_refused(concattrk("track", bag, "--out", bag / "flight.db3", *QUICK), "part of a bag")
