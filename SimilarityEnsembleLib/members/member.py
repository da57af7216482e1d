"""A member: all that is kept of one training image."""

from dataclasses import dataclass

import numpy as np

from ..classes import Classes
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
    classes: Classes
    shares: tuple[float, ...]
    """Each class's share of the mask."""
    levels: tuple[float, ...]
    """Each class's median normalised intensity."""
    rim_shares: tuple[float, ...]
    """Each class's share of the labels near the mask's surface."""
    settings: dict[str, int | bool]
    bag: np.ndarray
    """float16 (samples, features), in random order."""
    bag_labels: np.ndarray
    """(samples,) class indices, with -1 for unlabelled. Tuning p scores on them."""
    forest: Forest

    @property
    def contrast(self) -> tuple[int, ...]:
        """The classes from darkest to brightest, which tells T1 from T2 from FLAIR."""
        return tuple(int(index) for index in np.argsort(self.levels, kind="stable"))
