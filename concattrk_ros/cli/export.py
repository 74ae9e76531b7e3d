from __future__ import annotations

import argparse
from pathlib import Path

from concattrk_ros.errors import InputError, needs
from concattrk_ros.runtime.bundle import Bundle


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("checkpoint", type=Path, help="A .safetensors checkpoint, such as a bundle's own weights.")
    parser.add_argument("--out", type=Path, required=True, help="The bundle's folder, which must not exist yet.")
    parser.add_argument("--settings-from", metavar="MODEL", help="Copy the tuned settings of this model.")


def run(arguments: argparse.Namespace) -> None:
    if arguments.out.exists():
        raise InputError(f"{arguments.out} exists: choose a new folder for the bundle")
    settings = Bundle.open(arguments.settings_from).settings if arguments.settings_from else {}
    with needs("export", "pip install torch safetensors onnx"):
        from concattrk_ros.networks.export import export_bundle

    export_bundle(arguments.checkpoint, arguments.out, settings)
    print(f"wrote {arguments.out}")
