"""How ConcatTrk is trained."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Callable

import torch
from torch import Tensor, nn

from concattrk_ros.errors import InputError
from concattrk_ros.networks.base import TrackerNetwork
from concattrk_ros.networks.concattrk import ConcatTrk
from concattrk_ros.options import Options, option
from concattrk_ros.training import losses
from concattrk_ros.training.distillation import Teacher
from concattrk_ros.training.imitation import Original, answers
from concattrk_ros.training.objective import Batch, Objective
from concattrk_ros.training.pruning import inherit
from concattrk_ros.training.weights import open_checkpoint

CONSTRAINT_RATE = 0.13
"""The branch starts as a sensible blend, which a full rate would wreck."""
RECALL_RATE = 2.5
"""The module is often new, in a network that is already trained."""
FIRST_ONLY, FUSED_ONCE, POISONED = 0.4, 0.4, 0.04
"""Shares of the samples whose template is never refreshed, is refreshed once, and takes in a wrong view."""


@dataclass(frozen=True)
class ConcatTrkOptions(Options):
    loss: str = option(
        "quality",
        "siamban is the paper's Eq. 5; quality trains the score towards the box's IoU.",
        choices=("quality", "siamban"),
    )
    constraint: bool = option(True, "Whether the template-constraint branch is trained.")
    features: bool = option(True, "Whether the backbone, fusion and embedding are. If not, descriptors stay the same.")
    backbone_rate: float = option(0.27, "The backbone's learning rate, as a share of the rest's.", (0.0, 1.0))
    hard_negatives: float = option(0.0, "Weight of the loss on each crop's highest wrong score.", (0.0, 100.0))
    teacher: str = option("", "A shipped model, a bundle or a checkpoint to distil from.")
    distillation: float = option(1.0, "Weight of the teacher's loss.", (0.0, 100.0))
    labels: float = option(1.0, "Weight of the labels' losses.", (0.0, 100.0))
    imitate: str = option(
        "nothing",
        "Learn the teacher's features: with the dense front alone, or with the whole network.",
        choices=("nothing", "front", "features"),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.imitate != "nothing" and not self.teacher:
            raise InputError("imitate needs a teacher")


class ConcatTrkObjective(Objective):
    options_type = ConcatTrkOptions
    network: ConcatTrk
    options: ConcatTrkOptions

    def __init__(self, network: ConcatTrk, options: ConcatTrkOptions) -> None:
        super().__init__(network, options)
        network.constraint.requires_grad_(options.constraint)
        self._frozen = [] if options.features else [network.backbone, network.fusion, network.embedding]
        for part in self._frozen:
            part.requires_grad_(False)
        self._teacher: Teacher | Original | None = None
        if options.imitate != "nothing":
            self._teacher = Original(open_checkpoint(options.teacher)[0], network, front=options.imitate == "front")
        elif options.teacher:
            self._teacher = Teacher(open_checkpoint(options.teacher)[0], network.geometry)

    def train(self, mode: bool = True) -> ConcatTrkObjective:
        super().train(mode)
        # In imitation, the inherited statistics are better than a small batch's.
        for part in [self] if self.options.imitate == "features" else self._frozen:
            for layer in part.modules():
                if isinstance(layer, nn.BatchNorm2d):
                    layer.eval()
        return self

    def forward(self, batch: Batch) -> tuple[Tensor, dict[str, Tensor]]:
        terms = {}
        if not isinstance(self._teacher, Original):
            logits, boxes = self.network.locate(self._template(batch), batch.search)
        elif self.options.imitate == "front":
            return self._teacher.front_loss(self.network, batch), {}
        else:
            ours = answers(self.network, batch)
            logits, boxes, terms = ours.logits, ours.boxes, self._teacher.losses(ours, batch)
        labels = losses.label_cells(self.network.head.cells, batch.box, batch.present)
        if self.options.loss == "siamban":
            score_loss, box_loss = losses.siamban_losses(logits, boxes, batch.box, labels)
        else:
            score_loss, box_loss = losses.quality_losses(logits, boxes, batch.box, labels, batch.search.shape[-1])
            score_loss = losses.QUALITY_WEIGHT * score_loss
        terms.update(score_loss=self.options.labels * score_loss, box_loss=self.options.labels * box_loss)
        if self.options.hard_negatives:
            terms["negative_loss"] = self.options.hard_negatives * losses.hardest_negative_loss(logits, labels)
        if isinstance(self._teacher, Teacher):
            terms["teacher_loss"] = self.options.distillation * self._teacher.loss(batch, logits, boxes, labels)
        score, box = losses.best_candidate(logits.detach(), boxes.detach())
        figures = {
            "iou": losses.weighted_mean(losses.overlaps(box, batch.box)[0], batch.present),
            "absent_score": losses.weighted_mean(score, ~batch.present),
        }
        return torch.stack(list(terms.values())).sum(), {**terms, **figures}

    def go_on_from(self, earlier: TrackerNetwork) -> None:
        assert isinstance(earlier, ConcatTrk)
        inherit(self.network, earlier)

    def load_backbone(self, weights: Mapping[str, Tensor]) -> None:
        self.network.backbone.load_timm(weights)

    def rate_scale(self, name: str) -> float:
        if name.startswith("network.constraint."):
            return CONSTRAINT_RATE
        if name.startswith("network.recall."):
            return RECALL_RATE
        return self.options.backbone_rate if name.startswith("network.backbone.") else 1.0

    def _template(self, batch: Batch) -> Tensor:
        """One of the templates that the tracker would have: the first, or the first after one refresh or two."""
        if not self.options.constraint:
            return self.network.encode(batch.templates.chunk(2)[0], batch.sizes.chunk(2)[0])
        first, recent = self.network.encode(batch.templates, batch.sizes).chunk(2)
        lot = torch.rand(len(first), 1, 1, 1, device=first.device)
        once = self.network.fuse(first, torch.where(lot > 1 - POISONED, recent.roll(1, 0), recent))
        refreshed = torch.where(lot < FIRST_ONLY + FUSED_ONCE, once, self.network.fuse(once, recent))
        return torch.where(lot < FIRST_ONLY, first, refreshed)

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Any:
        """The teacher moves between devices with its student."""
        if self._teacher:
            self._teacher.network._apply(fn)
        return super()._apply(fn, recurse)


OBJECTIVE = ConcatTrkObjective
