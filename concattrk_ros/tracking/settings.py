"""The tracker's settings."""

from __future__ import annotations

from dataclasses import dataclass

from concattrk_ros.errors import BundleError, InputError
from concattrk_ros.options import Options, option
from concattrk_ros.runtime.bundle import DEFAULT_MODEL, MANIFEST, Bundle
from concattrk_ros.runtime.loader import BACKENDS

SHARE = (0.0, 1.0)
COSINE = (-1.0, 1.0)
SCALED_DEFAULTS = ("usual_similarity", "twin_similarity")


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
    selection_fit: float = option(
        0.8, "How far the box keeps the selection's own margins. At 0 it fits the object as the network sees it.", SHARE
    )
    look_interval: float = option(
        0.15,
        "The network looks at least this often; in between, a target that has hardly changed is followed by its "
        "pixels. At 0 the network sees every frame.",
        (0.0, 0.2),
        "s",
    )
    sure_score: float = option(0.5, "A target in doubt needs this score to be tracked again.", SHARE)
    lost_score: float = option(0.3, "Below this score a tracked target is in doubt.", SHARE)
    noise_score: float = option(
        0.08, "Below this score nothing is there: the target is lost and the box coasts.", SHARE
    )
    rival_ratio: float = option(0.7, "A second candidate with this share of the best score competes with it.", SHARE)
    lost_after: float = option(0.3, "How long doubt stays uncertain before it is lost.", (0.0, 60.0), "s")
    search: bool = option(True, "Search the whole frame for a lost target, and not only where it vanished.")
    give_up_after: float = option(
        30.0, "After this long in doubt or with no camera, wait for a new selection.", (0.1, 86400.0), "s"
    )
    confirm_frames: int = option(3, "Frames in a row on which a lost target must pass for itself.", (1, 100))
    recovery_similarity: float = option(
        0.64, "Similarity to its known views that a lost target needs. Lower finds more, strangers included.", COSINE
    )
    nearby_similarity: float = option(0.56, "The same for a target that never left the box.", COSINE)
    usual_similarity: float = option(
        0.88, "How like its earlier views a typical target stays. A steadier one must match more closely.", COSINE
    )
    twin_similarity: float = option(0.84, "A neighbour this similar is a twin, told apart by motion alone.", COSINE)
    first_similarity: float = option(0.35, "Nothing less similar than this to the first template is accepted.", COSINE)
    stranger_margin: float = option(
        0.08, "How much more a lost target must resemble its own views than any known look-alike.", SHARE
    )
    background_similarity: float = option(
        0.55, "A selection this similar to the boxes beside it does not stand out, and stays uncertain.", (0.0, 2.0)
    )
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
        """Some networks' descriptors all lie closer together, so `SCALED_DEFAULTS` move with `nearby_similarity`."""
        try:
            closeness = (1 - cls().changed(bundle.settings).nearby_similarity) / (1 - cls.nearby_similarity)
            scaled = {name: round(1 - closeness * (1 - getattr(cls, name)), 4) for name in SCALED_DEFAULTS}
            return cls().changed({**scaled, **bundle.settings})
        except InputError as error:
            raise BundleError(f"{bundle.folder / MANIFEST}: {error}") from error
