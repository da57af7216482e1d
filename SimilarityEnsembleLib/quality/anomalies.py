"""Places in a scan that look like nothing in the members' images, such as a mass."""

from dataclasses import dataclass

import numpy as np

from ..grid.separable import smooth
from ..members.pool import Pool
from ..recipes.features import Features
from ..weighting.novelty import novelty
from .atlas_fit import AtlasFit

CELL_MM = 3.0
NOVEL = 4.0  # times the median of equation 4's terms
DEEP = 0.9  # of the smoothed mask: its edge holds dura, vessels and fat in any scan
MIDLINE_MM = 4.0


@dataclass(frozen=True)
class Anomalies:
    solid_ml: float = 0.0
    """Compact regions in which most voxels are unlike any that the members saw."""
    enhancing_ml: float = 0.0
    """On T1, such voxels that are much brighter than white matter, however scattered."""
    one_sided_ml: float = 0.0
    """Regions with no white matter, whose mirror image is mostly white matter."""

    @classmethod
    def find(
        cls, features: Features, fit: AtlasFit | None, pool: Pool, weights: np.ndarray
    ) -> "Anomalies":
        """For members whose classes cover the brain."""
        masked, heaviest = features.survey.masked, pool.members[int(weights.argmax())]
        volume = masked.volume
        strides = np.maximum(np.rint(CELL_MM / np.array(volume.grid.spacing_mm)), 1).astype(int)
        spacing = (strides * volume.grid.spacing_mm).tolist()
        lattice = tuple(slice(None, None, stride) for stride in strides)
        row_of = np.full(volume.mask.size, -1, np.int32)
        row_of[volume.voxels[masked.usable]] = masked.usable
        rows = row_of.reshape(volume.mask.shape)[lattice]
        cells = (rows >= 0) & (smooth(volume.mask[lattice], 2.5, spacing) > DEEP)
        if not cells.any():
            return cls()

        def pooled(flags: np.ndarray, sigma_mm: float) -> np.ndarray:
            painted = np.zeros(cells.shape, np.float32)
            painted[cells] = flags
            return smooth(painted, sigma_mm, spacing)

        names, picked = (heaviest.features[0], *pool.shared_features), rows[cells]
        intensity, *shared = (one.take(picked) for one in features.maps(names))
        terms = novelty(shared, pool, weights)
        novel = terms > NOVEL * np.median(terms)
        fluid, grey, white = heaviest.tissue_levels(pool.classes)
        above_white = (intensity - white) / (abs(white - grey) + 1e-6)
        enhancing = novel & (above_white > 0.7) & (white >= max(fluid, grey))
        one_sided = np.zeros_like(novel)
        if fit is not None:
            here = np.array(np.nonzero(cells)) * strides[:, None]
            there = fit.mirrored(here)
            # The venous sinuses of the midline are black on PD and T2, and blacker than simulated.
            novel &= np.linalg.norm(volume.grid.axes_mm @ (there - here), axis=0) > 2 * MIDLINE_MM
            # The atlas bends to fit a mass of tissue-like brightness. The other side does not.
            twins = tuple(np.rint(there / strides[:, None]).astype(int))
            whiteness = pooled(np.abs(above_white) < 0.5, 4.5)
            opposite = whiteness.take(np.ravel_multi_index(twins, cells.shape, mode="clip"))
            one_sided = (pooled(np.abs(above_white) >= 0.5, 4.5)[cells] > 0.85) & (opposite > 0.6)
        regions = pooled(novel, 3.0) > 0.6, enhancing, one_sided
        return cls(*(float(region.sum() * np.prod(spacing) / 1000) for region in regions))
