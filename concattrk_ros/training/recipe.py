"""A recipe: the YAML file that describes a training run."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import yaml

from concattrk_ros.errors import InputError, one_line
from concattrk_ros.evaluation.box_files import read_text
from concattrk_ros.files import share_directory
from concattrk_ros.options import Options, option

SHARE = (0.0, 1.0)
SECTIONS = ("network", "start", "data", "samples", "objective", "optimizer", "run")
MAX_BASES = 8

Section = TypeVar("Section", bound=Options)


@dataclass(frozen=True)
class Start(Options):
    """With neither, the weights start at random."""

    checkpoint: str = option("", "Go on from a shipped model, a bundle or a checkpoint file.")
    backbone: str = option("", "Without a checkpoint: pretrained weights, as a Hugging Face name or a file.")


@dataclass(frozen=True)
class Samples(Options):
    """Lengths are in crop pixels unless they say otherwise; a share is of all samples."""

    frame_gap: int = option(60, "Most frames between the first template and the search crop.", (0, 100_000))
    shift: float = option(0.36, "Furthest that the target lies off centre, in search crop sides.", (0.0, 0.5))
    scale: float = option(0.24, "Standard deviation of the search crop's log zoom.", SHARE)
    warp: float = option(1.0, "Strength of rotation, stretch and bending.", (0.0, 2.0))
    light: float = option(1.0, "Strength of changes in colour, light, sharpness and noise.", (0.0, 2.0))
    mirror: float = option(0.25, "Share whose first template is mirrored against the search crop.", SHARE)
    backdrop: float = option(0.55, "Share of outlined targets that are put on another background.", SHARE)
    occlusion: float = option(0.25, "Share with a patch of scenery over part of the target.", SHARE)
    blur: float = option(14.0, "Longest motion blur.", (0.0, 128.0), "px")
    dark: float = option(0.0, "Share whose search crop has a tenth to a half of the light.", SHARE)
    distant: float = option(0.0, "Share whose target has, or had at first, a half to an eighth of the detail.", SHARE)
    turned: float = option(0.0, "Share whose first template lies at a right angle to the search crop.", SHARE)
    absent: float = option(0.125, "Share whose templates show another object than the search crop.", SHARE)
    absent_kin: float = option(0.3, "Share of those in which the two objects are of one class.", SHARE)
    hidden: float = option(0.0, "Share whose target is wholly covered, in its own scene.", SHARE)
    decoys: float = option(0.55, "Chance of each of two look-alikes being pasted beside the target.", SHARE)
    kin_candidates: int = option(1, "A look-alike is the most similar of this many objects of the class.", (1, 1024))


@dataclass(frozen=True)
class Optimizer(Options):
    kind: str = option("adamw", "The update rule.", choices=("adamw", "sgd"))
    rate: float = option(1.5e-3, "The learning rate at the end of the warm-up.", (0.0, 10.0))
    weight_decay: float = option(0.05, "On matrices and kernels only.", SHARE)
    momentum: float = option(0.9, "SGD's momentum, or AdamW's first beta.", (0.0, 0.999))
    warmup: float = option(0.03, "Share of the budget over which the rate rises.", (0.0, 0.99))
    warmup_from: float = option(0.01, "The first rate, as a share of `rate`.", SHARE)
    decay: str = option("cosine", "How the rate falls after the warm-up.", choices=("cosine", "exponential"))
    decay_to: float = option(0.01, "The last rate, as a share of `rate`.", (1e-9, 1.0))
    clip: float = option(5.0, "Largest norm of the gradient.", (1e-6, 1e9))


@dataclass(frozen=True)
class Run(Options):
    steps: int = option(0, "The budget in steps; 0 for none.", (0, 1e12))
    seconds: float = option(0.0, "The budget by the wall clock, start-up included; 0 for none.", (0.0, 1e9), "s")
    batch: int = option(128, "Samples per step, over all processes together.", (2, 65536))
    seed: int = option(0, "Fixes the first weights and every sample.", (0, 2**31))
    device: str = option("auto", "Where to train.", choices=("auto", "cuda", "cpu"))
    precision: str = option("auto", "auto is mixed on a GPU.", choices=("auto", "fp32", "bf16", "fp16"))
    compile: str = option("none", "What goes through torch.compile.", choices=("none", "samples", "all"))
    pool_gb: float = option(10.0, "Decoded pictures held on the device. More data streams.", (1e-3, 1024.0), "GB")
    pool_steps: int = option(1000, "Steps between changes of the pool, when the data streams.", (1, 1e9))
    log_steps: int = option(100, "Steps per line of progress and point of the curves.", (1, 1e9))
    checkpoint_seconds: float = option(120.0, "Time between checkpoints.", (0.0, 1e9), "s")


@dataclass(frozen=True)
class Dataset(Options):
    layout: str = option("", "How the folder is laid out.")
    path: str = option("", "The folder.")
    share: float = option(1.0, "How often it is drawn from, relative to the others.", (1e-6, 1e6))


@dataclass(frozen=True)
class Recipe:
    name: str
    network: dict[str, Any]
    """`family`, and fields of that family's config."""
    start: Start
    data: tuple[Dataset, ...]
    samples: Samples
    objective: dict[str, Any]
    """Fields of the family's `Objective.options_type`."""
    optimizer: Optimizer
    run: Run

    @classmethod
    def load(cls, config: str | Path, changes: Sequence[str] = (), data: Sequence[str] = ()) -> Recipe:
        """A shipped recipe by name, or a file. `changes` are SECTION.NAME=VALUE, and `data` are LAYOUT=PATH."""
        path = _find(str(config), Path())
        sections = _read(path, 0)
        for change in changes:
            match = re.fullmatch(r"(\w+)\.(\w+)=(.*)", change)
            if not match or match[1] not in SECTIONS or match[1] == "data":
                raise InputError(f"a change is SECTION.NAME=VALUE, such as run.batch=64, not {change!r}")
            sections[match[1]][match[2]] = _parse(match[3], change)
        datasets = [section(Dataset, entry, "data") for entry in sections["data"]]
        if data:
            listed = {dataset.layout: dataset for dataset in datasets}
            given = (entry.partition("=")[::2] if "=" in entry else ("videos", entry) for entry in data)
            datasets = [listed.get(layout, Dataset(layout)).changed({"path": folder}) for layout, folder in given]
        return cls(
            path.stem,
            sections["network"],
            section(Start, sections["start"], "start"),
            tuple(datasets),
            section(Samples, sections["samples"], "samples"),
            sections["objective"],
            section(Optimizer, sections["optimizer"], "optimizer"),
            section(Run, sections["run"], "run"),
        )

    def as_dict(self) -> dict[str, Any]:
        return dataclasses.asdict(self)


def section(kind: type[Section], values: Mapping[str, Any], title: str) -> Section:
    """Text is read as on a command line, so `1e-4`, which YAML takes for text, is a number."""
    try:
        return kind().changed({name: kind.named(name).parse(_as_typed(value)) for name, value in values.items()})
    except InputError as error:
        raise InputError(f"in the recipe's section {title}, {error}") from error


def shipped_recipes() -> dict[str, Path]:
    return {file.stem: file for file in sorted(share_directory().glob("config/training/*.yaml"))}


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, of which plain YAML would silently keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        names = [key.value for key, _ in node.value]
        for index, (key, _) in enumerate(node.value):
            if key.value in names[:index]:
                raise yaml.MarkedYAMLError(problem=f"{key.value} is given twice", problem_mark=key.start_mark)
        return super().construct_mapping(node, deep)


def _find(config: str, folder: Path) -> Path:
    shipped = shipped_recipes()
    if config in shipped:
        return shipped[config]
    if not (folder / config).is_file():
        raise InputError(f"recipe '{config}' is not a file, nor one of: {', '.join(shipped)}")
    return folder / config


def _read(path: Path, depth: int) -> dict[str, Any]:
    """The file's sections laid over those of its `base`. Its list of data replaces the base's."""
    own = _parse(read_text(path), str(path))
    if not isinstance(own, dict):
        raise InputError(f"{path} is not a recipe: it must have sections such as network and run")
    if depth > MAX_BASES:
        raise InputError(f"{path} is its own base, or has more than {MAX_BASES} below it")
    base = own.pop("base", None)
    sections = _read(_find(str(base), path.parent), depth + 1) if base else {name: {} for name in SECTIONS}
    for name, values in own.items():
        if name not in SECTIONS:
            raise InputError(f"{path}: there is no section {name!r}; the sections are base, {', '.join(SECTIONS)}")
        if name == "data":
            if not (isinstance(values, list) and all(isinstance(entry, dict) for entry in values)):
                raise InputError(f"{path}: data must be a list of entries with a layout, a path and a share")
            sections[name] = [_beside(entry, path.parent) for entry in values]
        elif isinstance(values or {}, dict):
            sections[name].update(values or {})
        else:
            raise InputError(f"{path}: section {name} must hold lines of NAME: VALUE")
    return sections


def _beside(entry: dict[str, Any], folder: Path) -> dict[str, Any]:
    return {**entry, "path": str(folder / Path(str(entry["path"])).expanduser())} if entry.get("path") else entry


def _parse(text: str, origin: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{origin}, line {line}: {error.problem}") from error
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{origin}: {one_line(error)}") from error


def _as_typed(value: Any) -> str:
    return "" if value is None else str(value)
