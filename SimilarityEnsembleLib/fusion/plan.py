"""Which trees to walk, in which stage."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

STAGES = (8, 16, 28, 48, 80, 128, 224, 384, 640, 1024, 1600)
NEGLIGIBLE = 0.002  # the lightest members, with this much weight together, may be left out


@dataclass(frozen=True)
class Draw:
    trees: dict[int, list[tuple[int, float]]]
    """For each member, its trees to walk and how much each counts."""
    total: int | None
    """Trees drawn up to and with this stage. None: this stage is the whole sum by itself."""

    @property
    def size(self) -> int:
        return sum(map(len, self.trees.values()))


def every_tree(weights: np.ndarray, sizes: Sequence[int]) -> Draw:
    trees = {
        member: [(tree, float(weights[member]) / sizes[member]) for tree in range(sizes[member])]
        for member in np.flatnonzero(weights).tolist()
    }
    return Draw(trees, None)


def staged_draws(weights: np.ndarray, sizes: Sequence[int]) -> list[Draw]:
    """Stages in which every member's count of trees so far is in proportion to its weight."""
    by_weight = np.argsort(weights, kind="stable")
    heavy = weights.copy()
    heavy[by_weight[np.cumsum(weights[by_weight]) < NEGLIGIBLE]] = 0
    whole = sum(sizes[member] for member in np.flatnonzero(heavy).tolist())
    # A golden-ratio sequence covers the members' cumulative weights evenly at every length.
    points = (0.5 + np.arange(STAGES[-1]) * (np.sqrt(5) - 1) / 2) % 1
    picks = np.searchsorted(np.cumsum(weights)[:-1], points, side="right").tolist()
    draws: list[Draw] = []
    used: Counter[int] = Counter()
    for start, total in zip((0, *STAGES), STAGES, strict=False):
        if total >= whole:
            return [*draws, every_tree(heavy, sizes)]
        trees = {}
        for member, count in Counter(picks[start:total]).items():
            # A member that runs out of trees starts again at its first.
            repeats = Counter((used[member] + step) % sizes[member] for step in range(count))
            trees[member] = [(tree, float(times)) for tree, times in repeats.items()]
            used[member] += count
        draws.append(Draw(trees, total))
    return draws
