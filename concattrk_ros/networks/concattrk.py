"""ConcatTrk. Sections and equations are those of "Learning Template-Constraint Real-Time Siamese Tracker
for Drone AI Devices via Concatenation"."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval

from concattrk_ros.networks.base import TargetMask, TrackerNetwork
from concattrk_ros.networks.head import DenseHead
from concattrk_ros.networks.layers import ConvBlock, SeparableBlock, Standardise, fold_batch_norms, folded_into
from concattrk_ros.networks.mobilenet import EXPANSION, STAGES, MobileNetV2
from concattrk_ros.networks.recall import SLOTS, Recall
from concattrk_ros.runtime.bundle import Geometry

IMAGENET_MEAN = (123.675, 116.28, 103.53)
IMAGENET_STD = (58.395, 57.12, 57.375)
CORRELATIONS = ("depthwise", "pixelwise")
MATCHINGS = ("product", "concatenation", *CORRELATIONS)


@dataclass(frozen=True)
class ConcatTrkConfig:
    """The defaults are the paper's sizes."""

    taps: Sequence[int] = (3, 5, 7)
    stride: int = 8
    width: int = 256
    head_depth: int = 2
    template_size: int = 127
    search_size: int = 255
    matching: str = "product"
    """One of `MATCHINGS`. The others are for the ablation of Table 2."""
    front: Sequence[int] = ()
    """Channels of the two dense convolutions that lead the backbone in place of its early blocks, if any."""
    expansion: int = EXPANSION
    recall: int = 0
    """Channels kept of each of the template's cells, or 0 for the paper's single vector."""

    def __post_init__(self) -> None:
        if self.front and (len(self.front) != 2 or self.taps[0] < 3):
            raise ValueError("front must be two numbers of channels, and no tap may then be before stage 3")
        if self.expansion not in range(2, EXPANSION + 1):
            raise ValueError(f"expansion must be 2 to {EXPANSION}, not {self.expansion!r}")
        if self.matching not in MATCHINGS:
            raise ValueError(f"matching must be one of {', '.join(MATCHINGS)}, not {self.matching!r}")
        if self.recall not in range(self.width + 1) or (self.recall and self.matching in CORRELATIONS):
            raise ValueError(f"recall must be 0 to the width, and 0 with correlation, not {self.recall!r}")
        if self.stride not in (8, 16):
            raise ValueError(f"stride must be 8 or 16, not {self.stride!r}")
        first_deep_enough = 3 if self.stride == 8 else 4
        if (
            list(self.taps) != sorted(set(self.taps) & set(range(1, len(STAGES) + 1)))
            or self.taps[-1] < first_deep_enough
        ):
            raise ValueError(f"taps must be stages from 1 to {len(STAGES)}, ascending to {first_deep_enough} or beyond")
        if self.template_size not in (63, 127, 255) or (self.search_size + 1) % self.stride:
            raise ValueError("template_size must be 63, 127 or 255, and search_size one less than a multiple of stride")


class MultiScaleFusion(nn.Module):
    """Section 3.1: bring each tap to one width, concatenate them (Eq. 1) and reduce the result (Eq. 2)."""

    def __init__(self, tap_channels: Sequence[int], width: int) -> None:
        super().__init__()
        self.adjust = nn.ModuleList(ConvBlock(channels, width, activation=nn.Identity) for channels in tap_channels)
        self.reduce: nn.Module = nn.Sequential(
            nn.ConvTranspose2d(len(tap_channels) * width, width, 1, bias=False), nn.BatchNorm2d(width)
        )

    def forward(self, taps: list[Tensor]) -> Tensor:
        return self.reduce(torch.cat([adjust(tap) for adjust, tap in zip(self.adjust, taps)], 1))

    def fold(self) -> None:
        """Every step is linear, so once their batch norms are folded one 1x1 convolution does them all."""
        transposed, norm = self.reduce.children()
        assert isinstance(transposed, nn.ConvTranspose2d)
        assert isinstance(norm, nn.BatchNorm2d)
        reduce = _as_convolution(fuse_conv_bn_eval(transposed, norm, transpose=True))
        adjusts = [block.get_submodule("conv") for block in self.adjust]
        matrix = reduce.weight.flatten(1)
        weight = matrix @ torch.block_diag(*(conv.get_parameter("weight").flatten(1) for conv in adjusts))
        bias = reduce.get_parameter("bias") + matrix @ torch.cat([conv.get_parameter("bias") for conv in adjusts])
        self.adjust = nn.ModuleList(nn.Identity() for _ in adjusts)
        self.reduce = _pointwise(weight, bias)


class TemplateEmbedding(nn.Module):
    """Section 3.2: the template's feature map to the 1x1xC vector f(Z).

    Beyond the paper, it is told where the target's box is, and adds the features pooled inside it.
    """

    def __init__(self, width: int, cells: int, stride: int) -> None:
        super().__init__()
        self.mask = TargetMask(cells, stride)
        halvings = (SeparableBlock(width, 3, stride=2) for _ in range(cells.bit_length() - 1))
        self.blocks = nn.Sequential(ConvBlock(width + 1, width), *halvings, nn.Conv2d(width, width, 1))

    def forward(self, features: Tensor, size: Tensor) -> Tensor:
        mask = self.mask(size)
        pooled = (features.float() * mask).sum((2, 3), keepdim=True) / mask.sum((2, 3), keepdim=True)
        return _unit_rms(pooled + self.blocks(torch.cat([features, mask.to(features.dtype)], 1)).float())


class NonLocal(nn.Module):
    """Attention between all positions of the response map."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.inner = width // 2
        self.project = nn.Conv2d(width, 3 * self.inner, 1)
        self.restore = ConvBlock(self.inner, width, activation=nn.Identity)
        nn.init.zeros_(self.restore.norm.get_parameter("weight"))

    def forward(self, x: Tensor) -> Tensor:
        query, key, value = self.project(x).flatten(2).transpose(1, 2)[:, None].split(self.inner, -1)
        attended = functional.scaled_dot_product_attention(query, key, value, scale=self.inner**-0.5)
        return x + self.restore(attended.transpose(2, 3).reshape(-1, self.inner, x.shape[2], x.shape[3]))


class SqueezeExcitation(nn.Module):
    """Attention between the response map's channels."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.gate = nn.Sequential(
            nn.Conv2d(width, width // 4, 1), nn.ReLU(), nn.Conv2d(width // 4, width, 1), nn.Sigmoid()
        )

    def forward(self, x: Tensor) -> Tensor:
        return x * self.gate(functional.adaptive_avg_pool2d(x, 1))


class LearnableMatching(nn.Module):
    """Section 3.2: the response R of Eq. 4, then the attention that makes it R*.

    The paper concatenates [x, z]. A linear layer turns that z into a mere bias, so the product x*z goes in too.
    """

    def __init__(self, width: int, *, product: bool) -> None:
        super().__init__()
        self.product = product
        self.respond = nn.Sequential(ConvBlock((3 if product else 2) * width, width), SeparableBlock(width, 5))
        self.attend = nn.Sequential(NonLocal(width), SqueezeExcitation(width))
        self.folded: nn.ModuleList | None = None

    def forward(self, template: Tensor, search: Tensor, recalled: Tensor | None = None) -> Tensor:
        template = template.to(search.dtype)
        products = [search * template] if self.product else []
        if self.folded is None:
            response = self.respond[0](torch.cat([search, template.expand_as(search), *products], 1))
        else:
            of_cells, of_template = self.folded
            response = torch.relu(of_cells(torch.cat([search, *products], 1)) + of_template(template))
        return self.attend(self.respond[1](response if recalled is None else response + recalled))

    def fold(self) -> None:
        """The template's share of the response is the same in every cell, so it is worked out once."""
        conv = self.respond[0].get_submodule("conv")
        bias = conv.get_parameter("bias")
        search, template, *products = conv.get_parameter("weight").flatten(1).split(len(bias), 1)
        self.folded = nn.ModuleList(
            [_pointwise(torch.cat([search, *products], 1), 0 * bias), _pointwise(template, bias)]
        )


class CentreKernel(nn.Module):
    """In place of the embedding, for correlation: the middle of the template's feature map, where the target is."""

    def __init__(self, cells: int) -> None:
        super().__init__()
        self.side = cells // 2
        self.start = (cells - self.side) // 2

    def forward(self, features: Tensor, size: Tensor) -> Tensor:
        centre = features[:, :, self.start : self.start + self.side, self.start : self.start + self.side]
        return _unit_rms(centre.float()) + 0 * size[:, :1, None, None]  # An exported graph must use every input.


class Correlation(nn.Module):
    """Table 2's baselines: the template is the kernel of a convolution, channel by channel or cell by cell."""

    def __init__(self, width: int, side: int, *, depthwise: bool) -> None:
        super().__init__()
        self.width, self.side, self.depthwise = width, side, depthwise
        self.respond = ConvBlock(width if depthwise else side * side, width)

    def forward(self, template: Tensor, search: Tensor) -> Tensor:
        count, _, height, width = (int(extent) for extent in search.shape)
        if self.depthwise:
            kernels = template.to(search.dtype).reshape(-1, 1, self.side, self.side) / self.side**2
            stacked = search.reshape(1, -1, height, width)
            response = functional.conv2d(stacked, kernels, padding=self.side // 2, groups=count * self.width)
        else:
            response = (template.to(search.dtype).flatten(2).transpose(1, 2) / self.width) @ search.flatten(2)
        return self.respond(response.reshape(count, -1, height, width))


class TemplateConstraint(nn.Module):
    """Section 3.4: the TransConv of Eq. 6. The cosine gate in front of it belongs to the tracker."""

    INITIAL_SHARES = (0.6, 0.4)

    def __init__(self, width: int) -> None:
        super().__init__()
        blend = nn.ConvTranspose2d(2 * width, width, 1)
        identities = torch.cat([share * torch.eye(width) for share in self.INITIAL_SHARES])
        blend.weight = nn.Parameter(identities[:, :, None, None])
        self.blend: nn.Module = blend

    def forward(self, base: Tensor, fresh: Tensor) -> Tensor:
        return _unit_rms(self.blend(torch.cat([base, fresh], 1).to(self.blend.get_parameter("weight").dtype)).float())


class ConcatTrk(TrackerNetwork):
    """With `recall`, a template is the vector and then the two slots, all along the channels."""

    family = "concattrk"
    config_type = ConcatTrkConfig

    def __init__(self, config: ConcatTrkConfig) -> None:
        super().__init__()
        self.config = config
        grid = config.search_size // config.stride
        self.geometry = Geometry(config.template_size, config.search_size, grid, window=True)
        self.standardise: nn.Module = Standardise(IMAGENET_MEAN, IMAGENET_STD)
        self.backbone = MobileNetV2(config.taps, config.stride, config.front, config.expansion)
        self.fusion = MultiScaleFusion(self.backbone.tap_channels, config.width)
        cells = config.template_size // config.stride
        self.embedding: nn.Module
        self.matching: nn.Module
        if config.matching in CORRELATIONS:
            self.embedding = CentreKernel(cells)
            self.matching = Correlation(config.width, cells // 2, depthwise=config.matching == "depthwise")
        else:
            self.embedding = TemplateEmbedding(config.width, cells, config.stride)
            self.matching = LearnableMatching(config.width, product=config.matching == "product")
        self.constraint = TemplateConstraint(config.width)
        self.head = DenseHead(config.width, config.head_depth, 5, grid, config.stride)
        self.recall = Recall(config.width, config.recall, cells, config.stride) if config.recall else None

    def features(self, crop: Tensor) -> Tensor:
        """The paper's phi, shared by both branches."""
        return self.fusion(self.backbone(self.standardise(crop)))

    def encode(self, crop: Tensor, size: Tensor) -> Tensor:
        features = self.features(crop)
        vector = self.embedding(features, size)
        return torch.cat([vector, *[self.recall.remember(features, size)] * SLOTS], 1) if self.recall else vector

    def describe(self, template: Tensor) -> Tensor:
        return template[:, : self.config.width].flatten(1)

    def fuse(self, base: Tensor, fresh: Tensor) -> Tensor:
        if not self.recall:
            return self.constraint(base, fresh)
        width = self.config.width
        latest = width + self.recall.count * self.recall.channels
        vector = self.constraint(base[:, :width], fresh[:, :width])
        return torch.cat([vector, base[:, width:latest], fresh[:, latest:]], 1)

    def locate(self, template: Tensor, crop: Tensor) -> tuple[Tensor, Tensor]:
        return self.answer(template, self.features(crop))

    def answer(self, template: Tensor, features: Tensor) -> tuple[Tensor, Tensor]:
        """`locate`, from the search crop's features."""
        if not self.recall:
            return self.head(self.matching(template, features))
        vector, slots = template[:, : self.config.width], template[:, self.config.width :]
        return self.head(self.matching(vector, features, self.recall(slots, features)))

    def fold(self) -> None:
        fold_batch_norms(self)
        first = next(layer for layer in self.backbone.modules() if isinstance(layer, nn.Conv2d))
        self.standardise = folded_into(self.standardise, first)
        self.fusion.fold()
        if isinstance(self.matching, LearnableMatching):
            self.matching.fold()
        self.constraint.blend = _as_convolution(self.constraint.blend)


def _unit_rms(vector: Tensor) -> Tensor:
    return vector / torch.sqrt((vector * vector).mean(1, keepdim=True) + 1e-6)


def _as_convolution(transposed: nn.Module) -> nn.Conv2d:
    """A 1x1 transposed convolution is a plain one with its matrix transposed, which engines run faster."""
    return _pointwise(transposed.get_parameter("weight").flatten(1).T, transposed.get_parameter("bias"))


def _pointwise(matrix: Tensor, bias: Tensor) -> nn.Conv2d:
    conv = nn.Conv2d(matrix.shape[1], matrix.shape[0], 1)
    conv.load_state_dict({"weight": matrix[:, :, None, None], "bias": bias})
    return conv
