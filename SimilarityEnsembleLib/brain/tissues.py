"""A scan's own tissue intensities and bias field, found with the atlas and no labels.

Log intensities are a mixture of Gaussians, whose mixing weights at each voxel are the atlas's.
Expectation-maximisation fits them together with a smooth field and, where slices jump in
brightness, one gain for each slice. Nothing assumes an order of the tissues' intensities.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from ..grid.sampling import draw
from ..grid.separable import apply_matrices
from ..grid.working_volume import WorkingVolume
from .atlas import OUTER_CSF, Atlas
from .registration import Placement
from .slice_jumps import along

SAMPLES = 40_000
# Few samples lie in the ventricles. With the 40,000 of the fit, chance moves GM by nearly 1%.
LEVEL_SAMPLES = 240_000
ROUNDS = 12
WAVES = 5  # cosines along each axis
# The field may bend in proportion to its own strength. In an evenly lit scan, a supple field
# would only flatten real differences between one part of the brain and another.
STIFFNESS = 1e-5
FIRST_STRENGTH, LEAST_STRENGTH = 0.1, 0.015
RANKS = 8
RATIOS = (0.45, 0.7, 0.88, 1.12, 1.35, 1.7, 2.2)
SIGNATURE_SIZE = 6 * RANKS
LEAST_GAP = 0.12  # between grey and white matter, against that between fluid and the darker one
FLUID_BEYOND = 2.5
LIMIT = 6.0  # of the scaled intensity, so that a few bright vessels cannot rule a distance
RIM, FLUID, GREY, DEEP, WHITE_MATTER = range(5)  # the atlas's parts from OUTER_CSF on


@dataclass(frozen=True)
class TissueModel:
    log_field: np.ndarray
    """What to subtract from the log intensities, on the working grid."""
    samples: np.ndarray
    """Corrected log intensities."""
    priors: np.ndarray
    """(tissue parts, samples)."""

    @cached_property
    def signature(self) -> tuple[float, ...]:
        """For each tissue part, how its voxels are spread over the ranks of the intensities.

        It says which contrast the scan has, whatever the scanner's scale. Ranks cannot tell T2 from
        PD, so a last histogram has all voxels' ratios to their median.
        """
        edges = np.quantile(self.samples, np.arange(1, RANKS) / RANKS)
        ranks = np.searchsorted(edges, self.samples)
        ratios = np.searchsorted(np.log(RATIOS), self.samples - edges[RANKS // 2 - 1])
        by_part = [np.bincount(ranks, prior**2, RANKS) for prior in self.priors]
        counts = np.array([*by_part, np.bincount(ratios, minlength=RANKS)])
        return tuple((counts / counts.sum(axis=1, keepdims=True)).round(4).ravel().tolist())

    @cached_property
    def _landmarks(self) -> list[float]:
        """Much of the atlas's ventricles can lie on tissue, so fluid is read from one end. On
        FLAIR, dark sulci drag the cortex's median as low as white matter, so it is too."""
        values = np.exp(self.samples)

        def percentiles(part: int, *ranks: float) -> list[float]:
            weights = self.priors[part] ** (2 if part == FLUID else 6)
            return np.percentile(values, ranks, weights=weights, method="inverted_cdf").tolist()

        return (
            percentiles(FLUID, 15, 85) + percentiles(GREY, 50, 80) + percentiles(WHITE_MATTER, 50)
        )

    def levels(self, contrast: str | None) -> tuple[float, float, float]:
        """The corrected intensities of CSF, grey and white matter, where the atlas is surest."""
        dark, bright, grey, pure, white = self._landmarks
        if contrast == "T1":
            return dark, grey, max(white, grey + LEAST_GAP * (grey - dark))
        if contrast == "FLAIR":
            return dark, max(pure, white + LEAST_GAP * (white - dark)), white
        return bright, grey if grey > white else max(pure, white), white

    def scaled(self, corrected: np.ndarray, contrast: str | None) -> np.ndarray:
        return on_tissue_scale(corrected, *self.levels(contrast), self._spread)

    @cached_property
    def _spread(self) -> float:
        return float(np.exp(self.samples, dtype=float).std())


def on_tissue_scale(
    intensities: np.ndarray, fluid: float, grey: float, white: float, spread: float
) -> np.ndarray:
    """Grey and white matter at about -1 and 1, the darker first, and CSF 2.5 beyond the nearer.

    Two straight pieces, because scanners differ in the two contrasts independently.
    """
    half_gap = abs(white - grey) / 2 + 0.03 * spread + 1e-30
    middle = (grey + white) / 2
    side = 1 if fluid > middle else -1
    towards_fluid = (intensities - middle) * (side / half_gap)
    # On PD scans CSF can be as bright as grey matter, and is then no measure of anything.
    stretch = FLUID_BEYOND / max(abs(fluid - middle) / half_gap - 1, 2.0)
    towards_fluid += (stretch - 1) * np.maximum(towards_fluid - 1, 0)
    return side * np.clip(towards_fluid, -LIMIT, LIMIT, out=towards_fluid)


def part_levels(fluid: float, grey: float, white: float) -> np.ndarray:
    """The brightness to expect in each tissue part."""
    return np.array([fluid, fluid, grey, (grey + white) / 2, white])


def tissue_priors(parts: np.ndarray) -> np.ndarray:
    """Atlas values (n, parts) as (tissue parts, n). What else a mask holds is taken for its rim."""
    priors = np.ascontiguousarray(parts[:, OUTER_CSF:].T) / np.float32(255)
    priors[RIM] = np.maximum(1 - priors[FLUID:].sum(axis=0), 0)
    return priors


def fit_tissues(
    volume: WorkingVolume,
    intensities: np.ndarray,
    atlas: Atlas,
    placement: Placement,
    slice_axis: int | None,
    rough: bool = False,
) -> TissueModel:
    shape = volume.mask.shape

    def sample(count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        voxels = np.sort(volume.voxels[draw(volume.voxels, count)])
        indices, values = np.array(np.unravel_index(voxels, shape)), intensities.take(voxels)
        priors = tissue_priors(atlas.sharp.at(placement(indices))) + np.float32(0.004)
        return indices, priors, np.log(np.maximum(values, 0.02 * values.mean() + 1e-30))

    indices, priors, logs = sample(SAMPLES // 4 if rough else SAMPLES)

    waves = np.array([w for w in product(range(WAVES), repeat=3) if sum(w) <= WAVES]).T
    cosines = [_cosines(size) for size in shape]
    basis = np.prod([c[:, w].T[:, i] for c, w, i in zip(cosines, waves, indices, strict=True)], 0)
    extents_dm = np.multiply(shape, volume.grid.spacing_mm)[:, None] / 100
    penalty = STIFFNESS * ((waves / extents_dm) ** 2).sum(axis=0) ** 2 + 1e-9
    slice_of = indices[slice_axis or 0]
    gains = np.zeros(shape[slice_axis or 0], np.float32)

    posteriors, corrected = priors**3 / (priors**3).sum(axis=0), logs
    strength = FIRST_STRENGTH
    for _ in range(ROUNDS):
        means, variances = _moments(corrected, posteriors)
        # Fluid is mostly partial volume, which says little about the field.
        precisions = posteriors[GREY:] / variances[GREY:]
        weights = precisions.sum(axis=0) + np.float32(1e-6)
        residuals = logs - (precisions * means[GREY:]).sum(axis=0) / weights
        weights /= weights.sum()
        weighted = basis * weights
        normal = weighted @ basis.T + np.diag(penalty / strength**2)
        amounts = np.linalg.solve(normal, weighted @ (residuals - gains[slice_of]))
        field = amounts.astype(np.float32) @ basis
        strength = max(float(field.std()), LEAST_STRENGTH)
        if slice_axis is not None:
            mass = np.bincount(slice_of, weights, len(gains)) + 0.02 / len(gains)
            gains = np.bincount(slice_of, weights * (residuals - field), len(gains)) / mass
            gains = gains.astype(np.float32)
        corrected = logs - field - gains[slice_of]
        means, variances = _moments(corrected, posteriors)
        posteriors = priors * _likelihoods(corrected, means, np.sqrt(variances))
        posteriors /= posteriors.sum(axis=0)

    cube = np.zeros((WAVES,) * 3)
    cube[tuple(waves)] = amounts
    log_field = apply_matrices(cube, cosines) + along(slice_axis or 0, gains)
    if not rough:
        indices, priors, logs = sample(LEVEL_SAMPLES)
        corrected = logs - log_field[tuple(indices)]
    return TissueModel(log_field, corrected, priors)


def _likelihoods(logs: np.ndarray, means: np.ndarray, deviations: np.ndarray) -> np.ndarray:
    """(tissue parts, n). The floor keeps a voxel that fits no tissue from pulling on any."""
    return np.exp(-0.5 * np.minimum(((logs - means) / deviations) ** 2, 50)) / deviations + 1e-3


def _moments(logs: np.ndarray, posteriors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    mass = posteriors.sum(axis=1, keepdims=True) + np.float32(1e-6)
    means = (posteriors @ logs)[:, None] / mass
    variances = (posteriors * (logs - means) ** 2).sum(axis=1, keepdims=True) / mass
    return means, variances + np.float32(1e-4)


def _cosines(size: int) -> np.ndarray:
    """(size, waves)."""
    angles = np.outer(np.arange(size) + 0.5, np.arange(WAVES)) * np.pi / size
    return np.cos(angles).astype(np.float32)
