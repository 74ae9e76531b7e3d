"""The options of the commands that run over labelled sequences."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from pathlib import Path

from concattrk_ros.cli.tracker_options import add_option
from concattrk_ros.evaluation.layouts import LAYOUTS, load_sequences
from concattrk_ros.evaluation.parallel import usable_cores
from concattrk_ros.evaluation.sequences import LabelledSequence
from concattrk_ros.options import Option
from concattrk_ros.tracking.settings import ModelChoice

MAX_DEFAULT_JOBS = 8


def add_benchmark_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("root", type=Path, help="The benchmark's folder, or one of videos beside their box files.")
    parser.add_argument("--layout", choices=LAYOUTS, default="videos", help="Default: %(default)s.")
    parser.add_argument(
        "--only",
        action="append",
        default=[],
        metavar="PATTERN",
        help="Sequences by name, such as 'car*'; may be repeated.",
    )
    jobs = min(usable_cores(), MAX_DEFAULT_JOBS)
    add_option(parser, Option("jobs", jobs, "Sequences that run at once, each in a process.", (1, 256), (), ""))
    add_option(parser, ModelChoice.named("backend"))


def chosen_sequences(arguments: argparse.Namespace, attributes: Path | None = None) -> list[LabelledSequence]:
    return checked_sequences(arguments.root, arguments.layout, arguments.only, attributes)


def checked_sequences(
    root: Path, layout: str = "videos", only: Sequence[str] = (), attributes: Path | None = None
) -> list[LabelledSequence]:
    """Each is checked as far as it can be without decoding it, so that a long run does not fail near its end."""
    sequences = load_sequences(root, layout, only, attributes)
    for sequence in sequences:
        sequence.check()
    return sequences
