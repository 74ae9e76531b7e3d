"""Convolution blocks that the networks share."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval


class ConvBlock(nn.Module):
    """Convolution, batch norm and an optional activation.

    A strided block is unpadded, so that 255 pixels become 127, 63 and 31 cells around the same centre.
    """

    def __init__(
        self,
        inputs: int,
        outputs: int,
        kernel: int = 1,
        *,
        stride: int = 1,
        dilation: int = 1,
        groups: int = 1,
        activation: type[nn.Module] = nn.ReLU,
    ) -> None:
        super().__init__()
        padding = dilation * (kernel // 2) if stride == 1 else 0
        self.conv = nn.Conv2d(inputs, outputs, kernel, stride, padding, dilation, groups, bias=False)
        self.norm: nn.Module = nn.BatchNorm2d(outputs)
        self.activation = activation()

    def forward(self, x: Tensor) -> Tensor:
        regroup = self.training and x.is_cuda and self.conv.dilation[0] > 1
        if self.training and not self.norm.training and not regroup:
            return self.activation(self._with_frozen_norm(x))
        return self.activation(self.norm(undilated(self.conv, x) if regroup else self.conv(x)))

    def norm_gain(self) -> Tensor:
        """What the batch norm multiplies each channel by, outside training."""
        assert isinstance(self.norm, nn.BatchNorm2d)
        return self.norm.weight * (self.norm.get_buffer("running_var") + self.norm.eps).rsqrt()

    def _with_frozen_norm(self, x: Tensor) -> Tensor:
        """Scaling the weights is much less work than scaling the map, forwards and backwards."""
        conv, gain = self.conv, self.norm_gain()
        bias = self.norm.get_parameter("bias") - gain * self.norm.get_buffer("running_mean")
        weight = conv.weight * gain[:, None, None, None]
        return functional.conv2d(x, weight, bias, conv.stride, conv.padding, conv.dilation, conv.groups)


class SeparableBlock(nn.Module):
    """A depthwise then a pointwise convolution, with a skip connection where the size is kept."""

    def __init__(self, width: int, kernel: int, *, stride: int = 1) -> None:
        super().__init__()
        self.skip = stride == 1
        self.depthwise = ConvBlock(width, width, kernel, stride=stride, groups=width, activation=nn.Identity)
        self.pointwise = ConvBlock(width, width)

    def forward(self, x: Tensor) -> Tensor:
        y = self.pointwise(self.depthwise(x))
        return x + y if self.skip else y


class Standardise(nn.Module):
    """From pixels of 0 to 255 to what a pretrained backbone expects."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, mean: Sequence[float], deviation: Sequence[float]) -> None:
        super().__init__()
        for name, values in (("mean", mean), ("deviation", deviation)):
            self.register_buffer(name, torch.tensor(values).view(1, 3, 1, 1), persistent=False)

    def forward(self, crop: Tensor) -> Tensor:
        return (crop - self.mean) / self.deviation


@torch.no_grad()
def folded_into(standardise: nn.Module, conv: nn.Conv2d) -> nn.Module:
    """Make an unpadded convolution take raw pixels, and return what is left to do before it: nothing."""
    conv.weight /= standardise.get_buffer("deviation")
    conv.get_parameter("bias").sub_((conv.weight * standardise.get_buffer("mean")).sum((1, 2, 3)))
    return nn.Identity()


def undilated(conv: nn.Conv2d, x: Tensor) -> Tensor:
    """What a dilated, size-keeping convolution gives, by a plain one: cuDNN trains those several times faster.

    With dilation d, a cell meets only cells whose row and column are the same modulo d. Each of these d x d classes
    becomes a picture of its own in the batch. Channels stay last in memory throughout.
    """
    step, (count, _, height, width) = conv.dilation[0], x.shape
    cells = functional.pad(x, (0, -width % step, 0, -height % step)).permute(0, 2, 3, 1)
    classes = cells.unflatten(2, (-1, step)).unflatten(1, (-1, step)).permute(2, 4, 0, 1, 3, 5).flatten(0, 2)
    sums = functional.conv2d(
        classes.permute(0, 3, 1, 2), conv.weight, conv.bias, 1, conv.kernel_size[0] // 2, 1, conv.groups
    )
    cells = (
        sums.permute(0, 2, 3, 1).unflatten(0, (step, step, count)).permute(2, 3, 0, 4, 1, 5).flatten(3, 4).flatten(1, 2)
    )
    return cells[:, :height, :width].contiguous().permute(0, 3, 1, 2)


def fold_batch_norms(network: nn.Module) -> None:
    for block in list(network.modules()):
        if isinstance(block, ConvBlock) and isinstance(block.norm, nn.BatchNorm2d):
            block.conv, block.norm = fuse_conv_bn_eval(block.conv, block.norm), nn.Identity()
