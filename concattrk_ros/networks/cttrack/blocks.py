"""The ViT's block, in two halves so that keys and values can be kept."""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

NORM_EPSILON = 1e-6
NORM_DIVISOR = 8
"""Normalising undoes it. It keeps the squares within FP16, in which TensorRT 8.5 may compute whatever it is asked."""
MLP_RATIO = 4


class Projections(NamedTuple):
    """Each (B, heads, tokens, head width)."""

    query: Tensor
    key: Tensor
    value: Tensor


class Norm(nn.LayerNorm):
    """Layer normalisation in FP32: the squares of a ViT's largest activations overflow FP16."""

    def __init__(self, width: int) -> None:
        super().__init__(width, NORM_EPSILON)

    def forward(self, x: Tensor) -> Tensor:
        if self.weight is not None and self.weight.dtype == torch.float32:
            return super().forward(x)
        shrunk, epsilon = x.float() / NORM_DIVISOR, self.eps / NORM_DIVISOR**2
        normed = functional.layer_norm(shrunk, self.normalized_shape, eps=epsilon).to(x.dtype)
        return normed if self.weight is None else normed * self.weight + self.bias

    def fold_into(self, *layers: nn.Linear) -> None:
        for layer in layers:
            layer.bias.add_(layer.weight @ self.bias)
            layer.weight.mul_(self.weight)
        for name in ("weight", "bias"):
            self.register_parameter(name, None)


class Block(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.width, self.heads, self.scale = width, heads, (width // heads) ** -0.5
        self.attention_norm = Norm(width)
        self.query, self.key, self.value, self.mix = (nn.Linear(width, width) for _ in range(4))
        self.mlp_norm = Norm(width)
        self.expand, self.contract = nn.Linear(width, MLP_RATIO * width), nn.Linear(MLP_RATIO * width, width)

    def project(self, tokens: Tensor) -> Projections:
        normed = self.attention_norm(tokens)
        shape = (-1, int(tokens.shape[1]), self.heads, self.width // self.heads)
        return Projections(
            *(part(normed).reshape(shape).transpose(1, 2) for part in (self.query, self.key, self.value))
        )

    def attention_map(self, projections: Projections, bias: Tensor | None = None) -> Tensor:
        """Eq. 2's AMap: (B, heads, readers, read)."""
        query = projections.query if self.scale == 1 else projections.query * self.scale
        logits = query @ projections.key.transpose(2, 3)
        return (logits if bias is None else logits + bias).softmax(3)

    def update(self, tokens: Tensor, projections: Projections, bias: Tensor | None = None) -> Tensor:
        """Eq. 2, then the MLP. `bias` is added to the attention logits."""
        if torch.jit.is_tracing():  # The fused operator exports with two more multiplications.
            attended = self.attention_map(projections, bias) @ projections.value
        else:
            attended = functional.scaled_dot_product_attention(*projections, bias, scale=self.scale)
        tokens = tokens + self.mix(attended.transpose(1, 2).reshape(-1, int(tokens.shape[1]), self.width))
        return tokens + self.contract(functional.gelu(self.expand(self.mlp_norm(tokens))))

    def forward(self, tokens: Tensor) -> Tensor:
        return self.update(tokens, self.project(tokens))

    @torch.no_grad()
    def fold(self) -> None:
        """Move every scale and shift into the linear layer beside it."""
        self.attention_norm.fold_into(self.query, self.key, self.value)
        self.mlp_norm.fold_into(self.expand)
        for parameter in self.query.parameters():
            parameter.mul_(self.scale)
        self.scale = 1.0
