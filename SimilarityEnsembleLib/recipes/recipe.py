"""Recipes: which features a new member reads, how its forest is grown, and how it is weighed."""

from dataclasses import dataclass, replace

import numpy as np

from ..brain.survey import Survey, survey_scan
from ..errors import InputError
from ..inputs.scan import ImageSource, Scan
from ..options import DEFAULT_POWER, DEFAULT_RECIPE, LESION_TASK, RECIPE_NAMES, TASKS, TISSUE_TASK
from .brain_features import APPEARANCE, ATLAS
from .candidates import candidates, likely_sample
from .companions import companion_features
from .features import Features
from .lesion_features import LESION_FEATURES, WITH_T1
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
    reach: float = 1.0
    """How far the horizon lies beyond the nearest member, in that member's distances."""
    task: str = TISSUE_TASK
    random_cuts: bool = False
    """Whether a split tries each of its features at one random value, as extra trees do."""

    def survey(self, scan: Scan, mask: ImageSource | None, exclude: ImageSource | None) -> Survey:
        how = {"finds_brain": self.finds_brain, "trims": self.uses_atlas}
        return survey_scan(scan, mask=mask, exclude=exclude, **how)

    def features_for(self, features: Features) -> tuple[str, ...]:
        """What a new member of this scan reads."""
        names = self.features + (self.flair_features if features.contrast == "FLAIR" else ())
        names += tuple(name for other in features.companions for name in companion_features(other))
        return names + (
            tuple(WITH_T1) if self.task == LESION_TASK and "T1" in features.companions else ()
        )

    def bag_rows(self, features: Features, count: int, seed: int) -> np.ndarray:
        """The sample that stands for a scan in distances, whether it is a source or the target."""
        masked = features.survey.masked
        if self.task == LESION_TASK and len(rows := candidates(features)) >= count:
            return likely_sample(features, rows, count, seed)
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

LESIONS = replace(
    BRAIN,
    name=LESION_TASK,
    version=1,
    task=LESION_TASK,
    features=(*LESION_FEATURES, *ATLAS),
    flair_features=(),
    samples=11_000,  # of what is no lesion
    trees=10,
    split_features=22,
    leaf_samples=2,
    random_cuts=True,
    bag_size=800,
    target_samples=2000,
    reach=2.0,  # one image shows few kinds of lesion, so more members must have a say
)

RECIPES = {recipe.name: recipe for recipe in (BRAIN, GENERAL, PAPER, LESIONS)}


def recipe_named(name: str, task: str = TISSUE_TASK) -> Recipe:
    if task not in TASKS:
        raise InputError(f"There is no task named {task!r}. Use {' or '.join(TASKS)}.")
    if name not in RECIPES:
        raise InputError(f"There is no recipe named {name!r}. Use {', '.join(RECIPE_NAMES)}.")
    if task == LESION_TASK and name not in (DEFAULT_RECIPE, LESIONS.name):
        raise InputError(f"Lesion members have a recipe of their own. Leave out the recipe {name}.")
    return LESIONS if task == LESION_TASK else RECIPES[name]
