"""Checkpoints: one safetensors file whose header says how to build the network. No pickle is involved."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save

from concattrk_ros.errors import BundleError, one_line
from concattrk_ros.files import replacing
from concattrk_ros.networks.base import TrackerNetwork
from concattrk_ros.networks.concattrk import ConcatTrk
from concattrk_ros.networks.cttrack.network import CTTrack

FORMAT_VERSION = 1
HEADER_KEY = "concattrk_ros"
FAMILIES: dict[str, type[TrackerNetwork]] = {network.family: network for network in (ConcatTrk, CTTrack)}


def build_network(family: str, config: Mapping[str, Any]) -> TrackerNetwork:
    network_type = FAMILIES[family]
    return network_type(network_type.config_type(**config))


def save_checkpoint(network: TrackerNetwork, path: Path, provenance: Mapping[str, str]) -> None:
    """Parameters are stored in FP16; batch-norm statistics stay FP32, because small variances would vanish."""
    parameters = dict(network.named_parameters())
    tensors = {
        name: (tensor.half() if name in parameters else tensor).cpu().contiguous()
        for name, tensor in network.state_dict().items()
    }
    header = {
        "format": FORMAT_VERSION,
        "family": network.family,
        "config": dataclasses.asdict(network.config),
        "provenance": dict(provenance),
    }
    with replacing(path) as draft:
        draft.write_bytes(save(tensors, {HEADER_KEY: json.dumps(header)}))


def load_checkpoint(path: Path) -> tuple[TrackerNetwork, dict[str, str]]:
    """The network, in FP32 and evaluation mode, and where its weights came from."""
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
        if HEADER_KEY not in metadata:
            raise BundleError(f"{path} is not a concattrk_ros checkpoint: its header names no network")
        header = json.loads(metadata[HEADER_KEY])
        if header["format"] > FORMAT_VERSION or header["family"] not in FAMILIES:
            raise BundleError(
                f"{path} holds a '{header['family']}' network in checkpoint format {header['format']}, "
                "which this release cannot read: upgrade concattrk_ros"
            )
        network = build_network(header["family"], header["config"])
        network.load_state_dict(load_file(path))
        return network.eval(), dict(header["provenance"])
    except (SafetensorError, OSError, ValueError, KeyError, TypeError, RuntimeError) as error:
        raise BundleError(f"cannot read {path} as a safetensors checkpoint: {one_line(error)[:200]}") from error
