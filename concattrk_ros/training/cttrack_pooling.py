"""Precise RoI pooling, from "Acquisition of Localization Confidence for Accurate Object Detection"."""

from __future__ import annotations

import torch
from torch import Tensor


def precise_roi_pool(maps: Tensor, regions: Tensor, bins: int) -> Tensor:
    """The exact mean of each bilinearly interpolated map over each bin: (B, C, H, W) to (B, C, bins, bins).

    `regions` (B, 4) are left, top, right and bottom, in cells from the map's top-left corner. Beyond its edge a map
    is zero. The interpolation is separable, so the integral is two matrix products, differentiable in the regions too.
    """
    across = _bin_weights(regions[:, 0], regions[:, 2], bins, maps.shape[3])
    down = _bin_weights(regions[:, 1], regions[:, 3], bins, maps.shape[2])
    return down[:, None].to(maps.dtype) @ maps @ across[:, None].transpose(2, 3).to(maps.dtype)


def _bin_weights(start: Tensor, end: Tensor, bins: int, cells: int) -> Tensor:
    """(B, bins, cells): the mean over each bin of each cell's triangular kernel."""
    step = ((end - start) / bins).clamp(min=1e-3)[:, None, None]
    edges = start[:, None, None] + step * torch.arange(bins + 1, device=start.device)[:, None]
    reach = (edges - torch.arange(cells, device=start.device) - 0.5).clamp(-1, 1)
    area = reach - reach * reach.abs() / 2
    return (area[:, 1:] - area[:, :-1]) / step
