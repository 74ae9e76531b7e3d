"""A CTTrack small enough for any test."""

import dataclasses

import torch

from concattrk_ros.networks.cttrack.config import CTTrackConfig
from concattrk_ros.networks.cttrack.network import CTTrack

SMALL = CTTrackConfig(width=32, depth=3, heads=2, template_size=64, search_size=96, corner_width=32)


def shaken(**changes):
    """No parameter is left at zero or one, where a mistake could hide."""
    torch.manual_seed(0)
    network = CTTrack(dataclasses.replace(SMALL, **changes)).eval()
    for parameter in network.parameters():
        parameter.data += 0.05 * torch.randn_like(parameter)
    if network.score_head is not None:
        network.score_head.trained.fill_(1)
    return network


def random_crops(side, count=2):
    return 255 * torch.rand(count, 3, side, side)


def multiply_adds(network, run):
    """Of the linear and convolution layers, as the paper counts: attention products are left out."""
    counts = []

    def count(layer, _inputs, output):
        counts.append(output.numel() * layer.weight[0].numel())

    layers = [layer for layer in network.modules() if isinstance(layer, (torch.nn.Linear, torch.nn.Conv2d))]
    hooks = [layer.register_forward_hook(count) for layer in layers]
    run()
    for hook in hooks:
        hook.remove()
    return sum(counts)
