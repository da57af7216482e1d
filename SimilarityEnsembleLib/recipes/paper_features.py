"""The paper's normalisation and its 13 features."""

import numpy as np

from ..brain.survey import Survey
from ..grid.derivatives import gradient_magnitude, laplacian
from ..grid.n4 import n4_corrected
from ..grid.separable import smooth
from ..threads import thread_map

SCALES_MM = (1.0, 2.0, 3.0)
PAPER_FEATURES = (
    "percentile intensity",
    *(
        f"percentile {kind} at {scale:g} mm"
        for scale in SCALES_MM
        for kind in ("intensity", "gradient", "Laplacian")
    ),
    *("superior position", "posterior position", "left position"),
)


def match_percentiles(values: np.ndarray) -> np.ndarray:
    """Map the 4th percentile to 0 and the 96th to 1."""
    low, high = np.percentile(values, [4, 96])
    return ((values - low) / ((high - low) or np.ptp(values) or 1)).astype(np.float32)


def paper_maps(survey: Survey, invert: bool, contrast: str | None) -> np.ndarray:
    """Intensity; then smoothed intensity, gradient and |Laplacian| at each scale; then position."""
    volume = survey.masked.volume
    corrected = n4_corrected(volume)
    values = np.empty((len(PAPER_FEATURES), len(corrected)), np.float32)
    values[0] = match_percentiles(-corrected if invert else corrected)
    image = volume.paint(values[0])

    def fill(task: int) -> None:
        if task == len(SCALES_MM):
            values[10:] = volume.positions()
            return
        smoothed = smooth(image, SCALES_MM[task], volume.grid.spacing_mm)
        values[1 + 3 * task] = volume.rows(smoothed)
        values[2 + 3 * task] = gradient_magnitude(smoothed, volume)
        values[3 + 3 * task] = np.abs(laplacian(smoothed, volume))

    thread_map(fill, range(len(SCALES_MM) + 1))
    return values
