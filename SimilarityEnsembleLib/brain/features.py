"""The default recipe's 14 features: intensities on the scan's own tissue scale, and the atlas."""

import numpy as np

from ..prepare.derivatives import gradient_magnitude
from ..prepare.features import Features
from ..prepare.separable import smooth
from ..prepare.volume import Volume
from ..threads import thread_map
from .atlas import bundled_atlas
from .findings import Findings
from .lattice import Lattice
from .survey import Survey, survey_brain
from .tissues import tissue_priors

NAMES = (
    "intensity",  # grey and white matter lie at -1 and 1, the darker first
    "fluid scale",  # grey matter lies at 0, and CSF at -2 or 2
    "smoothed intensity",
    "gradient",
    "local contrast",
    "mask density",
    *("rim prior", "ventricle prior", "cortex prior", "nuclei prior", "white matter prior"),
    *("atlas height", "atlas depth", "atlas distance from midline"),
)
LIMIT = 9.0  # of the intensity, so that a few bright vessels cannot rule a distance
POSITION_MM = 50.0


def brain_features(volume: Volume, invert: bool) -> Features:
    survey = survey_brain(volume)
    fluid, grey, white = survey.tissues.levels()
    middle = (grey + white) / 2
    half_gap = abs(white - grey) / 2 + 0.03 * float(np.exp(survey.tissues.samples).std()) + 1e-30
    unit = -half_gap if invert else half_gap
    # Outside the mask lies CSF, so that a tight mask and a loose one give the same features.
    image = np.where(volume.mask, survey.corrected, np.float32(fluid))
    image = np.clip((image - middle) / unit, -LIMIT, LIMIT, out=image)
    spacing = volume.grid.spacing_mm
    values = np.empty((len(NAMES), len(volume.voxels)), np.float32)

    def appearance() -> None:
        values[0] = volume.rows(image)
        # On PD scans CSF is as bright as grey matter, and cannot set a scale.
        reach = max(abs(fluid - grey) / half_gap, 3.0)
        values[1] = (values[0] - (grey - middle) / unit) * (2 / reach)
        smoothed = smooth(image, 1.0, spacing)
        values[2], values[3] = volume.rows(smoothed), gradient_magnitude(smoothed, volume)
        values[4] = values[0] - volume.rows(smooth(image, 2.0, spacing))
        values[5] = volume.rows(smooth(volume.mask, 2.0, spacing))

    thread_map(lambda task: task(), [appearance, lambda: _atlas_maps(volume, survey, values[6:])])
    return Features(values, Findings.of(volume, survey))


def _atlas_maps(volume: Volume, survey: Survey, out: np.ndarray) -> None:
    """Fill the five priors and the three coordinates. They are smooth, so a lattice will do."""
    lattice = Lattice(volume, 2.0)
    cells = lattice.smooth(lattice.share > 0, 1.5) > 0.002
    points = survey.placement(lattice.centres(cells))
    maps = [*tissue_priors(bundled_atlas().sharp.at(points)), *(points / POSITION_MM)]
    coarse = np.zeros(cells.shape, np.float32)
    for row, values in zip(out, maps, strict=True):
        coarse[cells] = values
        row[:] = volume.rows(lattice.expand(coarse))
    np.abs(out[-1], out=out[-1])
