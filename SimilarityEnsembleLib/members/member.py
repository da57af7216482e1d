"""A member: all that is kept of one training image."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..classes import TISSUES, Classes
from ..hashing import content_hash
from ..recipes.recipe import Recipe
from .forest import Forest


def neutral_name(member_id: str) -> str:
    return f"member {member_id[:6]}"


@dataclass(frozen=True)
class Member:
    id: str
    """A hash of the image, labels and settings that it was trained on."""
    image_hash: str
    name: str
    study: str
    recipe: Recipe
    recipe_version: int
    """As it was at training."""
    features: tuple[str, ...]
    """The columns of its bag, which its forest reads. The first is a normalised intensity."""
    contrasts: tuple[str, ...]
    """Of the images that it was trained on, and so needs. Empty if that is not known.

    It works on the first, and reads the others beside it.
    """
    signature: tuple[float, ...]
    """What a scan's contrast is recognised by. Empty for recipes without the atlas."""
    classes: Classes
    shares: tuple[float, ...]
    """Each class's share of the mask."""
    levels: tuple[float, ...]
    """Each class's median of the first feature."""
    rim_shares: tuple[float, ...]
    """Each class's share of the labels near the mask's surface."""
    settings: dict[str, int | bool]
    bag: np.ndarray
    """float16 (samples, features), in random order."""
    bag_labels: np.ndarray
    """(samples,) class indices, with -1 for unlabelled. Tuning p scores on them."""
    forest: Forest

    @property
    def task(self) -> str:
        return self.recipe.task

    @property
    def digest(self) -> str:
        """Tells apart two members with one id, as versions with other estimates can train."""
        return content_hash(self.forest.sizes, self.bag[:50])

    def bag_of(self, features: Sequence[str]) -> np.ndarray:
        """float32 (samples, features)."""
        columns = [self.features.index(name) for name in features]
        return self.bag.take(columns, axis=1).astype(np.float32)

    def tissue_levels(self, classes: Classes) -> tuple[float, ...]:
        """The levels of CSF, GM and WM: of each, that of its largest class."""
        largest = (max(classes.indices_in(t), key=self.shares.__getitem__) for t in TISSUES)
        return tuple(self.levels[index] for index in largest)
