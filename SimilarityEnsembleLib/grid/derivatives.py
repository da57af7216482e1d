"""Image derivatives in millimetres, by central differences at the mask's voxels only."""

from collections.abc import Iterator

import numpy as np

from .working_volume import WorkingVolume


def gradient_magnitude(array: np.ndarray, volume: WorkingVolume) -> np.ndarray:
    pairs = _neighbours(array, volume)
    return np.sqrt(sum(((after - before) * (0.5 / step)) ** 2 for before, after, step in pairs))


def laplacian(array: np.ndarray, volume: WorkingVolume) -> np.ndarray:
    twice, total = 2 * volume.rows(array), np.zeros(len(volume.voxels), np.float32)
    for before, after, step in _neighbours(array, volume):
        total += (before + after - twice) * step**-2
    return total


def _neighbours(
    array: np.ndarray, volume: WorkingVolume
) -> Iterator[tuple[np.ndarray, np.ndarray, float]]:
    """For each axis: the values one voxel before and after, and the step in millimetres."""
    padded = np.pad(array, 1, mode="edge")
    strides = [stride // padded.itemsize for stride in padded.strides]
    flat, base = padded.ravel(), volume.padded_voxels - strides[0]
    for stride, step in zip(strides, volume.grid.spacing_mm, strict=True):
        # Shifting the array, not the indices, spares an index array for each neighbour.
        yield flat[strides[0] - stride :].take(base), flat[strides[0] + stride :].take(base), step
