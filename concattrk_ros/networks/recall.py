"""Beyond the paper: matching each cell of the search region against the templates' own cells.

One vector says what the target is, and nothing of how its parts and its neighbours lie.
"""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

from concattrk_ros.networks.base import TargetMask, cell_grid
from concattrk_ros.networks.head import TYPICAL_DISTANCE_PX
from concattrk_ros.networks.layers import ConvBlock

SLOTS = 2
"""The first template's cells, and the latest one's."""
FIRST_GAIN = 0.1
"""Small, so that a network that was trained without this module starts much as it was."""


class Recall(nn.Module):
    places: Tensor

    def __init__(self, width: int, channels: int, cells: int, stride: int) -> None:
        super().__init__()
        self.channels, self.count = channels, cells**2
        self.mask = TargetMask(cells, stride)
        self.register_buffer("places", cell_grid(cells, stride)[None] / TYPICAL_DISTANCE_PX, persistent=False)
        self.project = nn.Conv2d(width, channels, 1, bias=False)
        nn.init.orthogonal_(self.project.weight)
        self.mark = nn.Linear(5, channels)
        self.restore = ConvBlock(2 * SLOTS * channels, width, activation=nn.Identity)
        nn.init.constant_(self.restore.norm.get_parameter("weight"), FIRST_GAIN)

    def remember(self, features: Tensor, size: Tensor) -> Tensor:
        """One slot, (B, cells * channels, 1, 1). Each cell is marked with where it lies in the box, or outside it."""
        inside = self.mask(size).flatten(2)
        sides = size[:, :, None] / TYPICAL_DISTANCE_PX + 0 * inside
        layout = torch.cat([2 * inside - 1, self.places.float() + 0 * inside, sides - 2], 1).to(features.dtype)
        cells = self.project(features).flatten(2).transpose(1, 2) + self.mark(layout.transpose(1, 2))
        return cells.float().reshape(-1, self.count * self.channels, 1, 1)

    def forward(self, slots: Tensor, search: Tensor) -> Tensor:
        """What each search cell resembles in each slot, and how closely, as an addition to the response."""
        height, width = int(search.shape[2]), int(search.shape[3])
        cells = slots.to(search.dtype).reshape(-1, SLOTS, self.count, self.channels)
        query = self.project(search).flatten(2).transpose(1, 2)[:, None]
        query = torch.cat([query] * SLOTS, 1)
        found = functional.scaled_dot_product_attention(query, cells, cells, scale=self.channels**-0.5)
        both = torch.cat([found, found * query], 3).transpose(1, 2)
        return self.restore(both.reshape(-1, height, width, 2 * SLOTS * self.channels).permute(0, 3, 1, 2))
