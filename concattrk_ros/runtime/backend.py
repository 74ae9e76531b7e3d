"""The interface that every back end gives the tracker."""

from __future__ import annotations

import abc
from typing import Generic, TypeVar

import numpy as np

Template = TypeVar("Template")


class Backend(abc.ABC, Generic[Template]):
    """Runs a bundle's three graphs, from any thread but one call at a time.

    Templates are opaque buffers that stay on the device; callers make a few up front and reuse them.
    Crops are square, RGB, uint8. Returned arrays belong to the caller.
    """

    name: str
    """The value of `backend` that selects this one."""
    description: str
    """Library, version and device, for logs."""

    @abc.abstractmethod
    def new_template(self) -> Template: ...

    @abc.abstractmethod
    def encode(self, crop: np.ndarray, size: tuple[float, float], out: Template) -> np.ndarray:
        """Encode the target, `size` crop pixels wide and high, at the crop's centre; return its unit descriptor."""

    @abc.abstractmethod
    def fuse(self, base: Template, fresh: Template, out: Template) -> None:
        """Blend `fresh` into `base`. `out` must be neither of them."""

    @abc.abstractmethod
    def locate(self, template: Template, crop: np.ndarray) -> np.ndarray:
        """Candidates, shape (5, N): score; then centre x, y from the crop's centre, width, height, in crop pixels."""
