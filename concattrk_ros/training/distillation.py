"""Learning from a trained network of any family and crop geometry."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional

from concattrk_ros.networks.base import TrackerNetwork
from concattrk_ros.runtime.bundle import Geometry
from concattrk_ros.training import imaging, losses
from concattrk_ros.training.objective import Batch

TRUSTED_IOU = 0.5
"""The teacher is followed only on samples where its box overlaps the label this much, or it knows of the absence."""


class Teacher:
    """Not a module, so that it is neither trained nor saved with its student."""

    def __init__(self, network: TrackerNetwork, student: Geometry) -> None:
        self.network, self._student = network.eval().requires_grad_(False), student

    @torch.no_grad()
    def answer(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The teacher's scores (B, N) and boxes (B, 4, N), in the pixels of the student's search crop."""
        theirs = self.network.geometry
        zooms = theirs.template_size / theirs.context_side(batch.sizes[:, :1], batch.sizes[:, 1:])
        templates = self.network.encode(_rezoomed(batch.templates, zooms, theirs.template_size), batch.sizes * zooms)
        zoom = zooms[: len(batch.search)]
        search = _rezoomed(batch.search, zoom, theirs.search_size)
        logits, boxes = self.network.locate(self.network.fuse(*templates.chunk(2)), search)
        return logits, boxes / zoom[:, :, None]

    def loss(self, batch: Batch, logits: Tensor, boxes: Tensor, labels: losses.CellLabels) -> Tensor:
        """Pulls the student's boxes to the teacher's, and its scores to the teacher's, as far as their boxes agree."""
        their_logits, their_boxes = self.answer(batch)
        score, box = losses.best_candidate(their_logits, their_boxes)
        trusted = torch.where(batch.present, losses.overlaps(box, batch.box)[0] > TRUSTED_IOU, score < 0.5)[:, None]
        shares = (labels.regressed & trusted) / labels.regressed.sum(1, keepdim=True).clamp(min=1)
        regression = losses.weighted_mean(losses.box_loss(boxes, box[:, :, None], self._student.search_size), shares)
        agreement = losses.overlaps(boxes.detach(), box[:, :, None])[0]
        target = torch.minimum(score[:, None], agreement) * labels.positive
        focal = losses.focal_loss(logits, target) * (trusted & (labels.positive | labels.negative))
        return regression + losses.QUALITY_WEIGHT * focal.sum() / labels.positive.sum().clamp(min=len(logits))


def _rezoomed(crops: Tensor, zoom: Tensor, side: int) -> Tensor:
    grid = imaging.pixel_grid(side, crops.device).permute(0, 2, 3, 1) / zoom[:, :, None, None] * (2 / crops.shape[-1])
    return functional.grid_sample(crops, grid, padding_mode="border", align_corners=False)
