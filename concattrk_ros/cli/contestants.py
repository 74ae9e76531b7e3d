"""The options of the commands that set several trackers side by side."""

from __future__ import annotations

import argparse
import re
from pathlib import Path

from concattrk_ros.cli.tracker_options import add_option
from concattrk_ros.errors import InputError
from concattrk_ros.evaluation.peers import PEERS, TrackerSpec
from concattrk_ros.runtime.bundle import DEFAULT_MODEL
from concattrk_ros.tracking.settings import ModelChoice, Settings


def add_contestant_options(parser: argparse.ArgumentParser) -> None:
    add_option(parser, ModelChoice.named("threads"))
    parser.add_argument(
        "--model",
        action="append",
        metavar="MODEL[:NAME=VALUE,...]",
        help=f"A shipped model or a bundle, with any settings to override, or one of {', '.join(PEERS)}. "
        f"May be repeated: each is compared with the first. Default: {DEFAULT_MODEL}.",
    )
    parser.add_argument("--peers", type=Path, metavar="FOLDER", help="Where the weights of OpenCV's trackers are.")


def chosen_contestants(arguments: argparse.Namespace) -> dict[str, TrackerSpec]:
    specs: dict[str, TrackerSpec] = {}
    for text in arguments.model or [DEFAULT_MODEL]:
        label, spec = labelled_spec(text, arguments.backend, arguments)
        if label in specs:
            raise InputError(f"two trackers are both called {label}: rename a bundle's folder, or drop one")
        specs[label] = spec
    return specs


def labelled_spec(text: str, backend: str, arguments: argparse.Namespace) -> tuple[str, TrackerSpec]:
    overridden = re.fullmatch(r"(.+):(\w+=[^/]*)", text)
    name, changes = (overridden[1], overridden[2].split(",")) if overridden else (text, [])
    if changes and name in PEERS:
        raise InputError(f"{name} has no settings")
    settings = {key: Settings.named(key).parse(value) for key, _, value in (c.partition("=") for c in changes)}
    spec = TrackerSpec(name, backend, arguments.threads, settings, arguments.peers)
    return "_".join([Path(name).name or Path(name).resolve().name, *changes]), spec
