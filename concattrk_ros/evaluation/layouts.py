"""The benchmarks' folders as their publishers lay them out, and a folder of a user's own labelled videos."""

from __future__ import annotations

import dataclasses
import fnmatch
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Callable, NamedTuple

import numpy as np

from concattrk_ros.errors import InputError
from concattrk_ros.evaluation.box_files import read_boxes, read_flags, read_text
from concattrk_ros.evaluation.sequences import LabelledSequence
from concattrk_ros.sources.folder import ImageFolder

VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv", ".avi", ".m4v", ".webm")
LABEL_SUFFIXES = (".txt", ".csv")
OTB_FIRST_IMAGES = {"david": 299, "diving": 0, "football1": 0, "freeman3": 0, "freeman4": 0}
"""The OTB sequences that have more images than boxes, and how many images come before the first box."""
GOT10K_FPS = 10.0

_UAV123_ENTRY = re.compile(r"'name'\s*,\s*'([^']+)'.*?'startFrame'\s*,\s*(\d+)")


def videos(root: Path) -> Iterator[LabelledSequence]:
    """NAME.mp4, or a folder NAME of images, beside NAME.txt or, failing that, NAME.csv.

    Labels that `concattrk track` wrote count only where its state was `tracking`.
    """
    entries = _entries(root, "*")
    labels = {file.stem: file for file in entries if file.suffix.lower() in LABEL_SUFFIXES}
    for media in entries:
        name = media.name if media.is_dir() else media.stem
        is_video = media.is_file() and media.suffix.lower() in VIDEO_SUFFIXES
        if is_video and name not in labels:
            raise InputError(f"{media} has no {name}.txt or {name}.csv with its boxes beside it")
        if name in labels and (is_video or media.is_dir()):
            table = read_boxes(labels[name])
            yield LabelledSequence(name, media, np.where(table.reported[:, None], table.boxes, np.nan))


def otb(root: Path) -> Iterator[LabelledSequence]:
    """A folder with two targets gives NAME.1 and NAME.2. One of Human4's two files is empty."""
    for folder in _entries(root, "*"):
        files = [file for file in _entries(folder, "groundtruth_rect*.txt") if read_text(file).strip()]
        for number, file in enumerate(files, 1):
            name = f"{folder.name}.{number}" if len(files) > 1 else folder.name
            first = OTB_FIRST_IMAGES.get(name.lower())
            yield LabelledSequence(name, folder / "img", read_boxes(file).boxes, first=first)


def uav123(root: Path, subset: str = "UAV123", images: str = "UAV123", fps: float = 30.0) -> Iterator[LabelledSequence]:
    """Sub-sequences such as bird1_2 are stretches of one folder, which the benchmark's configSeqs.m gives."""
    config = root / "configSeqs.m"
    starts = dict(_UAV123_ENTRY.findall(config.read_text(errors="replace"))) if config.is_file() else {}
    for file in _entries(root / "anno" / subset, "*.txt"):
        folder = re.sub(r"_\d+$", "", file.stem)
        if folder != file.stem and file.stem not in starts:
            raise InputError(f"{config}, which comes with UAV123, must give the start frame of {file.stem}")
        first = int(starts[file.stem]) - 1 if folder != file.stem else 0
        yield LabelledSequence(file.stem, root / "data_seq" / images / folder, read_boxes(file).boxes, fps, first)


def lasot(root: Path, split: str = "testing_set.txt") -> Iterator[LabelledSequence]:
    """In a folder per class or all together; only those that the file `split` lists, if `root` has it."""
    listed = set(read_text(root / split).split()) if (root / split).is_file() else None
    for file in _entries(root, "*/groundtruth.txt") + _entries(root, "*/*/groundtruth.txt"):
        if listed is None or file.parent.name in listed:
            truth = read_boxes(file).boxes
            for flags in ("full_occlusion.txt", "out_of_view.txt"):
                _mark_absent(truth, file.with_name(flags), lambda values: values > 0)
            yield LabelledSequence(file.parent.name, file.with_name("img"), truth)


def got10k(root: Path) -> Iterator[LabelledSequence]:
    """`root` is the folder of one split. The test split gives only the first box of each sequence."""
    for file in _entries(root, "*/groundtruth.txt"):
        truth, meta = read_boxes(file).boxes, file.with_name("meta_info.ini")
        if len(truth) == 1:
            truth = np.vstack([truth, np.full((len(ImageFolder(file.parent, GOT10K_FPS).files) - 1, 4), np.nan)])
        _mark_absent(truth, file.with_name("cover.label"), lambda values: values == 0)
        stated = re.search(r"resolution: *\((\d+), *(\d+)\)", read_text(meta)) if meta.is_file() else None
        size = (int(stated[1]), int(stated[2])) if stated else None
        yield LabelledSequence(file.parent.name, file.parent, truth, GOT10K_FPS, size=size)


class Layout(NamedTuple):
    read: Callable[[Path], Iterator[LabelledSequence]]
    expected: str
    """What the root holds, for the message when it does not."""
    attributes: str = ""
    """The meaning of each flag in a sequence's attribute file, in the order of the benchmark's toolkit."""
    attribute_folder: str = "att"
    absent_is_miss: bool = False


_UAV = "SV ARC LR FM FOC POC OV BC IV VC CM SOB"
LAYOUTS = {
    "videos": Layout(videos, "NAME.mp4 beside NAME.txt"),
    "uav123": Layout(uav123, "anno/UAV123/NAME.txt", _UAV, "anno/UAV123/att"),
    "uav123-10fps": Layout(
        lambda root: uav123(root, "UAV123_10fps", "UAV123_10fps", 10.0),
        "anno/UAV123_10fps/NAME.txt",
        _UAV,
        "anno/UAV123_10fps/att",
    ),
    "otb": Layout(otb, "NAME/groundtruth_rect.txt", "IV OPR SV OCC DEF MB FM IPR OV BC LR"),
    "dtb70": Layout(otb, "NAME/groundtruth_rect.txt", "SV ARV OCC DEF FCM IPR OPR OV BC SOA MB"),
    "lasot": Layout(
        lasot, "CLASS/NAME/groundtruth.txt", "IV POC DEF MB CM ROT BC VC SV FOC FM OV LR ARC", absent_is_miss=True
    ),
    "got10k": Layout(got10k, "NAME/groundtruth.txt, as its val and test folders have"),
}


def load_sequences(
    root: Path, layout: str = "videos", only: Sequence[str] = (), attributes: Path | None = None
) -> list[LabelledSequence]:
    """Those whose names match a pattern in `only`, or all. `attributes` is a folder of NAME.txt flag files."""
    chosen = LAYOUTS[layout]
    for folder in (root, attributes):
        if folder and not folder.is_dir():
            raise InputError(f"{folder} is not a folder")
    sequences: dict[str, LabelledSequence] = {}
    for sequence in chosen.read(root):
        if (earlier := sequences.setdefault(sequence.name, sequence)) is not sequence:
            raise InputError(f"{earlier.media} and {sequence.media} are both sequence {sequence.name}: rename one")
    if not sequences:
        raise InputError(f"{root} has no {chosen.expected}: is its layout one of the others ({', '.join(LAYOUTS)})?")
    names = matching(list(sequences), only) if only else list(sequences)
    flag_folder = attributes or root / chosen.attribute_folder
    flag_files = {_loosely(file.stem): file for file in _entries(flag_folder, "*.txt")} if chosen.attributes else {}
    return [_with_attributes(sequences[name], flag_files.get(_loosely(name)), chosen) for name in names]


def matching(names: Sequence[str], patterns: Sequence[str]) -> list[str]:
    """The names that match any of the shell-style patterns, each of which must match something."""
    found = set()
    for pattern in patterns:
        hits = [name for name in names if name == pattern or fnmatch.fnmatchcase(name, pattern)]
        if not hits:
            raise InputError(f"no sequence's name matches {pattern!r}")
        found.update(hits)
    return [name for name in names if name in found]


def _with_attributes(sequence: LabelledSequence, file: Path | None, layout: Layout) -> LabelledSequence:
    if file is None:
        return sequence
    flags, names = read_flags(file), layout.attributes.split()
    if len(flags) > len(names):
        raise InputError(f"{file} has {len(flags)} flags, and this benchmark has {len(names)} attributes")
    return dataclasses.replace(sequence, attributes=tuple(name for name, flag in zip(names, flags) if flag))


def _loosely(name: str) -> str:
    """OTB's toolkit spells Jogging.1 as jogging-1."""
    return name.lower().replace(".", "-")


def _mark_absent(truth: np.ndarray, file: Path, is_absent: Callable[[np.ndarray], np.ndarray]) -> None:
    if file.is_file():
        flags = read_flags(file)
        if len(flags) != len(truth):
            raise InputError(f"{file} has {len(flags)} flags for {len(truth)} boxes")
        truth[1:][is_absent(flags)[1:]] = np.nan  # The first box starts the track, whatever its flag.


def _entries(folder: Path, pattern: str) -> list[Path]:
    return sorted(path for path in folder.glob(pattern) if not path.name.startswith("."))
