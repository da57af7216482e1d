"""Image derivatives in millimetres, computed at the mask's voxels only."""

import numpy as np

from .volume import Volume


def gradient_and_laplacian(array: np.ndarray, volume: Volume) -> tuple[np.ndarray, np.ndarray]:
    """The gradient magnitude and the signed Laplacian, by central differences."""
    padded = np.pad(array, 1, mode="edge")
    flat, voxels = padded.ravel(), volume.padded_voxels
    strides = [stride // padded.itemsize for stride in padded.strides]
    base = voxels - strides[0]
    twice = 2 * flat.take(voxels)
    squares, laplacian = np.zeros_like(twice), np.zeros_like(twice)
    for stride, step in zip(strides, volume.grid.spacing_mm, strict=True):
        # Shifting the array, not the indices, spares an index array for each neighbour.
        after = flat[strides[0] + stride :].take(base)
        before = flat[strides[0] - stride :].take(base)
        squares += ((after - before) * (0.5 / step)) ** 2
        laplacian += (after + before - twice) * step**-2
    return np.sqrt(squares), laplacian
