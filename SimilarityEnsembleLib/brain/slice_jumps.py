"""Brightness that jumps from one slice to the next, as in many multi-slice scans."""

import numpy as np

from ..grid.separable import apply_matrices, gaussian_matrix
from ..grid.working_volume import WorkingVolume

JUMPY = 0.012  # root-mean-square change of the slice-to-slice ratio; anatomy alone gives less
MIN_OVERLAP_SHARE = 0.25
STRIPE_SIGMA_MM = 20.0
STRIPE_SIZE = 0.08  # larger differences between slices are anatomy


def even_slices(volume: WorkingVolume) -> tuple[np.ndarray, int | None]:
    """The intensities with the jumps taken out, and the axis that had them, if any did."""
    found = _slice_steps(volume)
    if found is None:
        return volume.intensities, None
    axis, gains = found
    evened = volume.intensities * np.exp(-along(axis, gains - np.median(gains)))
    return evened * np.exp(-_stripes(evened, axis, volume.grid.spacing_mm)), axis


def _stripes(intensities: np.ndarray, axis: int, spacing_mm: tuple[float, ...]) -> np.ndarray:
    """By how much, smoothly within each slice, its log brightness exceeds its two neighbours'."""
    slices = np.moveaxis(intensities, axis, 0)
    logs = np.log(slices, out=np.zeros_like(slices), where=slices > 0)
    excess, weights = np.zeros_like(logs), np.zeros_like(logs)
    excess[1:-1] = logs[1:-1] - (logs[2:] + logs[:-2]) / 2
    weights[1:-1] = (slices[2:] > 0) & (slices[1:-1] > 0) & (slices[:-2] > 0)
    weights /= 1 + (excess / STRIPE_SIZE) ** 2
    steps = np.delete(spacing_mm, axis)
    blur = [None, *map(gaussian_matrix, slices.shape[1:], STRIPE_SIGMA_MM / steps)]
    pooled = apply_matrices(excess * weights, blur) / (apply_matrices(weights, blur) + 0.02)
    # Less than all of it, because a bright slice also makes its neighbours seem dark.
    return np.moveaxis(0.7 * pooled, 0, axis)


def _slice_steps(volume: WorkingVolume) -> tuple[int, np.ndarray] | None:
    """The axis along which slices jump in brightness, and each slice's log gain; or None."""
    spacing = volume.grid.spacing_mm
    axis = int(np.argmax(spacing))
    if spacing[axis] < 1.2 * min(spacing):
        return None
    slices = np.moveaxis(volume.intensities, axis, 0)[:, ::2, ::2]
    overlaps = (slices[1:] > 0) & (slices[:-1] > 0)
    areas = overlaps.sum(axis=(1, 2))
    # Near the poles of the brain, anatomy alone changes the brightness.
    wide = np.flatnonzero(areas >= max(MIN_OVERLAP_SHARE * areas.max(), 50))
    steps = np.zeros(len(areas))
    for index in wide:
        both = overlaps[index]
        steps[index] = np.median(np.log(slices[index + 1][both] / slices[index][both]))
    if len(wide) < 5 or np.sqrt(np.mean(np.diff(steps[wide]) ** 2)) < JUMPY:
        return None
    return axis, np.concatenate([[0], np.cumsum(steps)])


def along(axis: int, values: np.ndarray) -> np.ndarray:
    """One value for each slice, shaped to broadcast over a volume."""
    return values.astype(np.float32).reshape([-1 if other == axis else 1 for other in range(3)])
