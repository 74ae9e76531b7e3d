"""The model bundle: a folder with three ONNX graphs, a checkpoint, reference outputs and a manifest."""

from __future__ import annotations

import dataclasses
import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from concattrk_ros.errors import BundleError
from concattrk_ros.files import share_directory

FORMAT_VERSION = 1
DEFAULT_MODEL = "concattrk"
GRAPHS = ("fuse", "encode", "locate")
MANIFEST = "manifest.json"
CHECKPOINT = "weights.safetensors"
REFERENCE = "reference.npz"
GRAPH_FILES = tuple(f"{graph}.onnx" for graph in GRAPHS)
FILES = (*GRAPH_FILES, CHECKPOINT, REFERENCE)
FP32_PREFIX = "fp32/"
"""Starts the name of each ONNX node that must not run in half precision."""


@dataclass(frozen=True)
class Geometry:
    """What the tracker must know of a network."""

    template_size: int
    """Side of the template crop, in pixels."""
    search_size: int
    """Side of the search crop, which has the template crop's zoom."""
    grid: int
    """`locate` returns grid x grid candidates, row by row."""
    window: bool
    """Whether candidates near the crop's centre are favoured."""
    context: str = "perimeter"
    """How much of the frame a template crop shows: see `context_side`."""

    def __post_init__(self) -> None:
        if self.context not in ("perimeter", "area"):
            raise ValueError(f"unknown context rule {self.context!r}")

    def context_side(self, w: Any, h: Any) -> Any:
        """Side of the square of the frame in a template crop, for numbers, arrays or tensors.

        Both rules double a square target's side. "perimeter" gives a long, thin one more room.
        """
        if self.context == "area":
            return 2 * (w * h) ** 0.5
        margin = (w + h) / 2
        return ((w + margin) * (h + margin)) ** 0.5


@dataclass(frozen=True)
class Bundle:
    folder: Path
    name: str
    geometry: Geometry
    settings: dict[str, Any]
    """Tracker settings tuned for these weights."""
    provenance: dict[str, str]
    checksums: dict[str, str]

    @classmethod
    def open(cls, model: str | Path) -> Bundle:
        """Read a shipped model by name, or any bundle by path, and verify every file in it."""
        shipped = shipped_models()
        folder = shipped.get(model, Path(model)) if isinstance(model, str) else Path(model)
        if not (folder / MANIFEST).is_file():
            raise BundleError(f"model '{model}' is not a folder with a {MANIFEST}, nor one of: {', '.join(shipped)}")
        try:
            manifest = json.loads((folder / MANIFEST).read_bytes())
            if manifest["format"] > FORMAT_VERSION:
                raise BundleError(
                    f"{folder} has bundle format {manifest['format']}, and this release reads up to "
                    f"{FORMAT_VERSION}: upgrade concattrk_ros"
                )
            bundle = cls(
                folder,
                str(manifest["name"]),
                Geometry(**manifest["geometry"]),
                dict(manifest["settings"]),
                dict(manifest["provenance"]),
                {file: manifest["checksums"][file] for file in FILES},
            )
        except (ValueError, KeyError, TypeError) as error:
            raise BundleError(f"{folder / MANIFEST} is damaged ({type(error).__name__}: {error})") from error
        for file, expected in bundle.checksums.items():
            if not (folder / file).is_file():
                raise BundleError(f"{folder / file} is missing from its bundle")
            if checksum(folder / file) != expected:
                raise BundleError(f"{folder / file} is damaged: its checksum differs from the manifest's")
        return bundle

    def graph(self, name: str) -> Path:
        return self.folder / f"{name}.onnx"

    @property
    def fingerprint(self) -> str:
        """Changes with the graphs, and not with tuned settings."""
        return hashlib.sha256("".join(self.checksums[file] for file in GRAPH_FILES).encode()).hexdigest()[:16]

    def manifest_text(self) -> str:
        fields = {key: value for key, value in dataclasses.asdict(self).items() if key != "folder"}
        return json.dumps({"format": FORMAT_VERSION, **fields}, indent=2) + "\n"


def shipped_models() -> dict[str, Path]:
    folders = sorted(manifest.parent for manifest in share_directory().glob(f"models/*/{MANIFEST}"))
    return {folder.name: folder for folder in folders}


def checksum(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()
