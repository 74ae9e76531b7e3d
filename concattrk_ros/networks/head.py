"""The two-branch prediction head of ConcatTrk's Section 3.3."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from concattrk_ros.networks.base import cell_grid
from concattrk_ros.networks.layers import SeparableBlock

TYPICAL_DISTANCE_PX = 32.0
MAX_LOG_DISTANCE = 3.0
BACKGROUND_PRIOR = (2.0, -2.0)


class DenseHead(nn.Module):
    """Per cell, background and foreground logits (M_C) and the distances l, t, r, b to the box's sides (M_R)."""

    cells: Tensor

    def __init__(self, width: int, depth: int, kernel: int, grid: int, stride: int) -> None:
        super().__init__()
        self.classify = _branch(width, depth, kernel, BACKGROUND_PRIOR)
        self.regress = _branch(width, depth, kernel, (0.0,) * 4)
        self.register_buffer("cells", cell_grid(grid, stride), persistent=False)

    def forward(self, response: Tensor) -> tuple[Tensor, Tensor]:
        """Logits and boxes as `TrackerNetwork.locate` returns them."""
        classes = self.classify(response).flatten(2).float()
        distances = TYPICAL_DISTANCE_PX * self.regress(response).flatten(2).float().clamp(max=MAX_LOG_DISTANCE).exp()
        before, after = distances[:, :2], distances[:, 2:]
        return classes[:, 1] - classes[:, 0], torch.cat([self.cells.float() + (after - before) / 2, before + after], 1)


def _branch(width: int, depth: int, kernel: int, bias: tuple[float, ...]) -> nn.Sequential:
    output = nn.Conv2d(width, len(bias), 1)
    nn.init.normal_(output.weight, std=0.003)
    output.bias = nn.Parameter(torch.tensor(bias))
    return nn.Sequential(*(SeparableBlock(width, kernel) for _ in range(depth)), output)
