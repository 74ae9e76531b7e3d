from __future__ import annotations

import argparse
import json
import logging
import tempfile
from pathlib import Path
from typing import Any

from concattrk_ros.cli.benchmark_options import add_benchmark_options, chosen_sequences
from concattrk_ros.cli.contestants import add_contestant_options, chosen_contestants
from concattrk_ros.errors import InputError
from concattrk_ros.evaluation.layouts import matching
from concattrk_ros.evaluation.one_pass import ResultFolder, evaluate, identity
from concattrk_ros.evaluation.summary import as_text, summarise
from concattrk_ros.files import refuse_clashes, replacing

logger = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    add_benchmark_options(parser)
    add_contestant_options(parser)
    parser.add_argument("--out", type=Path, help="Keep results, figures and plots here, and resume from them.")
    parser.add_argument("--attributes", type=Path, metavar="FOLDER", help="The benchmark's attribute files.")
    parser.add_argument(
        "--group", action="append", default=[], metavar="NAME=PATTERN,...", help="Also score these sequences together."
    )


def run(arguments: argparse.Namespace) -> None:
    specs = chosen_contestants(arguments)
    for label, spec in specs.items():
        identity(spec)
        refuse_clashes(
            {"the labels' folder": arguments.root, "a result folder": arguments.out and arguments.out / label}
        )
    sequences = chosen_sequences(arguments, arguments.attributes)
    unlabelled = [sequence.name for sequence in sequences if not sequence.is_scorable]
    if unlabelled and (len(unlabelled) < len(sequences) or not arguments.out):
        raise InputError(
            f"{unlabelled[0]} has only a first box and cannot be scored: track such sequences alone, with --out"
        )
    groups = dict(_group(text, [sequence.name for sequence in sequences]) for text in arguments.group)
    with tempfile.TemporaryDirectory() as scratch:
        out = arguments.out or Path(scratch)
        out.mkdir(parents=True, exist_ok=True)
        results = {
            label: evaluate(spec, sequences, ResultFolder(out / label, arguments.layout == "got10k"), arguments.jobs)
            for label, spec in specs.items()
        }
    if unlabelled:
        print(f"wrote the boxes to {out}; these sequences have no labels to score them by")
        return
    summary = summarise(results, sequences, arguments.layout, groups)
    if arguments.out:
        _keep(summary, arguments.out)
    print(as_text(summary))


def _group(text: str, names: list[str]) -> tuple[str, list[str]]:
    name, _, patterns = text.partition("=")
    if not (name and patterns):
        raise InputError(f"a group is NAME=PATTERN,..., such as 'cars=car*,truck*', not {text!r}")
    return name, matching(names, patterns.split(","))


def _keep(summary: dict[str, Any], out: Path) -> None:
    with replacing(out / "summary.json") as draft:
        draft.write_text(json.dumps(summary, indent=1) + "\n")
    try:
        from concattrk_ros.evaluation.plots import write_plots
    except ImportError:
        logger.warning("for plots too, pip install matplotlib and run this again: nothing will be tracked twice")
    else:
        write_plots(summary, out)
