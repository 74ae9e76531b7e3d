"""The encoder and its heads as a `TrackerNetwork`."""

from __future__ import annotations

import torch
from torch import Tensor

from concattrk_ros.networks.base import TrackerNetwork
from concattrk_ros.networks.cttrack.config import PATCH, CTTrackConfig
from concattrk_ros.networks.cttrack.encoder import Encoder
from concattrk_ros.networks.cttrack.heads import CornerHead, ScoreHead, corners_to_box, with_positive_size
from concattrk_ros.networks.head import DenseHead
from concattrk_ros.networks.layers import fold_batch_norms, folded_into
from concattrk_ros.runtime.bundle import Geometry

DENSE_DEPTH, DENSE_KERNEL = 3, 3


class CTTrack(TrackerNetwork):
    """A template is (B, planes, 2 * tokens, channels): the fixed template's slot, then the online one's.

    With the paper's streams the planes are the encoder's cache. With any others a template cannot be worked out
    ahead of the search region, and its one plane is its embedded patches.
    """

    family = "cttrack"
    config_type = CTTrackConfig
    contrast: Tensor

    def __init__(self, config: CTTrackConfig) -> None:
        super().__init__()
        self.config = config
        dense, cells = config.head == "dense", config.search_cells
        self.geometry = Geometry(config.template_size, config.search_size, cells if dense else 1, dense, config.context)
        self.encoder = Encoder(config, class_token=not dense)
        self.head = (
            DenseHead(config.width, DENSE_DEPTH, DENSE_KERNEL, cells, PATCH)
            if dense
            else CornerHead(config.width, config.corner_width, cells, PATCH)
        )
        self.score_head = None if dense else ScoreHead(config.width)
        self.register_buffer("contrast", _centre_minus_border(config.template_cells), persistent=False)

    def encode(self, crop: Tensor, size: Tensor) -> Tensor:
        tokens = self.encoder.embed_template(crop, size)
        slot = self.encoder.remember(tokens)[0] if self.encoder.caches else tokens[:, None]
        return torch.cat([slot, slot], 2)

    def describe(self, template: Tensor) -> Tensor:
        """How the keys of the middle third of the layers differ between the crop's centre and its border."""
        planes, heads, depth = template[:, :, : self.encoder.template_tokens], self.config.heads, self.config.depth
        if self.encoder.caches:
            layers = range(depth // 3, depth - depth // 3)
            planes = torch.cat([planes[:, 2 * layer * heads : (2 * layer + 1) * heads] for layer in layers], 1)
        return (planes.float() * self.contrast.float()).sum(2).flatten(1)

    def fuse(self, base: Tensor, fresh: Tensor) -> Tensor:
        """Section 3.3: the fixed template stays, and the online one is replaced."""
        tokens = self.encoder.template_tokens
        return torch.cat([base[:, :, :tokens], fresh[:, :, tokens:]], 2)

    def locate(self, template: Tensor, crop: Tensor) -> tuple[Tensor, Tensor]:
        tokens = self.search_tokens(template, crop)
        if self.score_head is None:
            return self.head(self.feature_map(tokens))
        box = with_positive_size(corners_to_box(self.head(self.feature_map(tokens))))
        return self.score_head(tokens[:, -1]), box[:, :, None]

    def search_tokens(self, template: Tensor, crop: Tensor) -> Tensor:
        """The encoded search region, (B, tokens, width), with any class token last."""
        tokens = self.encoder.embed_search(crop)
        if self.encoder.caches:
            return self.encoder.search(template, tokens)
        return self.encoder.joint(template[:, 0], tokens)[1]

    def feature_map(self, search_tokens: Tensor) -> Tensor:
        cells = self.config.search_cells
        return search_tokens[:, : cells**2].transpose(1, 2).reshape(-1, self.config.width, cells, cells)

    def fold(self) -> None:
        fold_batch_norms(self)
        self.encoder.standardise = folded_into(self.encoder.standardise, self.encoder.patches)
        for _, block in self.encoder.layers():
            block.fold()


def _centre_minus_border(cells: int) -> Tensor:
    """Weights, (cells², 1), that take the mean of the outermost cells from the mean of the middle four."""
    weights = torch.full((cells, cells), -1 / (4 * (cells - 1)))
    weights[1:-1, 1:-1] = 0
    middle = slice(cells // 2 - 1, cells // 2 + 1)
    weights[middle, middle] = 1 / 4
    return weights.reshape(-1, 1)
