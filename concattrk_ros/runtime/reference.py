"""Checking a back end against the outputs that FP32 torch gave when the bundle was exported."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from concattrk_ros.errors import BackendError, BundleError
from concattrk_ros.runtime.backend import Backend
from concattrk_ros.runtime.bundle import MANIFEST, REFERENCE, Bundle

# Wide enough for BF16's eight bits; an overflow or a wrong kernel misses them by far.
MAX_DESCRIPTOR_DISTANCE = 0.01
MAX_SCORE_ERROR = 0.05
MAX_BOX_ERROR_PX = 3.0


def exercise(backend: Backend[Any], inputs: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Run all three graphs the way the tracker chains them."""
    first, fresh, fused = (backend.new_template() for _ in range(3))
    width, height = inputs["size"]
    descriptors = [
        backend.encode(inputs["first_crop"], (width, height), first),
        backend.encode(inputs["fresh_crop"], (width, height), fresh),
    ]
    backend.fuse(first, fresh, fused)
    candidates = [backend.locate(template, inputs["search_crop"]) for template in (first, fused)]
    return {"descriptors": np.stack(descriptors), "candidates": np.stack(candidates)}


def verify(backend: Backend[Any], bundle: Bundle) -> None:
    """Raise `BackendError` unless the back end reproduces the bundle's reference outputs. This also warms it up."""
    with np.load(bundle.folder / REFERENCE, allow_pickle=False) as file:
        reference = dict(file)
    expected = reference["candidates"]
    sides = len(reference["first_crop"]), len(reference["search_crop"]), round(expected.shape[-1] ** 0.5)
    if sides != (bundle.geometry.template_size, bundle.geometry.search_size, bundle.geometry.grid):
        raise BundleError(f"{bundle.folder / MANIFEST} is damaged: its geometry does not fit the graphs")
    outputs = exercise(backend, reference)
    errors = np.abs(outputs["candidates"] - expected)
    best = expected[0, 0].argmax()
    for what, error, limit in (
        ("descriptor", 1 - (outputs["descriptors"] * reference["descriptors"]).sum(1).min(), MAX_DESCRIPTOR_DISTANCE),
        ("score", errors[:, 0].max(), MAX_SCORE_ERROR),
        ("box", errors[:, 1:, best].max(), MAX_BOX_ERROR_PX),
    ):
        if not abs(error) <= limit:  # NaN fails too.
            raise BackendError(
                f"{backend.description} does not reproduce the reference outputs of {bundle.name}: "
                f"the {what} is off by {error:.3g}, and the limit is {limit}"
            )
