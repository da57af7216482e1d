"""What the survey of a brain says about the scan's quality."""

from dataclasses import dataclass

import numpy as np

from ..prepare.volume import Volume
from .atlas import STEP_MM, VENTRICLES, bundled_atlas
from .lattice import Lattice
from .survey import Survey


@dataclass(frozen=True)
class Findings:
    coverage: float
    """The share of the atlas's brain that the mask covers."""
    uneven_slices: bool
    bias: float
    """The standard deviation of the log bias field."""
    information: float

    @classmethod
    def of(cls, volume: Volume, survey: Survey) -> "Findings":
        lattice = Lattice(volume, 4.0)
        cells = lattice.share > 0
        atlas, affine = bundled_atlas(), survey.placement.affine
        brain = atlas.sharp.at(affine[:, :3] @ lattice.centres(cells) + affine[:, 3:])
        cell_mm3 = abs(np.linalg.det(affine[:, :3])) * lattice.widths.prod()
        covered = brain[:, VENTRICLES:].sum(axis=1) @ lattice.share[cells] * cell_mm3
        whole = atlas.blurred.values[..., VENTRICLES:].sum(dtype=float) * (2 * STEP_MM) ** 3
        bias = float(survey.tissues.log_field.take(volume.voxels[::101]).std())
        return cls(float(covered / whole), survey.uneven_slices, bias, survey.placement.information)
