"""Starting a thinner ConcatTrk from a trained one."""

from __future__ import annotations

import torch
from torch import Tensor

from concattrk_ros.networks.concattrk import ConcatTrk
from concattrk_ros.networks.layers import ConvBlock
from concattrk_ros.networks.mobilenet import FRONT_BLOCKS, InvertedResidual

QUANTILES = 64


@torch.no_grad()
def inherit(network: ConcatTrk, earlier: ConcatTrk) -> None:
    """Take every layer that fits, and the channels of a wider block that matter most. New parts stay as they are."""
    state = earlier.state_dict()
    if network.recall and not earlier.recall:
        state.update(network.recall.state_dict(prefix="recall."))
    if network.config.front and not earlier.config.front:
        own = network.state_dict()
        state = {key: own[key] if key.startswith("backbone.stem.") else state[key] for key in own}
        # The blocks after the front expect its channels to be spread as they were.
        spread = earlier.backbone.blocks()[FRONT_BLOCKS - 1].get_submodule("project.norm")
        state.update(spread.named_parameters("backbone.stem.2.norm"))
    earlier_blocks = dict(earlier.named_modules())
    for name, block in network.named_modules():
        wide = earlier_blocks.get(name)
        if isinstance(block, InvertedResidual) and isinstance(wide, InvertedResidual) and block.hidden < wide.hidden:
            state.update({f"{name}.{key}": value for key, value in _narrowed(wide, block.hidden).items()})
    network.load_state_dict(state)


def _narrowed(block: InvertedResidual, channels: int) -> dict[str, Tensor]:
    """Keeps the channels that move the block's output most, and the mean effect of the others."""
    levels, matrix = _levels(block.depthwise), block.project.conv.weight.flatten(1)
    order = (levels.std(1) * (block.project.norm_gain()[:, None] * matrix).norm(dim=0)).argsort(descending=True)
    kept, dropped = order[:channels], order[channels:]
    state = {
        key: value[kept] if value.ndim and not key.startswith("project.") else value
        for key, value in block.state_dict().items()
    }
    state["project.conv.weight"] = state["project.conv.weight"][:, kept]
    dropped_mean = matrix[:, dropped] @ levels[dropped].mean(1)
    state["project.norm.running_mean"] = state["project.norm.running_mean"] - dropped_mean
    return state


def _levels(block: ConvBlock) -> Tensor:
    """(channels, QUANTILES): what each channel puts out, if it is normally distributed as its batch norm has it."""
    normal = torch.special.ndtri((torch.arange(QUANTILES) + 0.5) / QUANTILES)
    deviation = block.norm_gain() * block.norm.get_buffer("running_var").sqrt()
    return block.activation(block.norm.get_parameter("bias")[:, None] + deviation[:, None] * normal)
