from __future__ import annotations

import argparse
import dataclasses
import os

from concattrk_ros.cli.benchmark_options import add_benchmark_options, chosen_sequences
from concattrk_ros.cli.tracker_options import add_option
from concattrk_ros.errors import InputError, needs
from concattrk_ros.evaluation.parallel import TrackerPool
from concattrk_ros.evaluation.peers import TrackerSpec
from concattrk_ros.files import replacing
from concattrk_ros.options import Options, option
from concattrk_ros.runtime.bundle import MANIFEST, Bundle
from concattrk_ros.tracking.settings import Settings


@dataclasses.dataclass(frozen=True)
class _Search(Options):
    trials: int = option(40, "How many settings to try.", (1, 100_000))
    hold_out: float = option(0.3, "Share of the sequences kept from the search, to check its result.", (0.0, 0.9))
    seed: int = option(0, "Fixes the search.", (0, 2**31))


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="The bundle whose settings are tuned, and rewritten if better ones are found.")
    add_benchmark_options(parser)
    parser.add_argument(
        "--search",
        action="append",
        default=[],
        metavar="NAME[=LOW:HIGH]",
        help="A setting to search; may be repeated. Default: the refresh's gate and interval, the window and the "
        f"score thresholds. The settings: {', '.join(Settings.declared())}.",
    )
    for declared in _Search.declared().values():
        add_option(parser, declared)
    parser.add_argument("--dry-run", action="store_true", help="Report, and leave the bundle as it is.")


def run(arguments: argparse.Namespace) -> None:
    with needs("tuning", "in a clone, pip install '.[tune]'"):
        from concattrk_ros.evaluation import tuning

    bundle = Bundle.open(arguments.model)
    if not (arguments.dry_run or os.access(bundle.folder, os.W_OK)):
        raise InputError(f"{bundle.folder} cannot be written: tune a copy of that folder")
    present = Settings.tuned_for(bundle)
    space, sequences = tuning.search_space(arguments.search, present), chosen_sequences(arguments)
    for sequence in sequences:
        if not sequence.is_scorable:
            raise InputError(f"{sequence.name} has only a first box, so there is nothing to tune by")
    searched, held_out = tuning.split(sequences, arguments.hold_out)
    spec = TrackerSpec(str(bundle.folder.absolute()), arguments.backend)
    with TrackerPool(spec, min(arguments.jobs, len(searched))) as pool:
        search = tuning.Search(pool, present, space, arguments.layout)
        outcome = search.run(searched, held_out, arguments.trials, arguments.seed)
    for name, value in outcome.changes.items():
        print(f"{name}: {getattr(present, name)} -> {value}")
    for gain, part, kind in (
        (outcome.searched_gain, searched, "searched"),
        (outcome.held_out_gain, held_out, "held-out"),
    ):
        if gain and outcome.changes:
            print("gain in merit {:+.4f} [{:+.4f}, {:+.4f}]".format(*gain), f"on {len(part)} {kind} sequences")
    if not outcome.is_better:
        print(f"nothing found beats the present settings: {bundle.folder} is unchanged")
    elif not arguments.dry_run:
        tuned = dataclasses.replace(bundle, settings={**bundle.settings, **outcome.changes})
        with replacing(bundle.folder / MANIFEST) as draft:
            draft.write_text(tuned.manifest_text())
        print(f"wrote {bundle.folder / MANIFEST}")
