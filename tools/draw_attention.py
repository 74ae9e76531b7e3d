"""Draw CTTrack's Figure 5 on the demo flight: one row of attention maps for each model.

python tools/draw_attention.py cttrack-tiny [OTHER ...] --out attention.jpg
"""

from __future__ import annotations

import argparse
import itertools
import sys
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor

from concattrk_ros.errors import ConcatTrkError, InputError
from concattrk_ros.files import replacing
from concattrk_ros.networks.base import TargetMask
from concattrk_ros.networks.checkpoint import load_checkpoint
from concattrk_ros.networks.cttrack.config import PATCH
from concattrk_ros.networks.cttrack.network import CTTrack
from concattrk_ros.runtime.bundle import CHECKPOINT, Bundle
from concattrk_ros.sources.synthetic import DemoFlight

SEARCH_FRAME = 56
"""A blue car is passing the red target."""
PANEL_PX = 256


@torch.no_grad()
def attention_maps(network: CTTrack, crops: list[np.ndarray], sizes: Tensor) -> dict[str, Tensor]:
    """Means over every head and layer, for a template and a search crop centred on targets of `sizes` (2, 2).

    T-to-T and S-to-S are what the target's tokens read in their own crop. S-to-T is how much each search token reads
    the target in the templates.
    """
    encoder, config = network.encoder, network.config
    template, search = (torch.from_numpy(crop).permute(2, 0, 1)[None].float() for crop in crops)
    tokens = torch.cat([encoder.embed_template(template, sizes[:1])] * 2 + [encoder.embed_search(search)], 1)
    attention = torch.zeros(tokens.shape[1], tokens.shape[1])
    for layer, block in encoder.layers():
        projections, bias = block.project(tokens), encoder.joint_bias(layer)
        attention += block.attention_map(projections, bias)[0].mean(0) / config.depth
        tokens = block.update(tokens, projections, bias)
    in_template = TargetMask(config.template_cells, PATCH)(sizes[:1]).flatten()
    in_search = TargetMask(config.search_cells, PATCH)(sizes[1:]).flatten()
    first, searched = slice(len(in_template)), slice(2 * len(in_template), 2 * len(in_template) + len(in_search))
    return {
        "T-to-T": in_template @ attention[first, first] / in_template.sum(),
        "S-to-S": in_search @ attention[searched, searched] / in_search.sum(),
        "S-to-T": attention[searched, : searched.start] @ in_template.repeat(2),
    }


def flight_crops(network: CTTrack) -> tuple[list[np.ndarray], Tensor]:
    flight, geometry, crops, sizes = DemoFlight(), network.geometry, [], []
    for index, side in ((0, geometry.template_size), (SEARCH_FRAME, geometry.search_size)):
        frame, box = next(itertools.islice(flight.frames(), index, None)).frame, flight.target(index)
        zoom = geometry.template_size / geometry.context_side(box.w, box.h)
        crops.append(frame.crop(box.centre, zoom, side))
        sizes.append((box.w * zoom, box.h * zoom))
    return crops, torch.tensor(sizes)


def panel(title: str, rgb: np.ndarray, heat: Tensor | None = None) -> np.ndarray:
    picture = cv2.resize(cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), (PANEL_PX, PANEL_PX))
    if heat is not None:
        grid = (255 * heat / heat.max().clamp(min=1e-9)).reshape(len(rgb) // PATCH, -1).byte().numpy()
        colours = cv2.applyColorMap(cv2.resize(grid, (PANEL_PX, PANEL_PX)), cv2.COLORMAP_INFERNO)
        picture = cv2.addWeighted(picture, 0.35, colours, 0.65, 0)
    cv2.putText(picture, title, (8, 20), cv2.FONT_HERSHEY_SIMPLEX, 0.55, (255, 255, 255), 1, cv2.LINE_AA)
    return picture


def row(model: str) -> np.ndarray:
    network = load_checkpoint(Path(model) if Path(model).is_file() else Bundle.open(model).folder / CHECKPOINT)[0]
    if not isinstance(network, CTTrack):
        raise InputError(f"{model} is not a CTTrack model")
    crops, sizes = flight_crops(network)
    maps, (template, search) = attention_maps(network, crops, sizes), crops
    return np.hstack(
        [panel("/".join(Path(model).parts[-2:]), template), panel("T-to-T", template, maps.pop("T-to-T"))]
        + [panel("search", search)]
        + [panel(title, search, heat) for title, heat in maps.items()]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", nargs="+", help="Shipped names, bundles or checkpoints.")
    parser.add_argument("--out", type=Path, required=True, help="A .jpg or .png file.")
    arguments = parser.parse_args()
    if not cv2.haveImageWriter(str(arguments.out)):
        raise InputError(f"{arguments.out} must end in .jpg or .png")
    picture = np.vstack([row(model) for model in arguments.models])
    with replacing(arguments.out) as draft:
        draft.write_bytes(cv2.imencode(arguments.out.suffix, picture)[1].tobytes())


if __name__ == "__main__":
    try:
        main()
    except ConcatTrkError as error:
        sys.exit(f"error: {error}")
