"""Recipes: everything that members must share to be fused.

Stored members depend on a released recipe's features. Change them only under a new version.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

from ..errors import InputError
from .features import Features
from .paper import paper_features
from .volume import Volume


@dataclass(frozen=True)
class Recipe:
    name: str
    version: int
    describe: Callable[[Volume, bool], Features]
    """Takes the volume, and whether to invert it."""
    feature_count: int
    bag_features: int
    """How many of the leading features similarity compares."""
    samples: int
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
    bag_features=13,
    samples=10_000,
    trees=100,
    split_features=3,
    leaf_samples=1,
    bag_size=10_000,
    target_samples=10_000,
    power=10.0,
    ignores_far_members=False,
    brain=True,
)

GENERAL = replace(PAPER, name="general", brain=False, ignores_far_members=True)
BRAIN = replace(GENERAL, name="brain", brain=True)

RECIPES = {recipe.name: recipe for recipe in (BRAIN, GENERAL, PAPER)}


def recipe_named(name: str) -> Recipe:
    if name not in RECIPES:
        raise InputError(f"There is no recipe named {name!r}. Use {', '.join(RECIPES)}.")
    return RECIPES[name]
