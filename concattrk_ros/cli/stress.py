from __future__ import annotations

import argparse

from tqdm import tqdm

from concattrk_ros.cli.benchmark_options import add_benchmark_options, chosen_sequences
from concattrk_ros.cli.contestants import add_contestant_options, chosen_contestants
from concattrk_ros.evaluation.metrics import mean_scores
from concattrk_ros.evaluation.parallel import TrackerPool
from concattrk_ros.evaluation.recovery import Outcome, cases, run_case
from concattrk_ros.evaluation.summary import aligned

SHARES = {
    "right": "right and tracking",
    "cut": "tracking in a cut",
    "return": "regained",
    "painted": "tracking when painted out",
}


def configure(parser: argparse.ArgumentParser) -> None:
    add_benchmark_options(parser)
    add_contestant_options(parser)
    parser.add_argument("--each", action="store_true", help="Also give a row for each sequence.")


def run(arguments: argparse.Namespace) -> None:
    specs, all_cases = chosen_contestants(arguments), cases(chosen_sequences(arguments))
    pools = {label: TrackerPool(spec, arguments.jobs) for label, spec in specs.items()}
    rows = [["tracker", "success", "wrong", *SHARES.values()]]
    for label, pool in pools.items():
        with pool:
            finished = tqdm(pool.map(run_case, all_cases), label, len(all_cases), leave=False, disable=None)
            outcomes = {case.sequence.name: outcome for case, outcome in finished}
        rows.append([label, *_cells(list(outcomes.values()))])
        rows += [[f"  {name}", *_cells([outcomes[name]])] for name in sorted(outcomes) if arguments.each]
    print(aligned(rows))


def _cells(outcomes: list[Outcome]) -> list[str]:
    scores = mean_scores([outcome.scores for outcome in outcomes])
    cells = [f"{scores.success:.3f}", f"{scores.wrong:.1%}"]
    for share in SHARES:
        chances = sum(outcome.chances[share] for outcome in outcomes)
        hits = sum(outcome.hits[share] for outcome in outcomes)
        cells.append(f"{hits / chances:.1%} of {chances}" if chances else "no trial")
    return cells
