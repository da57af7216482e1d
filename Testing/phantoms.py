"""Small synthetic brains, quick enough to train on and segment in every test."""

from pathlib import Path

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

RELEASED = Path(__file__).parent / "released"  # what earlier versions made of phantoms
FOUR_CLASSES = {1: "CSF", 2: "GM", 3: "WM", 4: {"name": "lesion", "tissue": "WM"}}
CONTRASTS = {"T1": (25, 65, 100), "T2": (100, 55, 35), "FLAIR": (15, 100, 70)}


def phantom(seed=0, contrast="T1", spacing_mm=3.0, noise=3.0):
    """A stripped brain of human size, and its labels: 1 CSF, 2 GM, 3 WM."""
    rng = np.random.default_rng(seed)
    shape = [round(extent / spacing_mm) for extent in (144, 186, 156)]
    z, y, x = (
        (index - (n - 1) / 2) * spacing_mm
        for index, n in zip(np.indices(shape), shape, strict=True)
    )
    radius = np.sqrt((z / 60) ** 2 + (y / 82) ** 2 + (x / 66) ** 2)
    folds = ndimage.gaussian_filter(rng.normal(size=shape), 6 / spacing_mm)
    labels = np.zeros(shape, np.uint8)
    labels[radius < 1] = 1
    labels[radius < 0.96] = 2
    labels[(radius < 0.74 + 0.06 * folds / folds.std()) & (radius < 0.9)] = 3
    labels[((z - 5) / 9) ** 2 + ((y + 4) / 28) ** 2 + ((np.abs(x) - 11) / 8) ** 2 < 1] = 1
    levels = np.array((0, *CONTRASTS[contrast])) * rng.uniform(0.95, 1.05, 4)
    image = levels[labels] * (1 + 0.0006 * y) + rng.normal(0, noise, shape)
    image = np.where(labels > 0, np.maximum(image, 1), 0).astype(np.float32)
    return _placed(image, spacing_mm), _placed(labels, spacing_mm)


def with_lesion(labels):
    """A phantom's labels, with the upper part of its white matter as 4."""
    upper = labels * 0
    upper[:, :, labels.GetSize()[2] * 2 // 3 :] = 1
    return labels + (labels == 3) * upper


def _placed(array, spacing_mm):
    image = sitk.GetImageFromArray(array)
    image.SetSpacing([spacing_mm] * 3)
    image.SetOrigin([-78.0, -93.0, -72.0])
    return image


def write_phantom(folder, stem, **options):
    """Write `stem.nii.gz` and `stem_labels.nii.gz`, and return both paths."""
    paths = Path(folder) / f"{stem}.nii.gz", Path(folder) / f"{stem}_labels.nii.gz"
    for image, path in zip(phantom(**options), paths, strict=True):
        sitk.WriteImage(image, path)
    return paths


def agreement(first, second):
    """The share of equal labels, among the voxels that either image labels."""
    a, b = sitk.GetArrayFromImage(first), sitk.GetArrayFromImage(second)
    return float(np.mean((a == b)[(a > 0) | (b > 0)]))


def share_of(contrast, weighting):
    """The weight of the bundled members of one contrast, whose names start with it."""
    return sum(member.weight for member in weighting.members if member.name.startswith(contrast))


def changed(brain, change):
    """`change` takes the voxels, the distance in mm from a point in the white matter, and noise."""
    voxels = sitk.GetArrayFromImage(brain)
    x, y, z = brain.TransformPhysicalPointToIndex((-28.0, 15.0, 32.0))
    radius = 2 * np.linalg.norm(np.indices(voxels.shape).T - (z, y, x), axis=-1).T
    noise = np.random.default_rng(0).normal(size=voxels.shape)
    image = sitk.GetImageFromArray(np.float32(change(voxels, radius, noise) * (voxels > 0)))
    image.CopyInformation(brain)
    return image
