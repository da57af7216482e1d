"""What lies within several millimetres of a voxel. It tells tissues apart where intensity fails.

On a routine FLAIR, cortex is hardly brighter than white matter, and a lesion is brighter than both.
But cortex borders on fluid, and stands out from the tissue near it.
"""

import numpy as np

from ..brain.survey import Survey
from ..brain.tissues import FLUID_BEYOND
from ..grid.lattice import Lattice
from ..grid.separable import smooth

SURROUNDINGS = ("fluid within 1 mm", "fluid within 4 mm", "tissue contrast")
STEP_MM = 2.0


def surroundings_maps(survey: Survey, invert: bool, contrast: str | None) -> np.ndarray:
    volume, model = survey.masked.volume, survey.model
    (fluid, grey, white), spacing = model.tissues.levels(contrast), volume.grid.spacing_mm
    scaled = model.tissues.scaled(volume.rows(model.corrected), contrast)
    towards_fluid = scaled if fluid > (grey + white) / 2 else -scaled
    solid = np.clip((1 + FLUID_BEYOND - towards_fluid) / 2, 0, 1) * volume.rows(model.signal.mask)
    tissue, weighted = volume.paint(solid), volume.paint(solid * np.clip(scaled, -2, 2))
    near, near_sum = (volume.rows(smooth(one, 1.1, spacing)) for one in (tissue, weighted))
    lattice = Lattice(volume, STEP_MM)
    wide, wide_sum = (
        volume.rows(lattice.expand(lattice.smooth(lattice.shrink(one), 4.5)))
        for one in (tissue, weighted)
    )
    standing_out = (near_sum / (near + 0.02) - wide_sum / (wide + 0.02)) * (-0.5 if invert else 0.5)
    return np.array([1 - near, 1 - wide, standing_out])
