"""Every option and its default, declared once for the command line, Python and the panel."""

import math
from dataclasses import dataclass, field, fields
from typing import Any

from .errors import InputError

SAMPLE_SIMILARITIES = ("bag", "divergence")  # means over samples, so they have directions
SIMILARITIES = (*SAMPLE_SIMILARITIES, "clustering", "supervised", "uniform")
DIRECTIONS = ("t2s", "s2t", "symmetric")
FUSIONS = ("weighted", "staple")
DEFAULT_RECIPE = "brain"
DEFAULT_POWER = 3.0  # of the default recipe
RECIPE_NAMES = (DEFAULT_RECIPE, "general", "paper")
CONTRASTS = ("T1", "T2", "PD", "FLAIR")
RESEARCH_SEQUENCES = ("MPRAGE", "SPGR", "T2", "PD", "FLAIR")
ROUTINE_SEQUENCES = ("SE", "GAD", "TSE", "TIRM")
SEQUENCE_NAMES = (*RESEARCH_SEQUENCES, *ROUTINE_SEQUENCES)  # that can be simulated
TISSUE_TASK, LESION_TASK = TASKS = ("tissues", "lesions")
# No later weighing can change these.
PREPARING_SETTINGS = ("invert", "seed", "contrast", "force", "tissues_only")
STARTER = "starter"


def contrast_named(text: str | None) -> str | None:
    """In any letter case, and as BIDS spells it. None stands for a contrast to be recognised."""
    if text is None:
        return None
    if (name := str(text).strip().upper().removesuffix("W")) not in CONTRASTS:
        raise InputError(f"Unknown contrast {text!r}. Use {', '.join(CONTRASTS)}.")
    return name


def _option(default: Any, text: str, choices: tuple[str, ...] | None = None) -> Any:
    return field(default=default, metadata={"help": text, "choices": choices})


@dataclass(frozen=True)
class Settings:
    """How one scan is segmented."""

    similarity: str = _option(
        "bag", "how a member's distance to the scan is measured", SIMILARITIES
    )
    direction: str = _option(
        "t2s", "match target samples to the source's, the reverse, or both", DIRECTIONS
    )
    power: float | None = _option(
        None, "p of equation 1: higher favours the nearest members (default: the ensemble's)"
    )
    local: bool = _option(False, "let the weights vary smoothly over the brain")
    fusion: str = _option(
        "weighted", "average by the weights, or fuse labels with STAPLE (a slow baseline)", FUSIONS
    )
    invert: bool = _option(False, "invert the intensities first")
    exact: bool = _option(False, "sum every tree at every voxel (slow)")
    seed: int = _option(0, "seed of all sampling")
    contrast: str | None = _option(None, "the scan's contrast (default: recognise it)", CONTRASTS)
    force: bool = _option(False, "segment what would be refused as no brain, as unreliable")
    tissues_only: bool = _option(False, "look for no lesions")

    def __post_init__(self) -> None:
        object.__setattr__(self, "contrast", contrast_named(self.contrast))
        for option in fields(self):
            value, choices = getattr(self, option.name), option.metadata["choices"]
            if choices and value not in (*choices, option.default):
                raise InputError(f"Unknown {option.name} {value!r}. Use {', '.join(choices)}.")
        if self.power is not None and not (math.isfinite(self.power) and self.power >= 0):
            raise InputError(f"The power is {self.power}. Use a finite number, 0 or more.")
        if self.seed < 0:
            raise InputError(f"The seed is {self.seed}. Use a whole number, 0 or more.")
        if self.local and self.similarity not in SAMPLE_SIMILARITIES:
            raise InputError(
                f"Local weights cannot use the {self.similarity} similarity. "
                f"Use {' or '.join(SAMPLE_SIMILARITIES)}."
            )
        if self.local and self.fusion == "staple":
            raise InputError("STAPLE has no use for local weights. Use the weighted fusion.")
        if self.local and self.direction != "t2s":
            raise InputError("Local weights follow the target's voxels. Use the direction t2s.")
