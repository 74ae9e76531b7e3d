"""The per-pixel work of making samples, for a whole batch on the device. Pictures are (B, C, side, side)."""

from __future__ import annotations

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

MID_GREY = 115.0
MAX_NOISE = 7.0


class Lighting(NamedTuple):
    """One value per picture, shaped (B, 1, 1, 1) unless noted."""

    swap: Tensor
    """Whether red and blue change places."""
    saturation: Tensor
    contrast: Tensor
    gain: Tensor
    """(B, 3, k, k): a coarse map that is stretched over the picture."""
    coarseness: Tensor
    """The resolution is halved above 1, and again above 2 and above 3."""
    motion: Tensor
    """(B, 2): the blur's x and y, in pixels."""
    noise: Tensor


def pixel_grid(side: int, device: torch.device) -> Tensor:
    """(1, 2, side, side): x and y of each pixel's centre from the picture's centre."""
    axis = torch.arange(side, device=device) + (1 - side) / 2
    return torch.stack([axis.expand(side, side), axis[:, None].expand(side, side)])[None]


def fetch(pixels: Tensor, place: Tensor, matrix: Tensor, origin: Tensor, bend: Tensor, side: int) -> Tensor:
    """Bilinear samples from a `Pool`: red, green, blue, the object's cover, and 1 inside the picture.

    Crop pixel p comes from `origin + matrix @ (p + bend)`, measured from the picture's top-left edge, as boxes are.
    """
    grid = pixel_grid(side, pixels.device) + functional.interpolate(bend, side, mode="bilinear")
    points = origin[..., None, None] + sum(matrix[:, :, k, None, None] * grid[:, k : k + 1] for k in (0, 1))
    start, width, _, number = place[..., None, None].split(1, 1)
    extent = place[:, 1:3, None, None]
    inside = ((points >= 0) & (points <= extent)).all(1, keepdim=True)
    points = torch.minimum((points - 0.5).clamp(min=0), extent - 1)
    before = points.long()
    (left, top), (right, bottom) = before.split(1, 1), torch.minimum(before + 1, extent - 1).split(1, 1)
    across, down = (points - before).split(1, 1)
    shifts = 8 * torch.arange(4, dtype=torch.int32, device=pixels.device).view(1, 4, 1, 1)

    def at(column: Tensor, row: Tensor) -> Tensor:
        channels = (pixels[start + row * width + column] >> shifts) & 255
        return torch.where(shifts == 24, (channels == number) & inside, channels).float()

    upper, lower = at(left, top).lerp(at(right, top), across), at(left, bottom).lerp(at(right, bottom), across)
    return torch.cat([upper.lerp(lower, down), inside.float()], 1)


def rounded_box(box: Tensor, side: int, sharpness: float) -> Tensor:
    """(B, 1, side, side): 1 inside a box with round corners, falling softly to 0."""
    relative = (pixel_grid(side, box.device) - box[:, :2, None, None]) / (box[:, 2:, None, None] / 2)
    radius = relative.square().square().sum(1, keepdim=True).sqrt().sqrt()
    return (0.5 + sharpness * (1 - radius)).clamp(0, 1)


def relight(rgb: Tensor, lighting: Lighting, longest_blur: float) -> Tensor:
    side = rgb.shape[-1]
    rgb = torch.where(lighting.swap, rgb.flip(1), rgb)
    rgb = rgb.mean(1, keepdim=True).lerp(rgb, lighting.saturation)
    rgb = (MID_GREY + (rgb - MID_GREY) * lighting.contrast) * functional.interpolate(
        lighting.gain, side, mode="bilinear"
    )
    for level in (1, 2, 3):
        small = functional.avg_pool2d(rgb, 2**level, ceil_mode=True)
        blurred = functional.interpolate(small, scale_factor=2**level, mode="bilinear")[..., :side, :side]
        rgb = torch.where(lighting.coarseness > level, blurred, rgb)
    if longest_blur:
        rgb = _smeared(rgb, lighting.motion, max(2, math.ceil(math.log2(longest_blur / 4))))
    return (rgb + torch.randn_like(rgb) * lighting.noise).clamp(0, 255)


def _smeared(rgb: Tensor, motion: Tensor, halvings: int) -> Tensor:
    """Each pass averages the picture with a shifted copy. The shifts sum to 0, so nothing moves on the whole."""
    side = rgb.shape[-1]
    grid = pixel_grid(side, rgb.device).permute(0, 2, 3, 1)
    for share in (0.5, *(-(0.5**k) for k in range(2, halvings + 1)), -(0.5**halvings)):
        shifted = (grid + share * motion[:, None, None]) * (2 / side)
        rgb = (rgb + functional.grid_sample(rgb, shifted, padding_mode="border", align_corners=False)) / 2
    return rgb
