"""What a lesion member is trained on."""

from dataclasses import replace

import numpy as np

from ..brain.survey import Survey
from ..errors import InputError
from ..grid.separable import smooth
from ..recipes.candidates import candidates, likely_sample
from ..recipes.features import Features
from ..recipes.lesion_features import brightness_scale
from .source import Source

LESION_SAMPLES = 5000
LEAST_ML = 0.1  # with less, a scan counts as healthy
LEAST_BRIGHT = 0.4  # of a mask's voxels. In published masks, over 0.9 are
IMPLANTS, IMPLANT_MM = 40, (1.5, 3.5)


def lesion_samples(
    source: Source, features: Features, labels: np.ndarray
) -> tuple[tuple[str, ...], np.ndarray, np.ndarray]:
    """The names of the features, vectors of them, and their labels."""
    recipe, seed, masked = source.recipe, source.seed, features.survey.masked
    rows, drawn_ml = candidates(features), np.sum(source.labels.indices == 1) * source.scan.voxel_ml
    drawn = drawn_ml / masked.frame.voxel_ml
    lesions, others = rows[labels[rows] == 1], rows[labels[rows] == 0]
    is_healthy = drawn_ml < LEAST_ML
    if not is_healthy and len(lesions) < LEAST_BRIGHT * drawn:
        raise InputError(
            f"{source.scan.name}: only {len(lesions) / drawn:.0%} of the lesion mask lies on what "
            "is bright in the FLAIR's white matter. Check that it is this scan's mask of "
            "white-matter lesions, and that the two are aligned."
        )
    names, with_lesions = recipe.features_for(features), features
    if is_healthy:
        names, (with_lesions, lesions) = recipe.features, _implanted(features, seed)
    ill = with_lesions.vectors(names, masked.sample(LESION_SAMPLES, seed, lesions))
    well = features.vectors(names, likely_sample(features, others, recipe.samples, seed))
    return names, np.vstack([ill, well]), np.repeat([1, 0], [len(ill), len(well)])


def _implanted(features: Features, seed: int) -> tuple[Features, np.ndarray]:
    """The scan with made-up lesions, and their rows.

    A forest that has seen none would vote against every lesion, however plain.
    """
    masked, model, rng = features.survey.masked, features.survey.model, np.random.default_rng(seed)
    volume, (white,) = masked.volume, features.maps(["white matter prior"])
    deep = np.flatnonzero(white >= np.quantile(white, 0.85))
    profile = np.zeros(volume.mask.shape, np.float32)
    for centres, sigma_mm in zip(
        np.array_split(masked.sample(IMPLANTS, seed, deep), len(IMPLANT_MM)),
        IMPLANT_MM,
        strict=True,
    ):
        points = np.zeros_like(profile)
        points.put(volume.voxels[centres], rng.uniform(0.6, 1, len(centres)))
        blobs = smooth(points, sigma_mm, volume.grid.spacing_mm)
        profile = np.maximum(profile, np.minimum(1.5 * blobs / blobs.max(), 1))
    zero, one = brightness_scale(model)
    corrected = model.corrected + np.float32(5 * (one - zero)) * profile * model.signal.mask
    changed = Features(Survey.of(masked, replace(model, corrected=corrected)), contrast="FLAIR")
    rows = candidates(changed)
    return changed, rows[volume.rows(profile)[rows] > 0.45]
