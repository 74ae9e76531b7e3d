"""The folder of a training run: the state to resume from, the network so far, and the curves."""

from __future__ import annotations

import csv
import dataclasses
import json
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor

from concattrk_ros.errors import InputError, one_line
from concattrk_ros.files import replacing
from concattrk_ros.runtime.bundle import CHECKPOINT
from concattrk_ros.training.recipe import Recipe, Samples

FORMAT_VERSION = 1
STATE = "state.safetensors"
HEADER_KEY = "concattrk_ros.training"
FREE_SETTINGS = {"steps", "seconds", "device", "precision", "compile", "pool_gb", "log_steps", "checkpoint_seconds"}
"""The settings of the section `run` that may differ when a run resumes."""


class RunFolder:
    def __init__(self, path: Path, recipe: Recipe) -> None:
        """Refuses a folder whose contents this recipe would destroy."""
        self.path, self.weights, self._recipe = path, path / CHECKPOINT, _essentials(recipe)
        self.header: dict[str, Any] | None = None
        """What the last checkpoint recorded besides tensors, if there is one."""
        if not (path / STATE).exists():
            if self.weights.exists() or path.is_file():
                raise InputError(f"{path} exists and is not a training run: choose another --out")
            return
        try:
            with safe_open(path / STATE, "pt") as file:
                header = json.loads((file.metadata() or {})[HEADER_KEY])
            newer, earlier = header["format"] > FORMAT_VERSION, dict(header["recipe"])
        except (SafetensorError, KeyError, ValueError, TypeError) as error:
            raise InputError(f"{path / STATE} is damaged ({one_line(error)}): choose another --out") from error
        if newer:
            raise InputError(f"{path / STATE} was written by a later release: upgrade concattrk_ros")
        for name, default in dataclasses.asdict(Samples()).items():  # An earlier release had fewer.
            earlier.setdefault(f"samples.{name}", default)
        for name in sorted({*earlier, *self._recipe}):
            if (old := earlier.get(name)) != (new := self._recipe.get(name)):
                raise InputError(f"{path} holds a run with {name} = {old}, not {new}: choose another --out")
        self.header = header

    def tensors(self) -> dict[str, Tensor]:
        return load_file(self.path / STATE)

    def save_state(self, tensors: dict[str, Tensor], **header: Any) -> None:
        text = json.dumps({"format": FORMAT_VERSION, "recipe": self._recipe, **header})
        with replacing(self.path / STATE) as draft:
            save_file({name: tensor.cpu().contiguous() for name, tensor in tensors.items()}, draft, {HEADER_KEY: text})

    def save_curves(self, history: list[dict[str, float]], *, plot: bool) -> None:
        with replacing(self.path / "curves.csv") as draft, draft.open("w", newline="") as file:
            writer = csv.DictWriter(file, list(history[0]))
            writer.writeheader()
            writer.writerows(history)
        if plot:
            names = [name for name in history[0] if name not in ("step", "seconds")]
            figure = Figure(figsize=(7, 1.6 * len(names)), layout="constrained")
            for name, axes in zip(names, figure.subplots(len(names), sharex=True)):
                axes.plot([row["step"] for row in history], [row[name] for row in history])
                axes.set_ylabel(name)
            axes.set_xlabel("step")
            with replacing(self.path / "curves.png") as draft:
                figure.savefig(draft)


def _essentials(recipe: Recipe) -> dict[str, Any]:
    """Everything that makes a run this run. Its data may move to another folder."""
    sections = recipe.as_dict()
    flat = {"data": [[dataset.layout, dataset.share] for dataset in recipe.data]}
    for title, values in sections.items():
        if isinstance(values, dict):
            flat.update({f"{title}.{k}": v for k, v in values.items() if title != "run" or k not in FREE_SETTINGS})
    return json.loads(json.dumps(flat, default=str))
