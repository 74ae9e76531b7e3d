from __future__ import annotations

import argparse
from pathlib import Path

import numpy as np

from concattrk_ros.cli.tracker_options import add_option
from concattrk_ros.errors import InputError
from concattrk_ros.evaluation.box_files import read_boxes
from concattrk_ros.evaluation.metrics import overlaps
from concattrk_ros.options import Option

EXIT_DIFFERENT = 3
"""Apart from the 1 of a file that cannot be read, and the 2 of a mistyped command."""
OPTIONS = (
    Option("min_iou", 0.5, "Two boxes agree if they overlap at least this much.", (0.01, 1.0), (), ""),
    Option("tolerance", 0.0, "The share of the frames that may disagree.", (0.0, 1.0), (), ""),
)
ROUNDING = 1e-9
LISTED_SPANS = 8


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("boxes", type=Path, help="The CSV of a run, from `concattrk track`.")
    parser.add_argument("reference", type=Path, help="An earlier CSV, or ground truth: x,y,w,h for each frame.")
    for option in OPTIONS:
        add_option(parser, option)


def run(arguments: argparse.Namespace) -> int:
    """Only boxes in the state `tracking` count, as no other reaches a controller."""
    ours, reference = read_boxes(arguments.boxes), read_boxes(arguments.reference)
    count = len(ours.boxes)
    if count != len(reference.boxes):
        raise InputError(f"{arguments.boxes} has {count} frames, and {arguments.reference} has {len(reference.boxes)}")
    overlap, both = overlaps(ours.boxes, reference.boxes), ours.reported & reference.reported
    faults = {
        f"overlap under {arguments.min_iou:g}": both & (overlap < arguments.min_iou - ROUNDING),
        "no box where the reference has one": reference.reported & ~ours.reported,
        "a box where the reference has none": ours.reported & ~reference.reported,
    }
    if both.any():
        print(f"overlap where both have a box: mean {overlap[both].mean():.3f}, least {overlap[both].min():.3f}")
    for fault, frames in faults.items():
        if frames.any():
            print(f"{fault}: {frames.sum()} (frames {_spans(frames)})")
    differing = sum(int(frames.sum()) for frames in faults.values())
    allowed = int(arguments.tolerance * count + ROUNDING)
    print(f"{'FAIL' if differing > allowed else 'PASS'}: {differing} of {count} frames disagree, and {allowed} may")
    return EXIT_DIFFERENT if differing > allowed else 0


def _spans(flags: np.ndarray) -> str:
    spans = np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)
    listed = [str(start) if end - start == 1 else f"{start}-{end - 1}" for start, end in spans[:LISTED_SPANS]]
    return ", ".join(listed + ["..."] * (len(spans) > LISTED_SPANS))
