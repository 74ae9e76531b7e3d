"""From trackers' results to their figures: per sequence, per group and overall, as data and as text."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from concattrk_ros.evaluation import metrics
from concattrk_ros.evaluation.box_files import BoxTable
from concattrk_ros.evaluation.layouts import LAYOUTS
from concattrk_ros.evaluation.sequences import LabelledSequence

FORMAT_VERSION = 1
EVERYTHING = "all"
COLUMNS = {
    "success": "success",
    "precision": "precision",
    "normalised_precision": "norm. prec.",
    "long_term_precision": "LT prec.",
    "long_term_recall": "LT recall",
    "long_term_f": "LT F",
    "wrong": "wrong",
}
GOT10K_COLUMNS = {"ao": "AO", "sr50": "SR0.5", "sr75": "SR0.75"}
CURVES = ("success_curve", "precision_curve", "normalised_curve")


def summarise(
    results: Mapping[str, Sequence[BoxTable]],
    sequences: Sequence[LabelledSequence],
    layout: str,
    groups: Mapping[str, Sequence[str]],
) -> dict[str, Any]:
    """`groups` are lists of sequences' names. Every tracker is compared with the first, sequence by sequence."""
    names = [sequence.name for sequence in sequences]
    attributes = {
        attribute: members
        for attribute in LAYOUTS[layout].attributes.split()
        if (members := [sequence.name for sequence in sequences if attribute in sequence.attributes])
    }
    trackers: dict[str, Any] = {}
    baseline: dict[str, metrics.Scores] = {}
    for label, tables in results.items():
        scores = {sequence.name: score_table(table, sequence, layout) for table, sequence in zip(tables, sequences)}
        overall = _group(scores, baseline, names)
        mean = metrics.mean_scores(list(scores.values()))
        latencies = np.concatenate([table.latencies_ms[1:] for table in tables if table.latencies_ms is not None])
        overall["median_latency_ms"], overall["mean_latency_ms"] = float(np.median(latencies)), float(latencies.mean())
        if layout == "got10k":
            pooled = np.concatenate(
                [metrics.got10k_overlaps(t.boxes, s.truth, s.size) for t, s in zip(tables, sequences)]
            )
            overall.update(ao=pooled.mean(), sr50=(pooled > 0.5).mean(), sr75=(pooled > 0.75).mean())
        trackers[label] = {
            "overall": overall,
            "curves": {curve: getattr(mean, curve).tolist() for curve in CURVES},
            "groups": {name: _group(scores, baseline, members) for name, members in {**attributes, **groups}.items()},
            "sequences": {name: _figures(scores[name]) for name in names},
        }
        baseline = baseline or scores
    return {"format": FORMAT_VERSION, "layout": layout, "trackers": trackers}


def score_table(table: BoxTable, sequence: LabelledSequence, layout: str) -> metrics.Scores:
    return metrics.score(table.boxes, sequence.truth, table.reported, absent_is_miss=LAYOUTS[layout].absent_is_miss)


def as_text(summary: Mapping[str, Any]) -> str:
    """A table of every figure over all sequences, and one of success, with its intervals, by group."""
    trackers = summary["trackers"]
    columns = {**COLUMNS, **(GOT10K_COLUMNS if summary["layout"] == "got10k" else {})}
    overall = [["tracker", *columns.values(), "ms"]]
    for label, entry in trackers.items():
        figures = entry["overall"]
        overall.append([label, *(f"{figures[name]:.3f}" for name in columns), f"{figures['mean_latency_ms']:.1f}"])
    first = next(iter(trackers))
    by_group = [["sequences", "tracker", "success [95%]", f"minus {first} [95%]" if len(trackers) > 1 else ""]]
    for group in (None, *trackers[first]["groups"]):
        for label, entry in trackers.items():
            figures = entry["groups"][group] if group else entry["overall"]
            gain = "{:+.3f} [{:+.3f}, {:+.3f}]".format(*figures["gain"]) if "gain" in figures else ""
            success = "{:.3f} [{:.3f}, {:.3f}]".format(figures["success"], *figures["success_interval"])
            by_group.append([f"{group or EVERYTHING} ({figures['sequences']})", label, success, gain])
    return f"{aligned(overall)}\n\n{aligned(by_group)}"


def _figures(scores: metrics.Scores) -> dict[str, Any]:
    return {name: float(getattr(scores, name)) for name in COLUMNS}


def _group(
    scores: Mapping[str, metrics.Scores], baseline: Mapping[str, metrics.Scores], names: Sequence[str]
) -> dict[str, Any]:
    successes = np.array([scores[name].success for name in names])
    figures = {"sequences": len(names), **_figures(metrics.mean_scores([scores[name] for name in names]))}
    figures["success_interval"] = metrics.mean_interval(successes)[1:]
    if baseline:
        figures["gain"] = metrics.mean_interval(successes - [baseline[name].success for name in names])
    return figures


def aligned(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows)]
    return "\n".join("  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip() for row in rows)
