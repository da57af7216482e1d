"""Equation 4's term at every voxel: what the members have seen nothing like."""

import numpy as np

from ..threads import blocks, thread_map
from .equations import nearest_squared_distances
from .target import Target

POOLED_SAMPLES = 2000


def novelty(values: np.ndarray, target: Target, weights: np.ndarray) -> np.ndarray:
    """Each voxel's squared distance to a bag pooled from the members in proportion to weight."""
    counts = np.ceil(weights * POOLED_SAMPLES - 0.5).astype(int)
    counts[weights.argmax()] += 1
    pairs = zip(target.members, counts, strict=True)
    pooled = np.vstack([target.bag(member)[:count] for member, count in pairs])
    terms = thread_map(
        lambda block: nearest_squared_distances(values[:, block].T, pooled),
        blocks(values.shape[1], 2**16),
    )
    return np.concatenate(terms).astype(np.float32)
