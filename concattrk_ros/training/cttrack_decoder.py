"""CTTrack's Section 3.2: correlative masked modelling. None of it is saved with the network."""

from __future__ import annotations

from collections.abc import Collection

import torch
from torch import Tensor, nn
from torch.nn import functional

from concattrk_ros.networks.concattrk import IMAGENET_MEAN, IMAGENET_STD
from concattrk_ros.networks.cttrack.blocks import Block, Norm
from concattrk_ros.networks.cttrack.config import PATCH
from concattrk_ros.networks.cttrack.network import CTTrack
from concattrk_ros.networks.cttrack.positions import sine_positions
from concattrk_ros.training.cttrack_pooling import precise_roi_pool
from concattrk_ros.training.losses import weighted_mean
from concattrk_ros.training.objective import Batch

STREAMS = ("s2s", "t2t", "s2t")
"""Table 3: whose tokens, search or template, reconstruct whose pixels."""


class Decoder(nn.Module):
    """MAE's decoder, over a template-sized grid of tokens."""

    positions: Tensor

    def __init__(self, inputs: int, cells: int, width: int, depth: int, heads: int) -> None:
        super().__init__()
        self.embed = nn.Linear(inputs, width)
        self.mask_token = nn.Parameter(0.02 * torch.randn(width))
        self.register_buffer("positions", sine_positions(cells, width), persistent=False)
        self.blocks = nn.Sequential(*(Block(width, heads) for _ in range(depth)), Norm(width))
        self.pixels = nn.Linear(width, 3 * PATCH**2)
        for layer in self.modules():
            if isinstance(layer, nn.Linear):
                nn.init.xavier_uniform_(layer.weight)
                nn.init.zeros_(layer.bias)

    def forward(self, tokens: Tensor, masked: Tensor) -> Tensor:
        """The pixels of every patch, (B, N, 3 * PATCH²), from the tokens (B, N, C) that are not `masked` (B, N)."""
        tokens = torch.where(masked[:, :, None], self.mask_token, self.embed(tokens))
        return self.pixels(self.blocks(tokens + self.positions))


class MaskedModelling(nn.Module):
    """Figure 4: a self-decoder and a cross-decoder, alike but with weights of their own."""

    mean: Tensor
    std: Tensor

    def __init__(
        self, network: CTTrack, streams: Collection[str], ratio: float, *, width: int, depth: int, heads: int
    ) -> None:
        super().__init__()
        self.streams, self.geometry, self.cells = streams, network.geometry, network.config.template_cells
        self.masked_tokens = min(max(round(ratio * self.cells**2), 1), self.cells**2 - 1)
        needed = sorted({_decoder_of(stream) for stream in streams})
        self.decoders = nn.ModuleDict(
            {name: Decoder(network.config.width, self.cells, width, depth, heads) for name in needed}
        )
        self.register_buffer("mean", torch.tensor(IMAGENET_MEAN).view(3, 1, 1), persistent=False)
        self.register_buffer("std", torch.tensor(IMAGENET_STD).view(3, 1, 1), persistent=False)

    def forward(self, batch: Batch, template_tokens: Tensor, search_map: Tensor) -> dict[str, Tensor]:
        """Eq. 8's terms by stream, from the first template's tokens (B, N, C) and the search tokens as a map."""
        region = self.target_region(batch.box)
        tokens = {"t": template_tokens, "s": precise_roi_pool(search_map, region / PATCH, self.cells).flatten(2).mT}
        pictures = {"t": (batch.templates[: len(region)] - self.mean) / self.std}
        if "s2s" in self.streams:
            pictures["s"] = precise_roi_pool((batch.search - self.mean) / self.std, region, self.geometry.template_size)
        losses = {}
        for stream in self.streams:
            source, target = stream.split("2")
            masked = self.draw_mask(len(region), region.device)
            guess = self.decoders[_decoder_of(stream)](tokens[source], masked)
            patches = functional.pixel_unshuffle(pictures[target], PATCH).flatten(2).mT
            # A search crop without the target has nothing from which to draw the template.
            counted = masked if source == target else masked & batch.present[:, None]
            losses[stream] = weighted_mean((guess.float() - patches).square().mean(2), counted)
        return losses

    def target_region(self, box: Tensor) -> Tensor:
        """The square of the search crop that a template of `box` would show, as corners from the crop's own."""
        centre = box[:, :2] + self.geometry.search_size / 2
        half = self.geometry.context_side(box[:, 2:3], box[:, 3:]) / 2
        return torch.cat([centre - half, centre + half], 1)

    def draw_mask(self, count: int, device: torch.device) -> Tensor:
        return torch.rand(count, self.cells**2, device=device).argsort(1) < self.masked_tokens


def _decoder_of(stream: str) -> str:
    return "cross" if stream == "s2t" else "self"
