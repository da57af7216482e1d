"""Telling a stripped brain from a whole head."""

import numpy as np
import SimpleITK as sitk

from ..grid.working_grid import WorkingGrid
from ..inputs.scan import Scan

SMALLEST_HEAD_ML = 400
LARGEST_BRAIN_ML = 2600
FULLEST_BRAIN = 0.85  # of its bounding box; background noise fills all of it
RAY_MM = 45.0
SKULL_RAYS = 0.55


def is_stripped(scan: Scan, foreground: np.ndarray) -> bool | None:
    """None for what has a brain's size but seems to have a skull, as wide sulci can make it."""
    count = int(np.count_nonzero(foreground))
    if not SMALLEST_HEAD_ML < count * scan.voxel_ml < LARGEST_BRAIN_ML:
        return count * scan.voxel_ml <= SMALLEST_HEAD_ML
    grid = WorkingGrid.around(foreground, scan.image)
    if count > FULLEST_BRAIN * grid.crop(foreground).size:
        return False
    share = skull_share(grid.crop(sitk.GetArrayViewFromImage(scan.image)), grid)
    return share < SKULL_RAYS or None


def skull_share(head: np.ndarray, grid: WorkingGrid) -> float:
    """The share of rays, from the sides, back and top, that cross a bright, then a dark layer.

    In every contrast, the skull is darker than both the scalp and the brain.
    """
    spacing = np.divide(grid.spacing_mm, grid.widths)
    crossings = []
    for axis, end in ((0, 1), (1, 1), (2, 0), (2, 1)):
        if spacing[axis] > 3 or not grid.margins[axis][end]:
            continue
        rays = np.moveaxis(head, axis, -1)[::3, ::3, :: -1 if end else 1]
        rays = rays.reshape(-1, rays.shape[-1])
        lengths = np.count_nonzero(rays, axis=1)
        rays = rays[lengths >= 0.75 * lengths.max()]  # those that meet the surface squarely
        depths = (rays > 0).argmax(axis=1)[:, None] + np.arange(int(RAY_MM / spacing[axis]))
        profiles = np.take_along_axis(rays, np.minimum(depths, rays.shape[1] - 1), axis=1)
        outer, inner = np.split(profiles, [profiles.shape[1] * 3 // 5], axis=1)
        brain = np.percentile(inner, 75)
        scalp = np.maximum.accumulate(outer, axis=1)
        crossings.append(((outer < 0.45 * np.minimum(scalp, brain)) & (scalp > 0.6 * brain)).any(1))
    return float(np.concatenate(crossings).mean()) if crossings else 0.0
