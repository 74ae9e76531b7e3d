"""What every model family implements."""

from __future__ import annotations

import abc
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from concattrk_ros.runtime.bundle import Geometry


class TrackerNetwork(nn.Module, abc.ABC):
    """Crops are (B, 3, side, side), RGB, 0 to 255, floating point.

    A subclass is built from one frozen dataclass, `config_type`, which checkpoints store.
    """

    family: ClassVar[str]
    config_type: ClassVar[type]
    config: Any
    geometry: Geometry

    @abc.abstractmethod
    def encode(self, crop: Tensor, size: Tensor) -> Tensor:
        """The template of the target at the crop's centre; `size` (B, 2) is its width and height in crop pixels."""

    @abc.abstractmethod
    def describe(self, template: Tensor) -> Tensor:
        """A short vector, (B, D), whose direction tells how the target looks."""

    @abc.abstractmethod
    def fuse(self, base: Tensor, fresh: Tensor) -> Tensor:
        """The template `base` after it has taken in `fresh`."""

    @abc.abstractmethod
    def locate(self, template: Tensor, crop: Tensor) -> tuple[Tensor, Tensor]:
        """Score logits (B, N) and boxes (B, 4, N), in FP32.

        A box is its centre's x and y from the crop's centre, its width and its height, in crop pixels.
        """

    def fold(self) -> None:
        """Merge, in place, the layers that are separate only for training."""


def cell_centres(cells: int, stride: int) -> Tensor:
    """Along one axis of a feature map, in crop pixels from the crop's centre."""
    return (torch.arange(cells) - (cells - 1) / 2) * stride


def cell_grid(cells: int, stride: int) -> Tensor:
    """The x and y of every cell's centre, row by row: (2, cells²)."""
    axis = cell_centres(cells, stride)
    return torch.stack([axis.repeat(cells), axis.repeat_interleave(cells)])


class TargetMask(nn.Module):
    """The share of each template cell that a centred box covers: size (B, 2) to (B, 1, cells, cells)."""

    centres: Tensor

    def __init__(self, cells: int, stride: int) -> None:
        super().__init__()
        self.stride = stride
        self.register_buffer("centres", cell_centres(cells, stride) / stride, persistent=False)

    def forward(self, size: Tensor) -> Tensor:
        half, centres = size[:, :, None] / (2 * self.stride), self.centres.float()
        cover = torch.relu(torch.minimum(centres + 0.5, half) - torch.maximum(centres - 0.5, -half))
        return cover[:, 1:2, :, None] * cover[:, 0:1, None, :]
