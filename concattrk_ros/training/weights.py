"""Where a run's first weights come from: a checkpoint, a pretrained backbone, or chance."""

from __future__ import annotations

import dataclasses
import re
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from concattrk_ros.errors import InputError, needs, one_line
from concattrk_ros.networks.base import TrackerNetwork
from concattrk_ros.networks.checkpoint import FAMILIES, build_network, load_checkpoint
from concattrk_ros.runtime.bundle import CHECKPOINT, Bundle
from concattrk_ros.training.objective import Objective, objective_type
from concattrk_ros.training.recipe import Recipe, section

HUB_FILE = "model.safetensors"
AFTER = ", after "
"""Between the stages in a checkpoint's provenance, the latest first."""


def open_checkpoint(name: str) -> tuple[TrackerNetwork, dict[str, str]]:
    """A checkpoint file, or the one in a bundle given by name or path."""
    path = Path(name).expanduser()
    return load_checkpoint(path if path.suffix == ".safetensors" else Bundle.open(name).folder / CHECKPOINT)


def build_objective(recipe: Recipe, *, so_far: Path | None = None) -> tuple[Objective, dict[str, str]]:
    """The objective around the recipe's network, and the provenance of the checkpoint that it goes on from, if any.

    A run that resumes gives its weights `so_far`: the model that it started from may have been replaced since.
    """
    start = str(so_far or recipe.start.checkpoint)
    earlier, provenance = open_checkpoint(start) if start else (None, {})
    if so_far:
        provenance["training"] = provenance["training"].partition(AFTER)[2]
    config = {"family": earlier.family, **dataclasses.asdict(earlier.config)} if earlier else {}
    config.update(recipe.network)
    family = config.pop("family", None)
    if not isinstance(family, str) or family not in FAMILIES:
        raise InputError(f"the recipe's network.family must be one of {', '.join(FAMILIES)}, not {family!r}")
    if earlier and earlier.family != family:
        raise InputError(f"{recipe.start.checkpoint} is a {earlier.family} network, and the recipe's is a {family}")
    torch.manual_seed(recipe.run.seed)
    try:
        network = build_network(family, config)
    except (TypeError, ValueError, IndexError, ArithmeticError, RuntimeError) as error:
        raise InputError(f"the recipe's section network makes no {family} network: {one_line(error)}") from error
    kind = objective_type(family)
    objective = kind(network, section(kind.options_type, recipe.objective, "objective"))
    origin = recipe.start.checkpoint or recipe.start.backbone
    try:
        if earlier:
            objective.go_on_from(earlier)
        elif origin:
            objective.load_backbone(pretrained_weights(origin))
    except InputError:
        raise
    except (KeyError, ValueError, RuntimeError) as error:
        raise InputError(f"the weights of {origin} do not fit the recipe's network: {one_line(error)[:200]}") from error
    return objective, provenance


def pretrained_weights(name: str) -> dict[str, Tensor]:
    """From a safetensors file, a folder that has one, or the Hugging Face model of that name."""
    path = Path(name).expanduser()
    if not path.exists() and path.suffix != ".safetensors" and re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name):
        with needs("the Hugging Face client", "pip install huggingface_hub, or give start.backbone as a file"):
            from huggingface_hub import hf_hub_download
        try:
            path = Path(hf_hub_download(name, HUB_FILE))
        except Exception as error:  # The client raises its transport's errors, which differ between its releases.
            raise InputError(f"cannot fetch {name} from Hugging Face: {one_line(error)[:200]}") from error
    try:
        return load_file(path / HUB_FILE if path.is_dir() else path)
    except (SafetensorError, OSError) as error:
        raise InputError(f"cannot read {name} as safetensors weights: {one_line(error)}") from error
