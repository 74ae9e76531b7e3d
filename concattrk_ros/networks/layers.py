"""Convolution blocks that the networks share."""

from __future__ import annotations

from torch import Tensor, nn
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
        return self.activation(self.norm(self.conv(x)))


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


def fold_batch_norms(network: nn.Module) -> None:
    for block in list(network.modules()):
        if isinstance(block, ConvBlock) and isinstance(block.norm, nn.BatchNorm2d):
            block.conv, block.norm = fuse_conv_bn_eval(block.conv, block.norm), nn.Identity()
