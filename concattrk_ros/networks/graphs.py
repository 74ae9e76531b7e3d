"""A network as the three graphs that back ends run: batch 1, uint8 crops in, FP32 out."""

from __future__ import annotations

import copy

import torch
from torch import Tensor, nn

from concattrk_ros.networks.base import TrackerNetwork


class Graph(nn.Module):
    output_names: tuple[str, ...]

    def __init__(self, network: TrackerNetwork, dtype: torch.dtype, **example_inputs: Tensor) -> None:
        super().__init__()
        self.network, self.dtype, self.example_inputs = network, dtype, example_inputs

    def planes(self, crop: Tensor) -> Tensor:
        # The cast comes first: it is the only thing that TensorRT 8.5 can do with uint8.
        return crop.to(self.dtype).permute(0, 3, 1, 2)


class Encode(Graph):
    output_names = ("template", "descriptor")

    def forward(self, crop: Tensor, size: Tensor) -> tuple[Tensor, Tensor]:
        template = self.network.encode(self.planes(crop), size)
        descriptor = self.network.describe(template).float()
        return template, descriptor / (descriptor * descriptor).sum(1, keepdim=True).sqrt()


class Fuse(Graph):
    output_names = ("template",)

    def forward(self, base: Tensor, fresh: Tensor) -> tuple[Tensor]:
        return (self.network.fuse(base, fresh),)


class Locate(Graph):
    output_names = ("candidates",)

    def forward(self, template: Tensor, crop: Tensor) -> tuple[Tensor]:
        logits, boxes = self.network.locate(template, self.planes(crop))
        return (torch.cat([logits.sigmoid()[:, None], boxes], 1),)


def deployed_graphs(network: TrackerNetwork, dtype: torch.dtype, device: str = "cpu") -> dict[str, Graph]:
    """The graphs of a folded, frozen copy of the network whose layers compute in `dtype`."""
    network = copy.deepcopy(network).eval()
    network.fold()
    network.requires_grad_(False).to(device, dtype)
    template_crop, search_crop = (
        torch.zeros(1, side, side, 3, dtype=torch.uint8, device=device)
        for side in (network.geometry.template_size, network.geometry.search_size)
    )
    size = torch.full((1, 2), network.geometry.template_size / 2, device=device)
    encode = Encode(network, dtype, crop=template_crop, size=size)
    template = encode(template_crop, size)[0]
    return {
        "encode": encode.eval(),
        "fuse": Fuse(network, dtype, base=template.clone(), fresh=template.clone()).eval(),
        "locate": Locate(network, dtype, template=template, crop=search_crop).eval(),
    }
