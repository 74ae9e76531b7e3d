"""The layouts of training data. Each gives scenes whose labels are read and whose pictures are not yet."""

from __future__ import annotations

import contextlib
import gzip
import json
import tarfile
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Callable
from xml.etree import ElementTree

import numpy as np

from concattrk_ros.errors import InputError, one_line
from concattrk_ros.evaluation import layouts
from concattrk_ros.evaluation.box_files import read_boxes, read_rows, read_text
from concattrk_ros.evaluation.sequences import LabelledSequence
from concattrk_ros.sources.folder import ImageFolder
from concattrk_ros.training.recipe import Dataset
from concattrk_ros.training.scenes import Scene, Track, read_image, read_video

PACKED_INDEX = "index.jsonl.gz"
UNCLASSIFIED = "video"
VID_STEP = 5

_ONLY_FRAME = np.zeros(1, int)


def packed(root: Path) -> Iterator[Scene]:
    """Any number of archives of stills, and clips. Each file stands alone, so they can travel one at a time."""
    for archive in sorted(root.glob("stills-*.tar.gz")):
        with _reading(archive), tarfile.open(archive) as tar:
            files = {member.name: file.read() for member in tar if (file := tar.extractfile(member))}
            lines = gzip.decompress(files[PACKED_INDEX]).splitlines()
        for number, line in enumerate(lines, 1):
            with _reading(f"{archive}: {PACKED_INDEX}, line {number}"):
                entry = json.loads(line)
                objects = zip(entry["labels"], entry["boxes"], entry["outlines"])
                tracks = [_still_track(label, box, outline, 0.5) for label, box, outline in objects]
                yield _still(f"{archive}: {entry['file']}", tracks, files[entry["file"]])
    for video in sorted(root.glob("clips/[!.]*.mp4")):
        yield _clip(video)


def coco(root: Path) -> Iterator[Scene]:
    for file in sorted(root.glob("annotations/instances_train*.json"))[-1:]:
        with _reading(file):
            labels, tracks = json.loads(read_text(file)), defaultdict(list)
            for entry in labels["annotations"]:
                if not entry.get("iscrowd"):
                    outline = entry["segmentation"] if isinstance(entry.get("segmentation"), list) else ()
                    tracks[entry["image_id"]].append(_still_track(entry["category_id"], entry["bbox"], outline, 1.0))
            folder = root / file.stem[len("instances_") :]
            yield from (_still(folder / image["file_name"], tracks[image["id"]]) for image in labels["images"])


def imagenet_vid(root: Path) -> Iterator[Scene]:
    for first in sorted(root.glob("Annotations/VID/train/**/000000.xml")):
        rows = defaultdict(list)
        for file in sorted(first.parent.glob("[0-9]*.xml"))[::VID_STEP]:
            with _reading(file):
                for entry in ElementTree.parse(file).iter("object"):
                    x0, y0, x1, y1 = (
                        float(entry.findtext(f"bndbox/{k}", "")) for k in ("xmin", "ymin", "xmax", "ymax")
                    )
                    key = entry.findtext("trackid"), entry.findtext("name", UNCLASSIFIED)
                    rows[key].append((int(file.stem), x0, y0, x1 - x0, y1 - y0))
        tables = {key: np.array(values) for key, values in rows.items()}
        tracks = [Track(label, table[:, 0].astype(int), table[:, 1:]) for (_, label), table in tables.items()]
        yield _numbered_images(root / "Data" / first.parent.relative_to(root / "Annotations"), "{:06d}.JPEG", tracks)


def trackingnet(root: Path) -> Iterator[Scene]:
    for file in sorted(root.glob("TRAIN_*/anno/[!.]*.txt")):
        boxes = read_boxes(file).boxes
        track = Track(UNCLASSIFIED, np.arange(len(boxes))[::10], boxes[::10])
        yield _numbered_images(file.parents[1] / "frames" / file.stem, "{}.jpg", [track])


def got10k(root: Path) -> Iterator[Scene]:
    for sequence in layouts.got10k(root / "train" if (root / "train").is_dir() else root):
        yield _sequence(sequence, UNCLASSIFIED, step=3, bursts=1)


def lasot(root: Path) -> Iterator[Scene]:
    if not (root / "training_set.txt").is_file():
        raise InputError(f"{root} needs LaSOT's training_set.txt, or its test sequences would be trained on")
    for sequence in layouts.lasot(root, "training_set.txt"):
        yield _sequence(sequence, sequence.name.rpartition("-")[0], step=10, bursts=1)


def videos(root: Path) -> Iterator[Scene]:
    for sequence in layouts.videos(root):
        sequence.check(first_box=False)
        yield _sequence(sequence, UNCLASSIFIED, step=2, bursts=16)


LAYOUTS: dict[str, tuple[Callable[[Path], Iterator[Scene]], str]] = {
    "videos": (videos, "NAME.mp4 beside NAME.txt"),
    "packed": (packed, "stills-N.tar.gz or clips/NAME.mp4"),
    "coco": (coco, "annotations/instances_train2017.json"),
    "vid": (imagenet_vid, "Annotations/VID/train"),
    "got10k": (got10k, "train/NAME/groundtruth.txt"),
    "lasot": (lasot, "CLASS/NAME/groundtruth.txt"),
    "trackingnet": (trackingnet, "TRAIN_0/anno/NAME.txt"),
}


def load_scenes(dataset: Dataset) -> list[Scene]:
    if dataset.layout not in LAYOUTS:
        raise InputError(f"there is no layout {dataset.layout!r}; the layouts are {', '.join(LAYOUTS)}")
    if not dataset.path:
        raise InputError(f"the recipe trains on {dataset.layout} data: say where with --data {dataset.layout}=FOLDER")
    root, (read, expected) = Path(dataset.path).expanduser(), LAYOUTS[dataset.layout]
    if not root.is_dir():
        raise InputError(f"{root} is not a folder")
    scenes = [
        scene._replace(tracks=tracks)
        for scene in read(root)
        if (tracks := [track for track in map(Track.usable, scene.tracks) if len(track.frames)])
    ]
    if not scenes:
        raise InputError(f"{root} has no usable {dataset.layout} data: expected {expected}")
    return scenes


@contextlib.contextmanager
def _reading(origin: Path | str) -> Iterator[None]:
    """The JSON and XML parsers' own messages give the line."""
    try:
        yield
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"{origin}: {error} is missing") from error
    except (ValueError, TypeError, AttributeError, SyntaxError, EOFError, tarfile.TarError, zlib.error) as error:
        raise InputError(f"{origin}: {one_line(error)}") from error


def _still_track(label: Any, box: Sequence[float], outline: Iterable[Sequence[float]], unit_px: float) -> Track:
    x, y, w, h = box
    polygons = [np.array(polygon, np.float32).reshape(-1, 2) * unit_px for polygon in outline if polygon]
    return Track(str(label), _ONLY_FRAME, np.array([[x, y, w, h]], float), polygons)


def _still(origin: Path | str, tracks: list[Track], data: bytes | None = None) -> Scene:
    return Scene(lambda frames: iter([read_image(origin, data)]), tracks)


def _clip(video: Path) -> Scene:
    labels = video.with_suffix(".csv")
    table = read_rows(labels)
    if table.frames is None or table.tracks is None or table.frames.min() < 1:
        raise InputError(f"{labels} must have the columns frame,track,x,y,w,h, with frames counted from 1")
    order = np.argsort(table.frames, kind="stable")
    chosen = (order[table.tracks[order] == track] for track in np.unique(table.tracks))
    tracks = [Track(UNCLASSIFIED, table.frames[rows].astype(int) - 1, table.boxes[rows]) for rows in chosen]
    return Scene(lambda frames: read_video(video, frames), tracks, bursts=128)


def _numbered_images(folder: Path, pattern: str, tracks: list[Track]) -> Scene:
    return Scene(lambda frames: (read_image(folder / pattern.format(frame)) for frame in frames), tracks)


def _sequence(sequence: LabelledSequence, label: str, step: int, bursts: int) -> Scene:
    def read(frames: Sequence[int]) -> Iterator[np.ndarray]:
        if not sequence.media.is_dir():
            return read_video(sequence.media, frames)
        folder = sequence.source()
        assert isinstance(folder, ImageFolder)
        return (read_image(folder.files[frame]) for frame in frames)

    return Scene(read, [Track(label, np.arange(len(sequence.truth)), sequence.truth)], step, bursts)
