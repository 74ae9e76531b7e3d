from __future__ import annotations

import argparse
import itertools
import logging
from pathlib import Path

import numpy as np

from concattrk_ros.cli.benchmark_options import checked_sequences
from concattrk_ros.cli.contestants import labelled_spec
from concattrk_ros.cli.tracker_options import add_option
from concattrk_ros.errors import ConcatTrkError, MissingDependencyError
from concattrk_ros.evaluation.hardware import describe_machine, power_draw_w
from concattrk_ros.evaluation.peers import PEERS, AnyTracker, TrackerSpec
from concattrk_ros.evaluation.speed import SIZES, STAGES, TASKS, Race, Timing, footage, recorded_footage, start_up
from concattrk_ros.evaluation.summary import aligned
from concattrk_ros.options import Option
from concattrk_ros.runtime.bundle import shipped_models
from concattrk_ros.runtime.loader import BACKENDS, has_cuda_device
from concattrk_ros.tracking.settings import ModelChoice

logger = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    repeated = "May be repeated. Default:"
    parser.add_argument(
        "--model",
        action="append",
        metavar="MODEL[:NAME=VALUE,...]",
        help=f"A model or bundle, with any settings to override, or a peer. {repeated} all that there are.",
    )
    parser.add_argument("--backend", action="append", choices=BACKENDS, help=f"{repeated} all that suit this machine.")
    parser.add_argument("--size", action="append", choices=SIZES, help=f"{repeated} all.")
    scenes = parser.add_mutually_exclusive_group()
    scenes.add_argument("--task", action="append", choices=TASKS, help=f"A generated scene. {repeated} all.")
    scenes.add_argument(
        "--footage", type=Path, metavar="FOLDER", help="In their place: videos beside their box files, as for eval."
    )
    parser.add_argument("--peers", type=Path, metavar="FOLDER", help="Where the weights of OpenCV's trackers are.")
    add_option(parser, Option("frames", 150, "Timed frames per tracker, size and scene.", (1, 100_000), (), ""))
    add_option(parser, ModelChoice.named("threads"))


def run(arguments: argparse.Namespace) -> None:
    sequences = checked_sequences(arguments.footage) if arguments.footage else []
    specs, trackers = _contestants(arguments)
    print(describe_machine())
    rows = [["tracker", "start-up s", "peak MB"]]
    for label, spec in specs.items():
        seconds, megabytes = start_up(spec)
        rows.append([label, f"{seconds:.2f}", f"{megabytes:.0f}"])
    print(f"\n{aligned(rows)}")
    race = Race(trackers)
    for size, task in itertools.product(arguments.size or SIZES, ["footage"] if sequences else arguments.task or TASKS):
        recorded = (recorded_footage(sequence, SIZES[size][1]) for sequence in sequences)
        timings = race.run(recorded if sequences else [footage(SIZES[size], task)], arguments.frames)
        draw = ", ".join(f"{rail} {watts:.1f} W" for rail, watts in power_draw_w().items())
        rows = [
            [f"{size}, {task} (ms)", "mean", "median", "p99", "CPU", *STAGES, "other", "looks", "tracking", "its mean"]
        ]
        rows += [[label, *_cells(timing)] for label, timing in timings.items()]
        print(f"\n{aligned(rows)}\n{draw}".rstrip(), flush=True)


def _contestants(arguments: argparse.Namespace) -> tuple[dict[str, TrackerSpec], dict[str, AnyTracker]]:
    """What was asked for by name must load. The rest is left out where it is not installed."""
    names = arguments.model or [*shipped_models(), *(PEERS if arguments.peers else ())]
    backends = arguments.backend or (BACKENDS[1:] if has_cuda_device() else ["cpu"])
    specs, trackers = {}, {}
    for name in names:
        for backend in ["cpu"] if name in PEERS else backends:
            spec = labelled_spec(name, backend, arguments)[1]
            label = name if spec.is_peer else f"{name} on {backend}"
            try:
                trackers[label], specs[label] = spec.make(), spec
            except MissingDependencyError as error:
                if arguments.model if spec.is_peer else arguments.backend:
                    raise
                logger.warning("leaving out %s: %s", label, error)
    if not trackers:
        raise ConcatTrkError("nothing that can be timed is installed")
    return specs, trackers


def _cells(timing: Timing) -> list[str]:
    mean, stages = timing.frames_ms.mean(), list(timing.stages_ms.values())
    figures = [mean, *np.percentile(timing.frames_ms, (50, 99)), timing.cpu_ms]
    figures += [*stages, mean - sum(stages), timing.looks] if stages else []
    blanks = [""] * (0 if stages else len(STAGES) + 2)
    held = f"{timing.frames_ms[timing.tracking].mean():.2f}" if timing.tracking.any() else "-"
    return [*(f"{value:.2f}" for value in figures), *blanks, f"{timing.tracking.mean():.0%}", held]
