"""The tracker's settings."""

from __future__ import annotations

from dataclasses import dataclass

from concattrk_ros.errors import BundleError, InputError
from concattrk_ros.options import Options, option
from concattrk_ros.runtime.bundle import DEFAULT_MODEL, MANIFEST, Bundle
from concattrk_ros.runtime.loader import BACKENDS

SHARE = (0.0, 1.0)
COSINE = (-1.0, 1.0)


@dataclass(frozen=True)
class ModelChoice(Options):
    """Fixed once a tracker exists."""

    model: str = option(DEFAULT_MODEL, "A shipped model's name, or the path of a bundle.")
    backend: str = option("auto", "What runs the network; auto takes the fastest that is installed.", choices=BACKENDS)
    threads: int = option(1, "CPU threads for the network.", (1, 256))


@dataclass(frozen=True)
class Settings(Options):
    """A bundle's tuned values replace these defaults, and the user's replace both. All can change between frames."""

    fps: float = option(30.0, "Frame rate assumed when a stamp is missing or does not advance.", (0.1, 1000.0), "Hz")
    window: float = option(0.3, "Preference for staying put. Higher resists look-alikes but lags fast motion.", SHARE)
    shape_penalty: float = option(0.1, "How strongly a change of size or shape counts against a candidate.", (0.0, 2.0))
    size_rate: float = option(0.7, "How fast the box takes on a new size. Lower is steadier.", SHARE)
    lost_score: float = option(0.4, "Below this score the target is lost.", SHARE)
    refresh_rule: str = option(
        "anchored",
        "What a fresh view is fused with: the first template (anchored) or the current one (recursive, Eq. 6).",
        choices=("anchored", "recursive", "off"),
    )
    refresh_interval: float = option(1 / 3, "Time between template refreshes.", (0.01, 3600.0), "s")
    refresh_score: float = option(0.5, "A refresh needs at least this score.", SHARE)
    similarity_low: float = option(0.5, "A refresh needs this cosine similarity to the first template (a).", COSINE)
    similarity_high: float = option(1.0, "A view more similar than this adds nothing and is skipped (b).", COSINE)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.similarity_low > self.similarity_high:
            raise InputError(f"similarity_low ({self.similarity_low}) exceeds similarity_high ({self.similarity_high})")

    @classmethod
    def tuned_for(cls, bundle: Bundle) -> Settings:
        try:
            return cls().changed(bundle.settings)
        except InputError as error:
            raise BundleError(f"{bundle.folder / MANIFEST}: {error}") from error
