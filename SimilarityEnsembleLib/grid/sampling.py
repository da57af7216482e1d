"""Random samples that hold still: one voxel more in a mask changes one voxel of its sample."""

from collections.abc import Iterable

import numpy as np


def draw(places: np.ndarray, count: int, seed: int = 0) -> np.ndarray:
    """Positions in `places`, which holds distinct flat voxel indices: `count`, in random order.

    Each place gets a ticket from a hash of itself and the seed, and the lowest tickets win.
    """
    tickets = places.astype(np.uint32)
    for salt in np.random.default_rng(seed).integers(2**32, size=2, dtype=np.uint32):
        tickets += salt
        tickets *= np.uint32(2654435761)  # 2^32 over the golden ratio
        tickets ^= tickets >> np.uint32(15)
    # Tickets are uniform, so nearly all of the losers can be dropped before sorting.
    limit = min((1.2 * count + 200) / max(len(places), 1), 1) * (2**32 - 1)
    likely = np.flatnonzero(tickets <= np.uint32(limit))
    return likely[np.argsort(tickets[likely])[:count]]


def vectors_at(maps: Iterable[np.ndarray], rows: np.ndarray | slice) -> np.ndarray:
    """(rows, maps), from maps that each have one value for every row."""
    picked = [one[rows] if isinstance(rows, slice) else one.take(rows) for one in maps]
    return np.ascontiguousarray(np.array(picked).T)
