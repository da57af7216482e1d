"""Recipes: everything that members must share to be fused.

Stored members depend on a released recipe's features. Change them only under a new version.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

from ..errors import InputError
from ..grid.working_volume import WorkingVolume
from ..options import DEFAULT_POWER
from .brain_features import NAMES, brain_features
from .features import Features
from .paper_features import paper_features


@dataclass(frozen=True)
class Recipe:
    name: str
    version: int
    describe: Callable[[WorkingVolume, bool], Features]
    """Takes the volume, and whether to invert it."""
    feature_count: int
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
    brain: bool
    """Whether scans are heads, to be stripped if they are not already."""


PAPER = Recipe(
    name="paper",
    version=1,
    describe=paper_features,
    feature_count=13,
    samples=10_000,
    least_class_samples=0,
    trees=100,
    split_features=3,
    leaf_samples=1,
    bag_size=10_000,
    target_samples=10_000,
    power=10.0,
    ignores_far_members=False,
    brain=True,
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
    brain=False,
)

BRAIN = Recipe(
    name="brain",
    version=1,
    describe=brain_features,
    feature_count=len(NAMES),
    samples=20_000,
    least_class_samples=300,
    trees=24,
    split_features=4,
    leaf_samples=6,
    bag_size=1500,
    target_samples=3000,
    power=DEFAULT_POWER,
    ignores_far_members=True,
    brain=True,
)

RECIPES = {recipe.name: recipe for recipe in (BRAIN, GENERAL, PAPER)}


def recipe_named(name: str) -> Recipe:
    if name not in RECIPES:
        raise InputError(f"There is no recipe named {name!r}. Use {', '.join(RECIPES)}.")
    return RECIPES[name]
