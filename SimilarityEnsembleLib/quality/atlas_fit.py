"""What the fit of the atlas to a brain says about the scan's quality."""

from dataclasses import dataclass

import numpy as np

from ..brain.atlas import STEP_MM, VENTRICLES, bundled_atlas
from ..brain.model import BrainModel
from ..brain.tissues import RIM, TissueModel
from ..grid.lattice import Lattice


@dataclass(frozen=True)
class AtlasFit:
    coverage: float
    """The share of the atlas's brain that the mask covers."""
    uneven_slices: bool
    likeness: float
    """The share of the intensities' variance that the atlas explains: 0 for noise."""

    affine: np.ndarray
    """(3, 4), from working voxel indices to the atlas."""

    def mirrored(self, indices: np.ndarray) -> np.ndarray:
        """The working voxel indices (3, n) on the other side of the brain's midline."""
        matrix, shift = self.affine[:, :3], self.affine[:, 3:]
        return np.linalg.solve(matrix, (matrix @ indices + shift) * [[1], [1], [-1]] - shift)

    @classmethod
    def of(cls, model: BrainModel) -> "AtlasFit":
        lattice = Lattice(model.signal, 4.0)
        cells = lattice.share > 0
        atlas, affine = bundled_atlas(), model.placement.affine
        brain = atlas.sharp.at(affine[:, :3] @ lattice.centres(cells) + affine[:, 3:])
        cell_mm3 = abs(np.linalg.det(affine[:, :3])) * lattice.widths.prod()
        covered = brain[:, VENTRICLES:].sum(axis=1) @ lattice.share[cells] * cell_mm3
        whole = atlas.blurred.values[..., VENTRICLES:].sum(dtype=float) * (2 * STEP_MM) ** 3
        return cls(float(covered / whole), model.uneven_slices, _likeness(model.tissues), affine)


def _likeness(tissues: TissueModel) -> float:
    inner = tissues.priors[RIM] < 0.3
    values = np.exp(tissues.samples[inner], dtype=float)
    if len(values) < 100 or values.var() == 0:
        return 0.0
    values = np.clip(values, *np.percentile(values, [1, 99]))
    priors = tissues.priors[:, inner].T
    explained = priors @ np.linalg.lstsq(priors, values, rcond=None)[0]
    return float(explained.var() / (values.var() + 1e-300))
