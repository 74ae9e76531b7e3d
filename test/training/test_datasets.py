"""Every layout is written with a red block at a known place, which the decoded box must frame."""

import gzip
import io
import json
import tarfile

import cv2
import numpy as np
import pytest

pytest.importorskip("torch")

from concattrk_ros.errors import InputError
from concattrk_ros.runtime.bundle import Geometry
from concattrk_ros.training.datasets import load_scenes
from concattrk_ros.training.recipe import Dataset
from concattrk_ros.training.scenes import BURST, decode
from support.labelled import block, write_boxes, write_images
from support.scenes import write_video

GEOMETRY = Geometry(127, 255, 15, window=True)
RED = (250, 0, 0)
BOXES = [(10 + 4 * index, 30, 40, 24) for index in range(21)]
PICTURES = [block(RED, box) for box in BOXES]
OUTLINE = [10, 30, 50, 30, 50, 54, 10, 54]


def coco(root):
    write_images(root / "train2017", PICTURES[:1])
    entry = {"image_id": 7, "category_id": 3, "bbox": BOXES[0], "segmentation": [OUTLINE]}
    crowd, speck = {**entry, "iscrowd": 1, "bbox": (90, 90, 20, 20)}, {**entry, "bbox": (100, 5, 2, 2)}
    (root / "annotations").mkdir()
    labels = {"images": [{"id": 7, "file_name": "0001.jpg"}], "annotations": [crowd, entry, speck]}
    (root / "annotations" / "instances_train2017.json").write_text(json.dumps(labels))


def vid(root):
    write_images(root / "Data/VID/train/set/video", PICTURES, "{:06d}.JPEG", first=0)
    (root / "Annotations/VID/train/set/video").mkdir(parents=True)
    for index, (x, y, w, h) in enumerate(BOXES):
        box = f"<xmax>{x + w}</xmax><xmin>{x}</xmin><ymax>{y + h}</ymax><ymin>{y}</ymin>"
        entry = f"<object><trackid>0</trackid><name>n01</name><bndbox>{box}</bndbox></object>" * (index != 5)
        (root / f"Annotations/VID/train/set/video/{index:06d}.xml").write_text(f"<annotation>{entry}</annotation>")


def got10k(root):
    write_images(root / "train" / "a", PICTURES, "{:08d}.jpg")
    write_boxes(root / "train" / "a" / "groundtruth.txt", BOXES)


def lasot(root):
    for name in ("cat-1", "cat-2"):
        write_images(root / "cat" / name / "img", PICTURES, "{:08d}.jpg")
        write_boxes(root / "cat" / name / "groundtruth.txt", BOXES)
    (root / "training_set.txt").write_text("cat-2")


def trackingnet(root):
    write_images(root / "TRAIN_0" / "frames" / "a_0", PICTURES, "{}.jpg", first=0)
    write_boxes(root / "TRAIN_0" / "anno" / "a_0.txt", BOXES)


def videos(root):
    write_video(root / "a.mp4", PICTURES)
    write_boxes(root / "a.txt", BOXES)


def packed_stills(root):
    entry = {"file": "a.png", "boxes": BOXES[:1], "labels": ["block"], "outlines": [[[2 * v for v in OUTLINE]]]}
    files = {
        "index.jsonl.gz": gzip.compress(json.dumps(entry).encode()),
        "a.png": cv2.imencode(".png", PICTURES[0][..., ::-1])[1].tobytes(),
    }
    with tarfile.open(root / "stills-3.tar.gz", "w:gz") as tar:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))


def packed_clips(root):
    (root / "clips").mkdir()
    write_video(root / "clips" / "a.mp4", PICTURES)
    rows = (",".join(map(str, (index + 1, 4, *BOXES[index]))) for index in (9, 0, 20))
    (root / "clips" / "a.csv").write_text("\n".join(["frame,track,x,y,w,h", *rows]))


def scenes_of(write, root):
    return load_scenes(Dataset(write.__name__.partition("_")[0], str(root)))


def assert_frames_the_block(picture, box, tolerance=1.1):
    rows, columns = np.nonzero(picture[..., 0] > 125)
    left, right, top, bottom = columns.min(), columns.max() + 1, rows.min(), rows.max() + 1
    assert box == pytest.approx([(left + right) / 2, (top + bottom) / 2, right - left, bottom - top], abs=tolerance)


@pytest.mark.parametrize(
    ("write", "frames"),
    [
        (coco, [0]),
        (packed_stills, [0]),
        (packed_clips, [0, 9, 20]),
        (vid, [0, 10, 15, 20]),
        (got10k, list(range(0, 21, 3))),
        (lasot, [0, 10, 20]),
        (trackingnet, [0, 10, 20]),
        (videos, list(range(0, 21, 2))),
    ],
)
def test_boxes_frame_their_objects(tmp_path, write, frames):
    write(tmp_path)
    (scene,) = scenes_of(write, tmp_path)
    decoded = decode(scene, GEOMETRY, [0])
    assert [sighting.frame for sighting in decoded.sightings] == frames
    for sighting in decoded.sightings:
        picture = decoded.pictures[sighting.picture]
        assert_frames_the_block(picture, sighting.box)
        if frames == [0]:
            assert_frames_the_block(255 * (picture[..., 3:] == sighting.number), sighting.box)


@pytest.mark.parametrize("box", [(2000, 900, 30, 20), (600, 300, 900, 700)])
def test_a_large_picture_is_cut_down_to_what_a_crop_can_use(tmp_path, box):
    write_images(tmp_path / "a", [block(RED, box, (2560, 1440))])
    write_boxes(tmp_path / "a.txt", [box])
    decoded = decode(scenes_of(videos, tmp_path)[0], GEOMETRY, [0])
    assert max(decoded.pictures[0].shape) < 300
    assert_frames_the_block(decoded.pictures[0], decoded.sightings[0].box)


def test_a_long_video_is_decoded_an_excerpt_at_a_time(tmp_path):
    videos(tmp_path)
    scene = scenes_of(videos, tmp_path)[0]._replace(step=1, bursts=1)
    excerpts = [decode(scene, GEOMETRY, [seed]) for seed in range(4)]
    assert {(len(excerpt.pictures), excerpt.whole) for excerpt in excerpts} == {(BURST, False)}
    assert len({excerpt.sightings[0].frame for excerpt in excerpts}) > 1


@pytest.mark.parametrize(
    ("write", "file", "text", "cause"),
    [
        (coco, "annotations/instances_train2017.json", '{\n"images": [,]}', "train2017.json.*line 2"),
        (coco, "annotations/instances_train2017.json", "{}", "'annotations' is missing"),
        (vid, "Annotations/VID/train/set/video/000005.xml", "<annotation>\n<object>", "000005.xml.*line 2"),
        (trackingnet, "TRAIN_0/anno/a_0.txt", "1,2,30,40\n1,2,30\n", "a_0.txt, line 2"),
        (packed_stills, "stills-3.tar.gz", "cut short", "stills-3.tar.gz"),
        (packed_clips, "clips/a.csv", "1,2,30,40", "must have the columns"),
        (videos, "a.txt", "1,2,30,40\n" * 5, "5 boxes for 21 frames"),
    ],
)
def test_malformed_labels_are_refused_by_file_and_line(tmp_path, write, file, text, cause):
    write(tmp_path)
    (tmp_path / file).write_text(text)
    with pytest.raises(InputError, match=cause):
        scenes_of(write, tmp_path)
