"""What the trainer needs from a model family: a batch in, a loss out.

The objective of family F is `OBJECTIVE` in the module `concattrk_ros.training.F_objective`.
"""

from __future__ import annotations

import abc
import importlib
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

from torch import Tensor, nn

from concattrk_ros.networks.base import TrackerNetwork
from concattrk_ros.options import Options


class Batch(NamedTuple):
    """B samples on the training device, cut to the network's `geometry`. Crops are RGB, 0 to 255, floating point."""

    templates: Tensor
    """(2B, 3, side, side): every sample's first template, then every sample's recent one. Targets are centred."""
    sizes: Tensor
    """(2B, 2): the target's width and height in each template, in crop pixels, as `encode` takes them."""
    search: Tensor
    """(B, 3, side, side)."""
    box: Tensor
    """(B, 4): the centre's x and y from the search crop's centre, the width and the height, as `locate` gives them.

    Where the target is absent this is still a proper box, around whatever stands in its place.
    """
    present: Tensor
    """(B,) bool: whether the templates' target can be seen in the search crop. It may be false throughout."""


class Objective(nn.Module, abc.ABC):
    """Holds the network and any module that exists only for training. The trainer saves and resumes them all.

    The trainer optimises each parameter that requires a gradient, and each of those must take part in every loss. To
    freeze a part, switch its gradients off in `__init__`, and override `train` if it has batch norms. torch's
    generators are seeded before each step, so plain `torch.rand` resumes exactly.
    """

    options_type: ClassVar[type[Options]]
    """The settings of a recipe's `objective` section."""

    def __init__(self, network: TrackerNetwork, options: Any) -> None:
        super().__init__()
        self.network, self.options = network, options

    @abc.abstractmethod
    def forward(self, batch: Batch) -> tuple[Tensor, dict[str, Tensor]]:
        """The loss, and scalars for the log, such as "iou".

        It runs under autocast and perhaps `torch.compile`: keep shapes fixed, and read no tensor's value in Python.
        """

    @abc.abstractmethod
    def load_backbone(self, weights: Mapping[str, Tensor]) -> None:
        """Take pretrained weights, named as their publisher names them.

        A `KeyError`, `ValueError` or `RuntimeError` is reported to the user as weights that do not fit.
        """

    def go_on_from(self, earlier: TrackerNetwork) -> None:
        """Take the weights of a trained network of the same family. Errors are reported as `load_backbone`'s are."""
        self.network.load_state_dict(earlier.state_dict())

    def rate_scale(self, name: str) -> float:
        """The factor on the learning rate for one of `self.named_parameters()`, such as "network.head.bias"."""
        return 1.0

    def decays(self, name: str, parameter: Tensor) -> bool:
        """Whether weight decay applies."""
        return parameter.ndim > 1


def objective_type(family: str) -> type[Objective]:
    return importlib.import_module(f"concattrk_ros.training.{family}_objective").OBJECTIVE
