"""The MobileNetV2 backbone, changed as in Section 3.1 so that its taps share one resolution."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from torch import Tensor, nn
from torch.nn import functional

from concattrk_ros.networks.layers import ConvBlock

STEM_CHANNELS = 32
EXPANSION = 6
FRONT_BLOCKS = 4
"""A dense front stands in for the stem and for this many blocks, the last of which reaches stride 8."""


class Stage(NamedTuple):
    expands: bool
    channels: int
    blocks: int
    stride: int


STAGES = (
    Stage(False, 16, 1, 1),
    Stage(True, 24, 2, 2),
    Stage(True, 32, 3, 2),
    Stage(True, 64, 4, 2),
    Stage(True, 96, 3, 1),
    Stage(True, 160, 3, 2),
    Stage(True, 320, 1, 1),
)


class InvertedResidual(nn.Module):
    def __init__(self, inputs: int, outputs: int, expansion: int, stride: int, dilation: int) -> None:
        super().__init__()
        self.hidden = hidden = inputs * expansion
        self.skip = inputs == outputs and stride == 1
        self.expand = ConvBlock(inputs, hidden, activation=nn.ReLU6) if expansion > 1 else nn.Identity()
        self.depthwise = ConvBlock(
            hidden, hidden, 3, stride=stride, dilation=dilation, groups=hidden, activation=nn.ReLU6
        )
        self.project = ConvBlock(hidden, outputs, activation=nn.Identity)

    def forward(self, x: Tensor) -> Tensor:
        y = self.project(self.depthwise(self.expand(x)))
        return x + y if self.skip else y


class MobileNetV2(nn.Module):
    """Returns the outputs of the stages numbered in `taps`, from 1. Strides past `stride` become dilations.

    The early blocks take half of the time for their wide, thin maps. With `front`, three dense convolutions, the
    first two with those channels, replace them. The remaining blocks keep their names.
    """

    def __init__(self, taps: Sequence[int], stride: int, front: Sequence[int] = (), expansion: int = EXPANSION) -> None:
        super().__init__()
        self.taps = tuple(taps)
        self.tap_channels = [STAGES[tap - 1].channels for tap in taps]
        self.stem = _dense_front(*front) if front else ConvBlock(3, STEM_CHANNELS, 3, stride=2, activation=nn.ReLU6)
        self.stages = nn.ModuleList()
        channels, nominal_stride, replaced = STEM_CHANNELS, 2, FRONT_BLOCKS if front else 0
        for stage in STAGES[: max(taps)]:
            blocks = nn.Sequential()
            for step in [stage.stride] + [1] * (stage.blocks - 1):
                dilation = max(1, nominal_stride // stride)
                nominal_stride *= step
                kept_step = step if nominal_stride <= stride else 1
                shape = channels, stage.channels, expansion if stage.expands else 1, kept_step, dilation
                blocks.append(nn.Identity() if replaced > 0 else InvertedResidual(*shape))
                channels, replaced = stage.channels, replaced - 1
            self.stages.append(blocks)
        strides = [min(stride, 2 ** (1 + sum(stage.stride == 2 for stage in STAGES[:tap]))) for tap in taps]
        self._halvings = [(stride // reached).bit_length() - 1 for reached in strides]

    def load_timm(self, weights: Mapping[str, Tensor]) -> None:
        """Take the weights of timm's `mobilenetv2_100`, as far as the last tap."""
        names = {"stem.conv": "conv_stem", "stem.norm": "bn1"}
        for name, block in self.stages.named_modules():
            if isinstance(block, InvertedResidual):
                expands = isinstance(block.expand, ConvBlock)
                parts = {"expand": "pw", "depthwise": "dw", "project": "pwl"}
                for number, (ours, theirs) in enumerate(
                    (parts if expands else {"depthwise": "dw", "project": "pw"}).items(), 1
                ):
                    names[f"stages.{name}.{ours}.conv"] = f"blocks.{name}.conv_{theirs}"
                    names[f"stages.{name}.{ours}.norm"] = f"blocks.{name}.bn{number}"
        keys = (key.rpartition(".") for key in self.state_dict())
        self.load_state_dict({f"{layer}.{field}": weights[f"{names[layer]}.{field}"] for layer, _, field in keys})

    def forward(self, x: Tensor) -> list[Tensor]:
        x, features = self.stem(x), []
        for number, stage in enumerate(self.stages, 1):
            x = stage(x)
            if number in self.taps:
                features.append(x)
        for index, halvings in enumerate(self._halvings):
            for _ in range(halvings):
                features[index] = functional.avg_pool2d(features[index], 3, 2)
        return features

    def early_features(self, x: Tensor) -> Tensor:
        """What a dense front gives, or the layers that one would replace."""
        return nn.Sequential(self.stem, *self.blocks()[:FRONT_BLOCKS])(x)

    def blocks(self) -> list[nn.Module]:
        return [block for stage in self.stages for block in stage.children()]


def _dense_front(first: int, second: int) -> nn.Module:
    return nn.Sequential(
        ConvBlock(3, first, 7, stride=4),
        ConvBlock(first, second, 3, stride=2),
        ConvBlock(second, STAGES[2].channels, 3, activation=nn.Identity),
    )
