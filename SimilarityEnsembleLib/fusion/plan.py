"""Which trees to walk, in which stage."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

STAGES = (8, 14, 24, 40, 64, 100, 160, 250, 380, 560, 800, 1150, 1650, 2400)


@dataclass(frozen=True)
class Patience:
    """How long a voxel whose label is in doubt goes on hearing trees."""

    margin_errors: float
    """The lead, in standard errors, that settles its label."""
    enough: float
    """The worth at which a voxel that is still in doubt is a tie."""


USUAL = Patience(margin_errors=1.5, enough=3000)


@dataclass(frozen=True)
class Draw:
    trees: dict[int, list[tuple[int, float]]]
    """For each member, its trees to walk and how much each adds to the sum so far."""
    worth: float
    """How many independent random trees would come as near to the full sum as the sum so far."""

    @property
    def size(self) -> int:
        return sum(map(len, self.trees.values()))


def every_tree(weights: np.ndarray, sizes: Sequence[int]) -> Draw:
    return _draw(np.repeat(weights / sizes, sizes), sizes, np.inf)


def staged_draws(
    weights: np.ndarray, sizes: Sequence[int], patience: Patience = USUAL
) -> list[Draw]:
    """Stages in which every member's count of trees so far is in proportion to its weight."""
    masses = np.repeat(weights / sizes, sizes)
    firsts = np.cumsum(sizes) - sizes
    # A golden-ratio sequence covers the members' cumulative weights evenly at every length.
    points = (0.5 + np.arange(STAGES[-1]) * (np.sqrt(5) - 1) / 2) % 1
    picks = np.searchsorted(np.cumsum(weights)[:-1], points, side="right")
    turns = np.arange(len(masses)) - np.repeat(firsts, sizes)
    draws: list[Draw] = []
    counted = np.zeros(len(masses))
    for total in STAGES:
        # A member that runs out of trees starts again at its first.
        rounds, extra = np.divmod(np.bincount(picks[:total], minlength=len(sizes)), sizes)
        counts = np.repeat(rounds, sizes) + (turns < np.repeat(extra, sizes))
        worth = 1 / max(float(np.sum((counts / total - masses) ** 2)), 1e-12)
        if total >= np.count_nonzero(masses):  # topping each tree up to its share costs no more
            return [*draws, _draw(masses * total - counted, sizes, np.inf)]
        draws.append(_draw(counts - counted, sizes, worth))
        counted = counts
        if worth >= patience.enough:
            break
    return draws


def _draw(amounts: np.ndarray, sizes: Sequence[int], worth: float) -> Draw:
    """`amounts` has one value for every tree of every member."""
    trees = {}
    for member, own in enumerate(np.split(amounts, np.cumsum(sizes)[:-1])):
        if own.any():
            trees[member] = [(tree, float(own[tree])) for tree in np.flatnonzero(own).tolist()]
    return Draw(trees, worth)
