"""Losses that the families share. Boxes are centre x, centre y, width and height along dimension 1."""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

POSITIVE_RADIUS = 0.5
"""SiamBAN's labels: positive inside the ellipse of half the box's size, negative outside the one that fills it."""
REGRESSED_RADIUS = 0.75
SAMPLED_POSITIVES, SAMPLED_NEGATIVES = 16, 48
QUALITY_WEIGHT = 4.0
"""Of the focal loss against `box_loss`."""


class CellLabels(NamedTuple):
    """Each is (B, N) bool. A cell that is neither positive nor negative is ignored."""

    positive: Tensor
    negative: Tensor
    regressed: Tensor
    """The positive cells and a ring around them, which may win at test time and so should know the box."""


def corners(box: Tensor) -> Tensor:
    return torch.cat([box[:, :2] - box[:, 2:] / 2, box[:, :2] + box[:, 2:] / 2], 1)


def overlaps(box: Tensor, other: Tensor) -> tuple[Tensor, Tensor]:
    """The IoU and the generalised IoU. Trailing dimensions broadcast, so (B, 4, N) goes with (B, 4, 1)."""
    one, two = corners(box), corners(other)
    inner = (torch.minimum(one[:, 2:], two[:, 2:]) - torch.maximum(one[:, :2], two[:, :2])).clamp(min=0)
    outer = torch.maximum(one[:, 2:], two[:, 2:]) - torch.minimum(one[:, :2], two[:, :2])
    common, hull = inner[:, 0] * inner[:, 1], (outer[:, 0] * outer[:, 1]).clamp(min=1e-6)
    union = (box[:, 2] * box[:, 3] + other[:, 2] * other[:, 3] - common).clamp(min=1e-6)
    return common / union, common / union - 1 + union / hull


def box_loss(box: Tensor, truth: Tensor, side: int) -> Tensor:
    """2 (1 - GIoU) + 5 L1, with the corners in units of the crop's `side`."""
    return 2 * (1 - overlaps(box, truth)[1]) + 5 * (corners(box) - corners(truth)).abs().mean(1) / side


def weighted_mean(values: Tensor, weights: Tensor) -> Tensor:
    """0 when all the weights are."""
    return (values * weights).sum() / weights.sum().clamp(min=1e-6)


def label_cells(cells: Tensor, box: Tensor, present: Tensor) -> CellLabels:
    """The nearest cell is always positive, so that a target smaller than a cell is learned too."""
    radius = ((cells - box[:, :2, None]) / (box[:, 2:, None] / 2)).square().sum(1).sqrt()
    here = present[:, None]
    positive = here & ((radius < POSITIVE_RADIUS) | (radius == radius.amin(1, keepdim=True)))
    return CellLabels(positive, ~positive & (~here | (radius > 1)), positive | (here & (radius < REGRESSED_RADIUS)))


def siamban_losses(logits: Tensor, boxes: Tensor, truth: Tensor, labels: CellLabels) -> tuple[Tensor, Tensor]:
    """ConcatTrk's Eq. 5: cross-entropy over a sample of the cells, and -ln IoU over the positive ones among them."""
    positive, negative = _sample(labels.positive, SAMPLED_POSITIVES), _sample(labels.negative, SAMPLED_NEGATIVES)
    entropy = weighted_mean(functional.softplus(-logits), positive)
    entropy = (entropy + weighted_mean(functional.softplus(logits), negative)) / 2
    return entropy, weighted_mean(-(overlaps(boxes, truth[:, :, None])[0] + 1e-3).log(), positive)


def quality_losses(
    logits: Tensor, boxes: Tensor, truth: Tensor, labels: CellLabels, side: int
) -> tuple[Tensor, Tensor]:
    """A focal loss that trains the score towards its box's IoU, and `box_loss` with every sample weighing the same."""
    quality = overlaps(boxes.detach(), truth[:, :, None])[0] * labels.positive
    focal = focal_loss(logits, quality) * (labels.positive | labels.negative)
    shares = labels.regressed / labels.regressed.sum(1, keepdim=True).clamp(min=1)
    regression = weighted_mean(box_loss(boxes, truth[:, :, None], side), shares)
    return focal.sum() / labels.positive.sum().clamp(min=len(logits)), regression


def focal_loss(logits: Tensor, target: Tensor) -> Tensor:
    entropy = functional.binary_cross_entropy_with_logits(logits, target, reduction="none")
    return entropy * (logits.sigmoid() - target).square()


def hardest_negative_loss(logits: Tensor, labels: CellLabels) -> Tensor:
    """The tracker acts on the highest score alone, so each crop's highest wrong one is pushed down."""
    return functional.softplus(logits.masked_fill(~labels.negative, -30).amax(1)).mean()


def best_candidate(logits: Tensor, boxes: Tensor) -> tuple[Tensor, Tensor]:
    """The highest score (B,) and its box (B, 4)."""
    top, index = logits.max(1)
    return top.sigmoid(), boxes.gather(2, index[:, None, None].expand(-1, 4, 1))[:, :, 0]


def _sample(mask: Tensor, count: int) -> Tensor:
    """At most `count` of each row's true entries, at random."""
    lots = torch.rand(mask.shape, device=mask.device).masked_fill(~mask, 2)
    return mask & (lots <= lots.topk(min(count, mask.shape[1]), largest=False).values[:, -1:])
