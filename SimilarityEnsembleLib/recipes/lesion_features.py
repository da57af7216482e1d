"""How a voxel of a FLAIR stands out from white matter, from cortex and from what is around it.

Each feature is scaled to vary about as much as the atlas's, since distances weigh all alike.
"""

from collections.abc import Callable

import numpy as np
from scipy import ndimage

from ..brain.atlas import lesion_atlas
from ..brain.model import BrainModel
from ..brain.survey import Survey
from ..brain.tissues import GREY, WHITE_MATTER
from ..grid.derivatives import gradient_magnitude
from ..grid.lattice import Lattice
from ..grid.separable import smooth
from ..threads import thread_map

LESION_FEATURES = (
    *("brightness", "brightness at 1 mm", "brightness at 2 mm", "brightness ratio"),
    *("brightness gradient", "roughness", "darkness within 1 mm", "darkness within 3 mm"),
    *("excess within 2 mm", "excess within 4 mm", "excess over cortex", "excess over white matter"),
    *("peak within 2 mm", "share of peak within 2 mm", "prominence within 2 mm"),
    *("peak within 4 mm", "share of peak within 4 mm", "prominence within 4 mm"),
    *("depth in the mask", "white matter nearby", "lesion prior", "slice code"),
)
WITH_T1: dict[str, tuple[tuple[str, str], Callable[[np.ndarray, np.ndarray], np.ndarray]]] = {
    "brightness beyond the T1's darkness": (("brightness at 1 mm", "T1 intensity at 1 mm"), np.add),
    "excess within the T1's white matter": (
        ("excess over white matter", "T1 white matter within 3 mm"),
        np.multiply,
    ),
    "prominence within the T1's white matter": (
        ("prominence within 4 mm", "T1 white matter within 3 mm"),
        np.multiply,
    ),
}
"""Made of two other features, for what no single split could ask."""
UNIT = 4.0  # of the brightness below, in one of the feature
STEP_MM = 2.0


def brightness_scale(model: BrainModel) -> tuple[float, float]:
    """The corrected intensities of brightness 0 and 1. The brightest cortex is at about 1.75.

    Cortex is measured smoothed, so that noise and sharpening do not count.
    """
    fluid, _, white = model.tissues.levels("FLAIR")
    volume, corrected = model.signal, model.corrected
    tissue = np.clip(2.5 * (corrected - fluid) / np.float32(white - fluid + 1e-30) - 1.25, 0, 1)
    sums, shares = (
        smooth(one, 1.2, volume.grid.spacing_mm) for one in (corrected * tissue, tissue)
    )
    voxels = volume.voxels[:: len(volume.voxels) // 60_000 + 1]
    voxels = voxels[tissue.take(voxels) >= min(0.9, tissue.take(voxels).max())]
    cortex = model.priors(np.array(np.unravel_index(voxels, tissue.shape)))[GREY] ** 3 + 1e-9
    values = sums.take(voxels) / (shares.take(voxels) + 1e-3)
    gap = max(
        np.percentile(values, 95, weights=cortex, method="inverted_cdf") - white, 0.05 * white
    )
    return float(white + 0.12 * gap), float(white + 0.62 * gap)


def lesion_maps(survey: Survey, invert: bool, contrast: str | None) -> np.ndarray:
    volume, model = survey.masked.volume, survey.model
    spacing, rows, lattice = volume.grid.spacing_mm, volume.rows, Lattice(volume, STEP_MM)
    zero, one = brightness_scale(model)
    image = np.clip((model.corrected - np.float32(zero)) / np.float32(one - zero), -6, 12)
    image[~model.signal.mask] = -6
    solid, raised = np.clip(image / 2 + 2, 0, 1), np.maximum(image, -1.5)
    sharp, soft = smooth(raised, 0.6, spacing), smooth(raised, 1.0, spacing)
    own = rows(sharp)
    cells = lattice.smooth(lattice.share > 0, 1.5) > 0.002
    priors, lesion_prior = np.zeros((5, *cells.shape), np.float32), np.zeros_like(lattice.share)
    priors[:, cells] = model.priors(lattice.centres(cells))
    lesion_prior[cells] = lesion_atlas().prior(model.placement(lattice.centres(cells)))

    def wide(coarse: np.ndarray, sigma_mm: float) -> np.ndarray:
        return rows(lattice.expand(lattice.smooth(coarse, sigma_mm)))

    def excess(
        values: np.ndarray, weights: np.ndarray, sigma_mm: float, where: np.ndarray
    ) -> np.ndarray:
        sums, shares = (lattice.shrink(array) * where for array in (values * weights, weights))
        mean = lattice.smooth(sums, sigma_mm) / (lattice.smooth(shares, sigma_mm) + 0.01)
        return (own - rows(lattice.expand(mean))) / UNIT

    def extremes(reach_mm: float) -> list[np.ndarray]:
        box = [2 * int(reach_mm / step + 0.5) + 1 for step in spacing]
        peak, floor = (
            rows(ndimage.maximum_filter(soft, box)),
            rows(ndimage.grey_opening(sharp, box)),
        )
        return [peak / 6, 2 * own / (np.maximum(peak, 0) + 1), (own - floor) / 3]

    def plain() -> list[np.ndarray]:
        capped, everywhere = np.minimum(image, 1), np.ones_like(lattice.share)
        normal = solid * np.clip(2.5 - soft, 0.02, 1)
        near = rows(smooth(raised * solid, 2.0, spacing)) / (
            rows(smooth(solid, 2.0, spacing)) + 0.02
        )
        return [
            *(rows(array) / UNIT for array in (image, soft)),
            rows(smooth(raised, 2.0, spacing)) / 3,
            3 * (rows(model.corrected) / np.float32(zero) - 1).clip(-1, 2),
            gradient_magnitude(soft, volume),
            wide(lattice.shrink(np.abs(capped - smooth(capped, 1.5, spacing))), 2.3),
            3 * (1 - rows(smooth(solid, 1.0, spacing))),
            3 * (1 - wide(lattice.shrink(solid), 2.8)),
            (own - near) / 2,
            excess(np.clip(image, -2, 2), solid, 4.0, everywhere),
            excess(raised, solid, 10.0, priors[GREY] ** 2),
            excess(np.minimum(raised, 2), normal, 10.0, priors[WHITE_MATTER] ** 2),
        ]

    jobs: list[Callable[[], list[np.ndarray]]] = [plain, lambda: extremes(2.0) + extremes(4.0)]
    looks, peaks = thread_map(lambda job: job(), jobs)
    places = [
        4 * wide(lattice.shrink(model.signal.mask), 5.0) - 2.9,
        wide(priors[WHITE_MATTER], 4.0),
        rows(lattice.expand(lesion_prior)),
        np.full(len(own), 0.35 * np.log(max(spacing)), np.float32),
    ]
    return np.array([*looks, *peaks, *places], np.float32)
