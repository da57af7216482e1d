"""Equation 4's term at every voxel: what the members have seen nothing like."""

from collections.abc import Sequence

import numpy as np

from ..grid.sampling import vectors_at
from ..members.pool import Pool
from ..threads import blocks, thread_map
from .equations import nearest_squared_distances

POOLED_SAMPLES = 2000


def novelty(maps: Sequence[np.ndarray], pool: Pool, weights: np.ndarray) -> np.ndarray:
    """Each voxel's squared distance to a bag drawn from the members in proportion to weight.

    `maps` holds the features that the members share.
    """
    counts = np.ceil(weights * POOLED_SAMPLES - 0.5).astype(int)
    counts[weights.argmax()] += 1
    bag = np.vstack([pool.bag(index)[:count] for index, count in enumerate(counts) if count])
    terms = thread_map(
        lambda block: nearest_squared_distances(vectors_at(maps, block), bag),
        blocks(len(maps[0]), 2**16),
    )
    return np.concatenate(terms).astype(np.float32)
