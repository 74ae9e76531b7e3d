"""The paper's two heads: the box from the search tokens, and the score from the class token."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from concattrk_ros.networks.base import cell_grid
from concattrk_ros.networks.layers import ConvBlock

TOWER_DEPTH = 4
MIN_SIZE_PX = 1.0
UNTRAINED_LOGIT = -4.0


class CornerHead(nn.Module):
    """STARK's head: a heat map for each of two corners, and the position that each map expects."""

    cells: Tensor

    def __init__(self, width: int, tower_width: int, grid: int, stride: int) -> None:
        super().__init__()
        self.top_left, self.bottom_right = (_tower(width, tower_width) for _ in range(2))
        self.register_buffer("cells", cell_grid(grid, stride), persistent=False)

    def forward(self, features: Tensor) -> Tensor:
        """(B, 4): left, top, right and bottom in crop pixels from the crop's centre. They may cross."""
        maps = (tower(features).flatten(2).float().softmax(2) for tower in (self.top_left, self.bottom_right))
        return torch.cat([(heat * self.cells.float()).sum(2) for heat in maps], 1)


class ScoreHead(nn.Module):
    """Section 3.3: the logit that the box is right. It says no unless it was trained on the encoder as it now is."""

    trained: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mlp = nn.Sequential(
            nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1)
        )
        self.register_buffer("trained", torch.zeros(1))

    def forward(self, class_token: Tensor) -> Tensor:
        trained = self.trained.float()
        return trained * self.mlp(class_token).float() + (1 - trained) * UNTRAINED_LOGIT


def corners_to_box(corners: Tensor) -> Tensor:
    """(B, 4) corners as the centre's x and y, the width and the height."""
    first, second = corners[:, :2], corners[:, 2:]
    return torch.cat([(first + second) / 2, second - first], 1)


def with_positive_size(box: Tensor) -> Tensor:
    return torch.cat([box[:, :2], box[:, 2:].clamp(min=MIN_SIZE_PX)], 1)


def _tower(width: int, tower_width: int) -> nn.Sequential:
    widths = [width] + [tower_width >> step for step in range(TOWER_DEPTH)]
    blocks = (ConvBlock(inputs, outputs, 3) for inputs, outputs in zip(widths, widths[1:]))
    return nn.Sequential(*blocks, nn.Conv2d(widths[-1], 1, 1))
