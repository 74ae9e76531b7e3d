"""The success and precision plots of a summary."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from concattrk_ros.evaluation import metrics
from concattrk_ros.files import replacing

PLOTS = (
    ("success", "success_curve", metrics.OVERLAP_THRESHOLDS, "Overlap threshold"),
    ("precision", "precision_curve", metrics.DISTANCE_THRESHOLDS_PX, "Centre error threshold (pixels)"),
    ("normalised_precision", "normalised_curve", metrics.RELATIVE_THRESHOLDS, "Centre error threshold (target sizes)"),
)


def write_plots(summary: Mapping[str, Any], folder: Path) -> None:
    trackers = summary["trackers"]
    for score, curve, thresholds, meaning in PLOTS:
        figure = Figure(figsize=(6, 4.5), dpi=130, layout="constrained")
        axes, entries = figure.subplots(), []
        for label, entry in trackers.items():  # In one order for all plots, so that a tracker keeps its colour.
            entries.append((entry["overall"][score], label, axes.plot(thresholds, entry["curves"][curve])[0]))
        entries.sort(key=lambda entry: -entry[0])
        legend = axes.legend([line for *_, line in entries], [f"[{value:.3f}] {label}" for value, label, _ in entries])
        for text in legend.get_texts():
            text.set_parse_math(False)
        axes.set(xlabel=meaning, ylabel="Share of frames", xlim=(0, thresholds[-1]), ylim=(0, 1))
        axes.set_title(score.replace("_", " ").capitalize())
        axes.grid(alpha=0.3)
        with replacing(folder / f"{score}.png") as draft:
            figure.savefig(draft)
