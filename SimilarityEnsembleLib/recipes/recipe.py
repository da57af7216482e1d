"""Recipes: which features a new member reads, how its forest is grown, and how it is weighed."""

from dataclasses import dataclass, replace

import numpy as np

from ..brain.survey import Survey, survey_scan
from ..errors import InputError
from ..grid.masked_scan import MaskedScan
from ..inputs.scan import ImageSource, Scan
from ..options import DEFAULT_POWER
from .brain_features import APPEARANCE, ATLAS
from .paper_features import PAPER_FEATURES
from .surroundings import SURROUNDINGS


@dataclass(frozen=True)
class Recipe:
    name: str
    version: int
    """Raised when the fields below change. Members of earlier versions still pool."""
    features: tuple[str, ...]
    """The first is a normalised intensity."""
    flair_features: tuple[str, ...]
    """What a member of a FLAIR scan reads as well. They do not help on the other contrasts."""
    samples: int
    least_class_samples: int
    """A class with fewer samples, such as a small lesion, is sampled again up to this."""
    trees: int
    split_features: int
    leaf_samples: int
    bag_size: int
    target_samples: int
    power: float
    ignores_far_members: bool
    """Whether equation 1's d_max is replaced by a horizon that the nearest member sets."""
    ignores_background: bool
    """Whether bags and targets leave out voxels that are 0, as in a loose mask."""
    finds_brain: bool
    """Whether scans are heads, to be stripped if they are not already."""
    uses_atlas: bool
    """Whether the atlas is fitted to the brain, and so can be asked how well it fits."""

    def survey(self, scan: Scan, mask: ImageSource | None, exclude: ImageSource | None) -> Survey:
        how = {"finds_brain": self.finds_brain, "trims": self.uses_atlas}
        return survey_scan(scan, mask=mask, exclude=exclude, **how)

    def features_for(self, contrast: str | None) -> tuple[str, ...]:
        return self.features + (self.flair_features if contrast == "FLAIR" else ())

    def bag_rows(self, masked: MaskedScan, count: int, seed: int) -> np.ndarray:
        """The sample that stands for a scan in distances, whether it is a source or the target."""
        return masked.sample(count, seed, masked.with_signal if self.ignores_background else None)


PAPER = Recipe(
    name="paper",
    version=1,
    features=PAPER_FEATURES,
    flair_features=(),
    samples=10_000,
    least_class_samples=0,
    trees=100,
    split_features=3,
    leaf_samples=1,
    bag_size=10_000,
    target_samples=10_000,
    power=10.0,
    ignores_far_members=False,
    ignores_background=False,
    finds_brain=True,
    uses_atlas=False,
)

GENERAL = replace(
    PAPER,
    name="general",
    samples=30_000,
    least_class_samples=300,
    trees=32,
    leaf_samples=2,
    bag_size=2000,
    target_samples=3000,
    power=3.0,
    ignores_far_members=True,
    finds_brain=False,
)

BRAIN = Recipe(
    name="brain",
    version=2,
    features=(*APPEARANCE, *ATLAS),
    flair_features=SURROUNDINGS,
    samples=20_000,
    least_class_samples=300,
    trees=24,
    split_features=4,
    leaf_samples=6,
    bag_size=1500,
    target_samples=3000,
    power=DEFAULT_POWER,
    ignores_far_members=True,
    ignores_background=True,
    finds_brain=True,
    uses_atlas=True,
)

RECIPES = {recipe.name: recipe for recipe in (BRAIN, GENERAL, PAPER)}


def recipe_named(name: str) -> Recipe:
    if name not in RECIPES:
        raise InputError(f"There is no recipe named {name!r}. Use {', '.join(RECIPES)}.")
    return RECIPES[name]
