"""Training a thinner backbone to give the features of the one that it was made from."""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from concattrk_ros.errors import InputError
from concattrk_ros.networks.base import TrackerNetwork
from concattrk_ros.networks.concattrk import ConcatTrk
from concattrk_ros.training import losses
from concattrk_ros.training.objective import Batch

TEMPLATE_WEIGHT, SCORE_WEIGHT, BOX_WEIGHT = 0.3, 40.0, 0.4


class Answers(NamedTuple):
    features: Tensor
    template: Tensor
    logits: Tensor
    boxes: Tensor


class Original:
    """Every cell of every map is a lesson, so this takes far fewer samples than learning to track does.

    Not a module, so that it is neither trained nor saved with its student.
    """

    def __init__(self, network: TrackerNetwork, student: ConcatTrk, *, front: bool) -> None:
        """With `front`, the rest of the student is frozen."""
        if not (
            isinstance(network, ConcatTrk)
            and (network.geometry, network.config.width, network.config.matching)
            == (student.geometry, student.config.width, student.config.matching)
        ):
            raise InputError("imitation needs a ConcatTrk teacher with the student's crops, stride, width and matching")
        if front and not student.config.front:
            raise InputError("the network has no front to imitate with: set network.front")
        self.network = network.eval()
        network.fold()
        network.requires_grad_(False).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        for layer in network.modules():
            if isinstance(layer, nn.ReLU6):
                layer.inplace = True
        if front:
            student.requires_grad_(False).backbone.stem.requires_grad_(True)
        else:  # Templates then keep their meaning, and the tracker its thresholds.
            nn.ModuleList([student.embedding, student.constraint]).requires_grad_(False)

    def front_loss(self, student: ConcatTrk, batch: Batch) -> Tensor:
        pair = student, self.network
        return _unexplained(*(each.backbone.early_features(each.standardise(batch.search)) for each in pair))

    def losses(self, ours: Answers, batch: Batch) -> dict[str, Tensor]:
        theirs = answers(self.network, batch)
        scores, entropy = theirs.logits.sigmoid(), functional.binary_cross_entropy_with_logits
        box_errors = losses.box_loss(ours.boxes, theirs.boxes, batch.search.shape[-1])
        return {
            "feature_loss": _unexplained(ours.features, theirs.features),
            "template_loss": TEMPLATE_WEIGHT * functional.mse_loss(ours.template, theirs.template),
            "teacher_loss": SCORE_WEIGHT * (entropy(ours.logits, scores) - entropy(theirs.logits, scores))
            + BOX_WEIGHT * losses.weighted_mean(box_errors, scores.square()),
        }


def answers(network: ConcatTrk, batch: Batch) -> Answers:
    """With the first template alone."""
    template = network.encode(batch.templates.chunk(2)[0], batch.sizes.chunk(2)[0])
    features = network.features(batch.search)
    return Answers(features, network.describe(template), *network.answer(template, features))


def _unexplained(ours: Tensor, theirs: Tensor) -> Tensor:
    """The squared error, as a share of the teacher's variance."""
    return functional.mse_loss(ours.float(), theirs.float()) / theirs.float().var((0, 2, 3)).mean()
