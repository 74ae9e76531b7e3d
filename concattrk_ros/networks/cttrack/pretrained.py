"""Starting the encoder from a published ViT, such as MAE's (Section 4.1)."""

from __future__ import annotations

import re
from collections.abc import Mapping

import torch
from torch import Tensor
from torch.nn import functional

from concattrk_ros.errors import InputError
from concattrk_ros.networks.concattrk import IMAGENET_MEAN, IMAGENET_STD
from concattrk_ros.networks.cttrack.encoder import PIXEL_MIDDLE, Encoder

RENAMED = (
    (r"^(vit\.)?encoder\.layer\.", "blocks."),
    (r"^encoder\.", ""),
    (r"^(patch_embed\.proj|(vit\.)?embeddings\.patch_embeddings\.projection)\.", "patches."),
    (r"^(cls_token|(vit\.)?embeddings\.cls_token)$", "class_token"),
    (r"^(pos_embed|(vit\.)?embeddings\.position_embeddings)$", "positions"),
    (r"^(vit\.)?layernorm\.", "norm."),
    (r"\.(norm1|layernorm_before)\.", ".attention_norm."),
    (r"\.(norm2|layernorm_after)\.", ".mlp_norm."),
    (r"\.attention\.attention\.", "."),
    (r"\.(attn\.proj|attention\.output\.dense)\.", ".mix."),
    (r"\.(mlp\.fc1|intermediate\.dense)\.", ".expand."),
    (r"\.(mlp\.fc2|output\.dense)\.", ".contract."),
)
"""What timm, transformers and our own checkpoints call each part, and what the encoder does."""


def with_our_names(published: Mapping[str, Tensor]) -> dict[str, Tensor]:
    state = {}
    for name, tensor in published.items():
        for pattern, ours in RENAMED:
            name = re.sub(pattern, ours, name)
        if ".attn.qkv." in name:
            for part, rows in zip(("query", "key", "value"), tensor.chunk(3)):
                state[name.replace("attn.qkv", part)] = rows.float()
        else:
            state[name] = tensor.float()
    return state


def load_pretrained(encoder: Encoder, published: Mapping[str, Tensor], *, imagenet_pixels: bool) -> None:
    """Fill the encoder from a ViT of its own size, or raise `InputError` and leave it as it was.

    `imagenet_pixels` says that the ViT, like MAE's, saw pixels standardised by ImageNet's statistics, not -1 to 1.
    It is ignored for a CTTrack's own checkpoint.
    """
    theirs, state, config = with_our_names(published), encoder.state_dict(), encoder.config
    if f"blocks.{config.depth}.mix.weight" in theirs:
        raise InputError(f"the pretrained ViT has more than this network's {config.depth} layers")
    for name, ours in state.items():
        if name in theirs and theirs[name].shape == ours.shape:
            state[name] = theirs[name]
        elif name in theirs or name.startswith(("patches.", "blocks.", "norm.")):
            raise InputError(
                f"the pretrained weights do not fit a ViT/16 of width {config.width} and depth {config.depth}: "
                f"they have no {name} of shape {tuple(ours.shape)}"
            )
    if imagenet_pixels and "encoder.patches.weight" not in published:
        # Patches do not overlap and are not padded, so their weights can absorb the difference exactly.
        mean, std = (torch.tensor(values).view(3, 1, 1) for values in (IMAGENET_MEAN, IMAGENET_STD))
        weight = theirs["patches.weight"] / std
        state["patches.weight"] = weight * PIXEL_MIDDLE
        state["patches.bias"] = theirs["patches.bias"] + (weight * (PIXEL_MIDDLE - mean)).sum((1, 2, 3))
    if config.positions == "learned" and "positions" in theirs:
        side = int(theirs["positions"].shape[1] ** 0.5)
        grid = theirs["positions"][:, -(side**2) :].transpose(1, 2).unflatten(2, (side, side))
        for name, cells in (("template_positions", config.template_cells), ("search_positions", config.search_cells)):
            state[name] = functional.interpolate(grid, cells, mode="bicubic")[0].flatten(1).T
    encoder.load_state_dict(state)
