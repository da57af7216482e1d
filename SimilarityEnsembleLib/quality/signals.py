"""What is measured on a scan and its members to judge the result. It needs no labels."""

from dataclasses import dataclass

import numpy as np

from ..threads import serial_blas, thread_map
from ..weighting.equations import nearest_squared_distances
from ..weighting.target import Target

VOTING_TREES = 8
VOTING_SAMPLES = 3000
VOTERS = 16


@dataclass(frozen=True)
class Signals:
    remoteness: float
    """The distance to the nearest member, as a multiple of that member's distance to itself."""
    disagreement: float
    """How often a member, drawn by weight, gives a voxel another label than the ensemble."""
    doubt: float
    """The mean of 1 - the highest fused probability."""

    @classmethod
    def measure(cls, target: Target, weights: np.ndarray) -> "Signals":
        heaviest = np.argsort(-weights, kind="stable")[:VOTERS]
        heaviest = heaviest[weights[heaviest] > 0]
        shares, sample = (
            weights[heaviest] / weights[heaviest].sum(),
            target.vectors[:VOTING_SAMPLES],
        )
        forests = [target.pool.forests[index] for index in heaviest]
        votes = np.array(thread_map(lambda forest: forest.predict(sample, VOTING_TREES), forests))
        fused = np.einsum("m,msc->sc", shares, votes)
        dissent = (votes.argmax(axis=2) != fused.argmax(axis=1)).mean(axis=1)
        doubt = float(1 - fused.max(axis=1).mean())
        return cls(remoteness(target, weights > 0), float(shares @ dissent), doubt)


def remoteness(target: Target, among: np.ndarray | bool = True) -> float:
    """About 1 for a member's own image, whatever the recipe, the task or the size of the bags."""
    distances = np.where(among, target.distances("bag"), np.inf)
    bag = target.pool.bag(int(distances.argmin()))
    held = len(bag) // 5
    with serial_blas():
        own = nearest_squared_distances(bag[:held], bag[held:]).mean()
    return float(distances.min() / max(own, 1e-9))
