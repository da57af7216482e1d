"""Places in a scan that look like nothing in the members' images, such as a mass."""

from dataclasses import dataclass

import numpy as np

from ..classes import TISSUES
from ..grid.masked_scan import DescribedScan
from ..grid.separable import smooth
from ..weighting.novelty import novelty
from ..weighting.target import Target

CELL_MM = 3.0
NOVEL = 4.0  # times the median of equation 4's terms
DEEP = 0.9  # of the smoothed mask: its edge holds dura, vessels and fat in any scan
MIDLINE_MM = 4.0
WHITE = 2  # the index of WM among the tissues


@dataclass(frozen=True)
class Anomalies:
    solid_ml: float = 0.0
    """Compact regions in which most voxels are unlike any that the members saw."""
    enhancing_ml: float = 0.0
    """On T1, such voxels that are much brighter than white matter, however scattered."""
    one_sided_ml: float = 0.0
    """Regions with no white matter, whose mirror image is mostly white matter."""

    @classmethod
    def find(cls, described: DescribedScan, target: Target, weights: np.ndarray) -> "Anomalies":
        volume, heaviest = described.volume, target.members[int(weights.argmax())]
        strides = np.maximum(np.rint(CELL_MM / np.array(volume.grid.spacing_mm)), 1).astype(int)
        spacing = (strides * volume.grid.spacing_mm).tolist()
        lattice = tuple(slice(None, None, stride) for stride in strides)
        row_of = np.full(volume.mask.size, -1, np.int32)
        row_of[volume.voxels[described.usable]] = described.usable
        rows = row_of.reshape(volume.mask.shape)[lattice]
        cells = (rows >= 0) & (smooth(volume.mask[lattice], 2.5, spacing) > DEEP)
        if not cells.any() or heaviest.classes != TISSUES:
            return cls()  # in another task, the unusual region may be the very thing to find

        def pooled(flags: np.ndarray, sigma_mm: float) -> np.ndarray:
            painted = np.zeros(cells.shape, np.float32)
            painted[cells] = flags
            return smooth(painted, sigma_mm, spacing)

        values = described.features.values[:, rows[cells]]
        terms = novelty(values, target, weights)
        novel = terms > NOVEL * np.median(terms)
        _, grey, white = heaviest.levels
        above_white = (values[0] - white) / (abs(white - grey) + 1e-6)
        enhancing = novel & (above_white > 0.7) & (heaviest.contrast[-1] == WHITE)
        one_sided = np.zeros_like(novel)
        if (findings := described.features.findings) is not None:
            here = np.array(np.nonzero(cells)) * strides[:, None]
            there = findings.mirrored(here)
            # The venous sinuses of the midline are black on PD and T2, and blacker than simulated.
            novel &= np.linalg.norm(volume.grid.axes_mm @ (there - here), axis=0) > 2 * MIDLINE_MM
            # The atlas bends to fit a mass of tissue-like brightness. The other side does not.
            twins = tuple(np.rint(there / strides[:, None]).astype(int))
            whiteness = pooled(np.abs(above_white) < 0.5, 4.5)
            opposite = whiteness.take(np.ravel_multi_index(twins, cells.shape, mode="clip"))
            one_sided = (pooled(np.abs(above_white) >= 0.5, 4.5)[cells] > 0.85) & (opposite > 0.6)
        regions = pooled(novel, 3.0) > 0.6, enhancing, one_sided
        return cls(*(float(region.sum() * np.prod(spacing) / 1000) for region in regions))
