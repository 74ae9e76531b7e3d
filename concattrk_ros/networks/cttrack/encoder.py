"""Section 3.1: one plain ViT over two templates and the search region."""

from __future__ import annotations

from collections.abc import Iterator

import torch
from torch import Tensor, nn

from concattrk_ros.networks.base import TargetMask
from concattrk_ros.networks.cttrack.blocks import Block, Norm, Projections
from concattrk_ros.networks.cttrack.config import PAPER_STREAMS, PATCH, CTTrackConfig
from concattrk_ros.networks.cttrack.positions import RelativeBias, sine_positions
from concattrk_ros.networks.layers import Standardise

PIXEL_MIDDLE = 127.5
EVERY_TOKEN = slice(None)


class Encoder(nn.Module):
    """Two ways to the same tokens: `joint` is the paper's, and `remember` then `search` is the fast one.

    A cache is (B, depth * 2 * heads, tokens, head width): each layer's keys, then its values.
    A class token follows the search tokens. It reads like one of them and none reads it, so it moves no box.
    """

    template_positions: Tensor
    search_positions: Tensor
    stream_mask: Tensor

    def __init__(self, config: CTTrackConfig, *, class_token: bool) -> None:
        super().__init__()
        self.config, width = config, config.width
        self.template_tokens, self.search_tokens = config.template_cells**2, config.search_cells**2
        self.standardise: nn.Module = Standardise([PIXEL_MIDDLE] * 3, [PIXEL_MIDDLE] * 3)
        self.patches = nn.Conv2d(3, width, PATCH, PATCH)
        for name, cells in (("template_positions", config.template_cells), ("search_positions", config.search_cells)):
            if config.positions == "learned":
                self.register_parameter(name, nn.Parameter(sine_positions(cells, width)))
            else:
                self.register_buffer(name, sine_positions(cells, width), persistent=False)
        self.target_mask = TargetMask(config.template_cells, PATCH)
        self.target_mark = nn.Parameter(torch.zeros(width)) if config.mark_target else None
        self.class_token = nn.Parameter(0.02 * torch.randn(1, 1, width)) if class_token else None
        self.relative_bias = (
            RelativeBias(config.depth, config.heads, config.template_cells, config.search_cells, int(class_token))
            if config.relative_bias
            else None
        )
        self.blocks = nn.ModuleList(Block(width, config.heads) for _ in range(config.depth))
        self.norm = Norm(width)
        self.register_buffer("stream_mask", self._stream_mask(int(class_token)), persistent=False)

    @property
    def caches(self) -> bool:
        return self.config.streams == PAPER_STREAMS

    def embed_template(self, crop: Tensor, size: Tensor) -> Tensor:
        tokens = self._embed(crop) + self.template_positions
        if self.target_mark is None:
            return tokens
        return tokens + self.target_mask(size).reshape(-1, self.template_tokens, 1).to(tokens.dtype) * self.target_mark

    def embed_search(self, crop: Tensor) -> Tensor:
        tokens = self._embed(crop) + self.search_positions
        if self.class_token is None:
            return tokens
        return torch.cat([tokens, self.class_token.expand(tokens.shape[0], 1, self.config.width)], 1)

    def joint(self, templates: Tensor, search: Tensor) -> tuple[Tensor, Tensor]:
        """Eq. 3 under the mask of the configured streams: both templates' tokens, and the search tokens, encoded."""
        tokens = torch.cat([templates, search], 1)
        for layer, block in self.layers():
            tokens = block.update(tokens, block.project(tokens), self.joint_bias(layer))
        tokens = self.norm(tokens)
        return tokens[:, : 2 * self.template_tokens], tokens[:, 2 * self.template_tokens :]

    def joint_bias(self, layer: int) -> Tensor:
        bias = self._relative_bias(layer, EVERY_TOKEN, EVERY_TOKEN)
        return self.stream_mask if bias is None else self.stream_mask + bias

    def remember(self, tokens: Tensor, *, finish: bool = False) -> tuple[Tensor, Tensor]:
        """Stream 1: one template's cache, and its tokens. Only `finish` takes those through the last block."""
        own = slice(self.template_tokens)
        cache = []
        for layer, block in self.layers():
            projections = block.project(tokens)
            cache += [projections.key, projections.value]
            if finish or layer < self.config.depth - 1:
                tokens = block.update(tokens, projections, self._relative_bias(layer, own, own))
        return torch.cat(cache, 1), self.norm(tokens) if finish else tokens

    def search(self, cache: Tensor, tokens: Tensor) -> Tensor:
        """Streams 3 and 4, the second half of Eq. 5, given both templates' caches side by side."""
        readers, read = slice(2 * self.template_tokens, None), slice(2 * self.template_tokens + self.search_tokens)
        cached = cache.split(self.config.heads, 1)
        for layer, block in self.layers():
            query, *own = block.project(tokens)
            if self.class_token is not None:
                own = [part[:, :, : self.search_tokens] for part in own]
            key, value = (torch.cat(pair, 2) for pair in zip(cached[2 * layer :], own))
            tokens = block.update(tokens, Projections(query, key, value), self._relative_bias(layer, readers, read))
        return self.norm(tokens)

    def layers(self) -> Iterator[tuple[int, Block]]:
        return enumerate(block for block in self.blocks if isinstance(block, Block))

    def _embed(self, crop: Tensor) -> Tensor:
        return self.patches(self.standardise(crop)).flatten(2).transpose(1, 2)

    def _relative_bias(self, layer: int, readers: slice, read: slice) -> Tensor | None:
        return None if self.relative_bias is None else self.relative_bias(layer, readers, read)

    def _stream_mask(self, class_tokens: int) -> Tensor:
        """0 where the row's token may read the column's, and minus infinity elsewhere."""
        one, two, three, four = (stream in self.config.streams for stream in (1, 2, 3, 4))
        search_reads = [three, three, four, False]
        reads = torch.tensor([[one, False, two, False], [False, one, two, False], search_reads, search_reads])
        counts = (self.template_tokens, self.template_tokens, self.search_tokens, class_tokens)
        groups = torch.cat([torch.full((count,), group) for group, count in enumerate(counts)])
        return torch.where(reads[groups][:, groups], 0.0, -torch.inf)
