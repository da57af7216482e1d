"""When a voxel has heard enough trees."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .plan import USUAL, Draw, Patience

PILOT_VOXELS = 1500
MEAN_DIFFERENCE = 0.018  # from the full sum, over voxels and classes
TOLERANCES = tuple(0.12 * 0.92**step for step in range(30))


@dataclass(frozen=True)
class Rule:
    """A voxel is settled once its label's lead is clear and its probabilities are precise."""

    tolerance: float = 0.0
    """The largest standard error of a probability."""
    patience: Patience = USUAL

    def in_doubt(self, means: np.ndarray, trees: float) -> np.ndarray:
        """Which voxels need more, after a sum that is worth this many independent trees."""
        if trees == np.inf:
            return np.zeros(means.shape[1], bool)
        first, second = np.zeros_like(means[:2])
        for probability in means[:-1]:
            second = np.maximum(second, np.minimum(first, probability))
            first = np.maximum(first, probability)
        # The variance between trees, summed over classes. Twice it bounds that of the lead. A few
        # trees can agree by chance, so a little is added that fades as trees accumulate.
        variance = means[-1] - (means[:-1] ** 2).sum(axis=0) + 0.5 / trees
        close = (first - second) ** 2 * trees <= self.patience.margin_errors**2 * 2 * variance
        return close | (variance > 2 * self.tolerance**2 * trees)


def mean_votes(sums: np.ndarray) -> np.ndarray:
    """Sums (voxels, classes + 1) as (classes + 1, voxels): probabilities, then the mean square."""
    means = np.array(sums.T, order="C")
    means /= np.maximum(means[:-1].sum(axis=0), 1e-30)
    return means


def calibrate(pilot: Sequence[np.ndarray], draws: Sequence[Draw], patience: Patience) -> Rule:
    """The laxest rule that keeps the pilot's probabilities near those of its last stage.

    Trees that vote all or nothing need a stricter rule than trees with soft leaves.
    """
    final = pilot[-1]
    for tolerance in TOLERANCES:
        rule, answer = Rule(tolerance, patience), final
        for means, draw in reversed(list(zip(pilot, draws, strict=True))):
            answer = np.where(rule.in_doubt(means, draw.worth), answer, means)
        if np.abs(answer - final)[:-1].mean() <= MEAN_DIFFERENCE:
            break
    return rule
