"""Intensities on the scan's own tissue scale, and the atlas at each voxel."""

import numpy as np

from ..brain.atlas import bundled_atlas
from ..brain.survey import Survey
from ..brain.tissues import tissue_priors
from ..grid.derivatives import gradient_magnitude
from ..grid.lattice import Lattice
from ..grid.separable import smooth

APPEARANCE = (
    "intensity",
    "smoothed intensity",
    "gradient",
    "local contrast",
    "mask density",
    "contrast code",
    "thickness code",
)
ATLAS = (
    *("rim prior", "ventricle prior", "cortex prior", "nuclei prior", "white matter prior"),
    *("atlas height", "atlas depth", "atlas distance from midline"),
)
POSITION_MM = 50.0


def appearance_maps(survey: Survey, invert: bool, contrast: str | None) -> np.ndarray:
    volume, model, sign = survey.masked.volume, survey.model, -1 if invert else 1
    spacing, (fluid, grey, white) = volume.grid.spacing_mm, model.tissues.levels(contrast)
    # Outside the mask lies CSF, so that a tight mask and a loose one give the same features.
    image = np.where(model.signal.mask, model.corrected, np.float32(fluid))
    image = model.tissues.scaled(image, contrast)
    image *= sign
    values = np.empty((len(APPEARANCE), len(volume.voxels)), np.float32)
    values[0] = volume.rows(image)
    smoothed = smooth(image, 1.0, spacing)
    values[1], values[2] = volume.rows(smoothed), gradient_magnitude(smoothed, volume)
    values[3] = values[0] - volume.rows(smooth(image, 2.0, spacing))
    values[4] = volume.rows(smooth(model.signal.mask, 2.0, spacing))
    values[5] = contrast_code(fluid, grey, white) * sign
    values[6] = 0.3 * np.log(max(spacing))  # lets distances prefer members with such slices
    return values


def contrast_code(fluid: float, grey: float, white: float) -> float:
    """What the tissue scale hides: which tissue is the brighter, and how far CSF stands out.

    It is the same at every voxel, so only distances see it. It keeps T2 members from PD scans,
    and FLAIR members, which swap grey and white, from a T1 scan with bright vessels.
    """
    standing_out = abs(2 * fluid - grey - white) / (abs(white - grey) + 1e-30)
    return (1.5 + 0.4 * float(np.log(np.clip(standing_out, 2, 12)))) * (1 if white > grey else -1)


def atlas_maps(survey: Survey, invert: bool, contrast: str | None) -> np.ndarray:
    """The five priors and the three coordinates. They are smooth, so a lattice will do."""
    volume = survey.masked.volume
    lattice = Lattice(volume, 2.0)
    cells = lattice.smooth(lattice.share > 0, 1.5) > 0.002
    points = survey.model.placement(lattice.centres(cells))
    maps = [*tissue_priors(bundled_atlas().sharp.at(points)), *(points / POSITION_MM)]
    coarse = np.zeros(cells.shape, np.float32)
    values = np.empty((len(ATLAS), len(volume.voxels)), np.float32)
    for row, on_cells in zip(values, maps, strict=True):
        coarse[cells] = on_cells
        row[:] = volume.rows(lattice.expand(coarse))
    np.abs(values[-1], out=values[-1])
    return values
