"""The choices that make one CTTrack."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from concattrk_ros.errors import InputError

PATCH = 16
"""Side of the square of pixels that becomes one token."""
PAPER_STREAMS = (1, 3, 4)
MAX_DEPTH, MAX_WIDTH, MAX_CROP_PX = 48, 2048, 512


@dataclass(frozen=True)
class CTTrackConfig:
    """The defaults are CTTrack-B."""

    width: int = 768
    depth: int = 12
    heads: int = 12
    template_size: int = 128
    search_size: int = 320
    context: str = "area"
    """How much of the frame the crops show: see `Geometry.context_side`."""
    streams: Sequence[int] = PAPER_STREAMS
    """Who reads whom (Figure 2). A template reads 1: itself, 2: the search region, which reads 3: them, 4: itself."""
    positions: str = "sine"
    """"sine" for fixed position codes, or "learned"."""
    relative_bias: bool = False
    """Add a learned bias for each offset between two tokens to the attention logits (Section 4.3)."""
    mark_target: bool = False
    """Beyond the paper: tell the template's tokens how much of each lies inside the target's box."""
    head: str = "corner"
    """"corner" for the paper's corner and score heads, or "dense" for a score and a box per token."""
    corner_width: int = 384
    """Channels of the corner head's first convolution; each later one has half as many."""

    def __post_init__(self) -> None:
        for name, low, high, step in (
            ("depth", 1, MAX_DEPTH, 1),
            ("heads", 1, MAX_WIDTH, 1),
            ("width", 4, MAX_WIDTH, 4),
            ("corner_width", 8, MAX_WIDTH, 8),
            ("template_size", 4 * PATCH, MAX_CROP_PX, 2 * PATCH),
            ("search_size", self.template_size, MAX_CROP_PX, 2 * PATCH),
        ):
            value = getattr(self, name)
            if type(value) is not int or not low <= value <= high or value % step:
                kind = "a whole number" if step == 1 else f"a multiple of {step}"
                raise InputError(f"{name} must be {kind} from {low} to {high}, not {value!r}")
        if self.width % self.heads:
            raise InputError(f"width ({self.width}) must be a multiple of heads ({self.heads})")
        for name, choices in (
            ("context", ("area", "perimeter")),
            ("positions", ("sine", "learned")),
            ("head", ("corner", "dense")),
            ("relative_bias", (False, True)),
            ("mark_target", (False, True)),
        ):
            if getattr(self, name) not in choices:
                raise InputError(f"{name} must be {choices[0]} or {choices[1]}, not {getattr(self, name)!r}")
        given = self.streams if isinstance(self.streams, (list, tuple)) else ()
        if not (all(stream in (1, 2, 3, 4) for stream in given) and 3 in given and (1 in given or 2 in given)):
            raise InputError(f"streams must be a list from 1 to 4 that has 3, and 1 or 2, not {self.streams!r}")
        object.__setattr__(self, "streams", tuple(sorted(set(given))))

    @property
    def template_cells(self) -> int:
        return self.template_size // PATCH

    @property
    def search_cells(self) -> int:
        return self.search_size // PATCH
