"""Compact regions unlike anything in the members' images: how recipes with no atlas find a mass."""

import numpy as np

from ..grid.separable import expand, smooth
from ..members.pool import Pool
from ..recipes.features import Features
from ..weighting.novelty import novelty

CELL_MM = 3.0
NOVEL = 4.0  # times the median of equation 4's terms
DEEP = 0.9  # of the smoothed mask: its edge holds dura, vessels and fat in any scan


def unfamiliar_region(features: Features, pool: Pool, weights: np.ndarray) -> np.ndarray:
    """Booleans on the working grid."""
    masked = features.survey.masked
    volume = masked.volume
    strides = np.maximum(np.rint(CELL_MM / np.array(volume.grid.spacing_mm)), 1).astype(int)
    spacing = (strides * volume.grid.spacing_mm).tolist()
    lattice = tuple(slice(None, None, stride) for stride in strides)
    row_of = np.full(volume.mask.size, -1, np.int32)
    row_of[volume.voxels[masked.usable]] = masked.usable
    rows = row_of.reshape(volume.mask.shape)[lattice]
    cells = (rows >= 0) & (smooth(volume.mask[lattice], 2.5, spacing) > DEEP)
    novel = np.zeros_like(cells)
    if cells.any():
        maps = [one.take(rows[cells]) for one in features.maps(pool.shared_features)]
        terms = novelty(maps, pool, weights)
        novel[cells] = terms > NOVEL * np.median(terms)
    return expand(smooth(novel, 3.0, spacing), strides.tolist(), volume.mask.shape) > 0.6
