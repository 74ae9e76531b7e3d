"""CTTrack's Section 3.3: a first stage that learns the box, and a second that learns the score."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from concattrk_ros.errors import InputError
from concattrk_ros.networks.cttrack.config import MAX_DEPTH, MAX_WIDTH
from concattrk_ros.networks.cttrack.heads import corners_to_box, with_positive_size
from concattrk_ros.networks.cttrack.network import CTTrack
from concattrk_ros.networks.cttrack.pretrained import load_pretrained
from concattrk_ros.options import Options, option
from concattrk_ros.training import losses
from concattrk_ros.training.cttrack_decoder import STREAMS, MaskedModelling
from concattrk_ros.training.objective import Batch, Objective

SHARE = (0.0, 1.0)
RIGHT_IOU = 0.5
"""The score head learns to say yes when the target is present and the box overlaps it by more than this."""
SCORE_PARTS = ("network.score_head.", "network.encoder.class_token")


@dataclass(frozen=True)
class CTTrackOptions(Options):
    """The defaults are the paper's."""

    stage: str = option(
        "box", "What learns: all but the score head, or the score head alone.", choices=("box", "score")
    )
    s2s: bool = option(True, "Search tokens reconstruct the search crop (Table 3).")
    t2t: bool = option(True, "Template tokens reconstruct the template.")
    s2t: bool = option(True, "Search tokens reconstruct the template.")
    mask_ratio: float = option(0.75, "Share of the tokens that a decoder does not see (Table 4).", (0.01, 0.99))
    decoder_weight: float = option(0.3, "The reconstruction's weight in the loss; 0 for no decoders.", (0.0, 100.0))
    decoder_width: int = option(512, "Channels of each decoder, a multiple of 4 and of its heads.", (4, MAX_WIDTH))
    decoder_depth: int = option(8, "Blocks of each decoder.", (1, MAX_DEPTH))
    decoder_heads: int = option(16, "Attention heads of each decoder.", (1, MAX_WIDTH))
    layer_decay: float = option(0.75, "Each encoder layer's learning rate, as a share of the next one's.", SHARE)
    encoder_rate: float = option(1.0, "A further factor on the whole encoder's learning rate.", SHARE)
    first_twice: float = option(0.0, "Share of samples whose online template is the first, as a track starts.", SHARE)
    wrong_online: float = option(0.0, "Share of samples whose online template shows another object.", SHARE)
    hard_negatives: float = option(0.0, "Dense head: weight of the loss on the highest wrong score.", (0.0, 100.0))
    backbone_pixels: str = option(
        "imagenet", "How the backbone's pixels were scaled: as MAE's, or -1 to 1.", choices=("imagenet", "symmetric")
    )

    @property
    def streams(self) -> tuple[str, ...]:
        wanted = self.stage == "box" and self.decoder_weight > 0
        return tuple(stream for stream in STREAMS if wanted and getattr(self, stream))


class CTTrackObjective(Objective):
    options_type = CTTrackOptions
    network: CTTrack
    options: CTTrackOptions

    def __init__(self, network: CTTrack, options: CTTrackOptions) -> None:
        super().__init__(network, options)
        if options.stage == "score" and network.score_head is None:
            raise InputError("stage score needs the corner head: the dense head learns its scores with its boxes")
        if options.decoder_width % 4 or options.decoder_width % options.decoder_heads:
            raise InputError(
                f"decoder_width ({options.decoder_width}) must be a multiple of 4 and of decoder_heads "
                f"({options.decoder_heads})"
            )
        size = {"width": options.decoder_width, "depth": options.decoder_depth, "heads": options.decoder_heads}
        self.masked = MaskedModelling(network, options.streams, options.mask_ratio, **size) if options.streams else None
        for name, parameter in self.named_parameters():
            parameter.requires_grad_(name.startswith(SCORE_PARTS) == (options.stage == "score"))
        self.train()

    def train(self, mode: bool = True) -> CTTrackObjective:
        super().train(mode)
        self.network.head.train(mode and self.options.stage == "box")
        return self

    def forward(self, batch: Batch) -> tuple[Tensor, dict[str, Tensor]]:
        if self.network.score_head is not None:
            self.network.score_head.trained.fill_(self.options.stage == "score")
        template_tokens, search_tokens = self._encode(batch)
        features = self.network.feature_map(search_tokens)
        if self.options.stage == "score":
            return self._score_loss(batch, features, search_tokens[:, -1])
        loss, figures = (self._dense_loss if self.network.score_head is None else self._corner_loss)(batch, features)
        if self.masked is not None:
            terms = self.masked(batch, template_tokens, features)
            loss, figures = loss + self.options.decoder_weight * sum(terms.values()), {**figures, **terms}  # Eq. 7
        return loss, figures

    def load_backbone(self, weights: Mapping[str, Tensor]) -> None:
        """Another CTTrack's checkpoint serves too: its encoder is taken, to go under a new head."""
        load_pretrained(self.network.encoder, weights, imagenet_pixels=self.options.backbone_pixels == "imagenet")

    def rate_scale(self, name: str) -> float:
        """Layer-wise decay: the embeddings lie under the first block, and the last norm is level with the heads."""
        if self.options.stage == "score" or not name.startswith("network.encoder."):
            return 1.0
        depth, block = self.network.config.depth, re.search(r"\.(?:blocks|tables)\.(\d+)", name)
        below_top = depth - int(block[1]) if block else 0 if ".encoder.norm." in name else depth + 1
        return self.options.encoder_rate * self.options.layer_decay**below_top

    def decays(self, name: str, parameter: Tensor) -> bool:
        return parameter.ndim > 1 and name.endswith(".weight")

    def _encode(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The first template's tokens, and the search tokens."""
        encoder = self.network.encoder
        first, online = encoder.embed_template(batch.templates, batch.sizes).chunk(2)
        draw = torch.rand(len(first), 1, 1, device=first.device)
        online = torch.where(draw >= 1 - self.options.wrong_online, online.roll(1, 0), online)
        online = torch.where(draw < self.options.first_twice, first, online)
        search = encoder.embed_search(batch.search)
        if not encoder.caches:
            templates, search = encoder.joint(torch.cat([first, online], 1), search)
            return templates[:, : encoder.template_tokens], search
        cache, templates = encoder.remember(torch.cat([first, online]), finish="t2t" in self.options.streams)
        return templates[: len(first)], encoder.search(torch.cat(cache.chunk(2), 2), search)

    def _corner_loss(self, batch: Batch, features: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
        raw, side = corners_to_box(self.network.head(features)), self.network.config.search_size
        # Crossed corners have no GIoU: they count as the thinnest box, and pay for how far they cross.
        box = with_positive_size(raw)
        loss = losses.weighted_mean(losses.box_loss(box, batch.box, side) + (box - raw).sum(1) / side, batch.present)
        return loss, {"box_loss": loss, "iou": _mean_iou(box, batch)}

    def _dense_loss(self, batch: Batch, features: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
        logits, boxes = self.network.head(features)
        labels = losses.label_cells(self.network.head.cells, batch.box, batch.present)
        score, box = losses.quality_losses(logits, boxes, batch.box, labels, self.network.config.search_size)
        score = losses.QUALITY_WEIGHT * score + self.options.hard_negatives * losses.hardest_negative_loss(
            logits, labels
        )
        return score + box, {
            "score_loss": score,
            "box_loss": box,
            **_figures(*losses.best_candidate(logits, boxes), batch),
        }

    def _score_loss(self, batch: Batch, features: Tensor, class_token: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
        assert self.network.score_head is not None
        box = with_positive_size(corners_to_box(self.network.head(features.detach())))
        right = batch.present & (losses.overlaps(box, batch.box)[0] > RIGHT_IOU)
        logits = self.network.score_head(class_token)[:, 0]
        loss = functional.binary_cross_entropy_with_logits(logits, right.float())
        accuracy = ((logits > 0) == right).float().mean()
        return loss, {"accuracy": accuracy, **_figures(logits.sigmoid(), box, batch)}


def _figures(score: Tensor, box: Tensor, batch: Batch) -> dict[str, Tensor]:
    return {"iou": _mean_iou(box, batch), "absent_score": losses.weighted_mean(score, ~batch.present)}


def _mean_iou(box: Tensor, batch: Batch) -> Tensor:
    return losses.weighted_mean(losses.overlaps(box, batch.box)[0], batch.present)


OBJECTIVE = CTTrackObjective
