"""Smoothing and resampling as one small matrix for each axis.

A matrix product takes the same time at any kernel width, and is several times faster than
`scipy.ndimage` on brain-sized volumes.
"""

from collections.abc import Iterable, Sequence

import numpy as np


def apply_matrices(array: np.ndarray, matrices: Iterable[np.ndarray | None]) -> np.ndarray:
    """Multiply the z, y and x axes by matrices of shape (new, old). None leaves an axis alone."""
    z, y, x = matrices
    array = np.ascontiguousarray(array, np.float32)
    if z is not None:
        array = (z @ array.reshape(len(array), -1)).reshape(-1, *array.shape[1:])
    if y is not None:
        array = y @ array
    if x is not None:
        array = (array.reshape(-1, array.shape[2]) @ x.T).reshape(*array.shape[:2], -1)
    return array


def gaussian_matrix(size: int, sigma_voxels: float) -> np.ndarray:
    """Gaussian smoothing, cut at four sigma, with the end values repeated beyond the ends."""
    radius = int(4 * sigma_voxels + 0.5)
    offsets = np.arange(-radius, radius + 1)
    kernel = np.exp(-0.5 * (offsets / max(sigma_voxels, 1e-6)) ** 2)
    rows = np.arange(size)[:, None]
    matrix = np.zeros((size, size), np.float32)
    np.add.at(matrix, (rows, np.clip(rows + offsets, 0, size - 1)), kernel / kernel.sum())
    return matrix


def linear_matrix(size: int, positions: np.ndarray) -> np.ndarray:
    """Linear interpolation at fractional indices, with the end values beyond the ends."""
    distance = np.abs(np.clip(positions, 0, size - 1)[:, None] - np.arange(size))
    return np.maximum(1 - distance, 0).astype(np.float32)


def average_matrix(size: int, width: float) -> np.ndarray:
    """The mean over consecutive cells, each `width` voxels wide."""
    starts = width * np.arange(np.ceil(size / width - 1e-6))[:, None]
    voxels = np.arange(size)
    overlap = np.maximum(np.minimum(starts + width, voxels + 1) - np.maximum(starts, voxels), 0)
    overlap[overlap < 1e-6] = 0
    return (overlap / overlap.sum(axis=1, keepdims=True)).astype(np.float32)


def shrink(array: np.ndarray, widths: Sequence[float]) -> np.ndarray:
    """Average over cells of the given widths in voxels."""
    pairs = zip(array.shape, widths, strict=True)
    return apply_matrices(array, [None if w == 1 else average_matrix(n, w) for n, w in pairs])


def expand(
    array: np.ndarray, widths: Sequence[float], shape: Sequence[int], smoothness: float = 1.0
) -> np.ndarray:
    """The way back from `shrink`. `smoothness` runs from nearest (0) to linear (1)."""

    def matrix(small: int, width: float, large: int) -> np.ndarray | None:
        positions = (np.arange(large) + 0.5) / width - 0.5
        positions += (1 - smoothness) * (np.rint(positions) - positions)
        return None if width == 1 else linear_matrix(small, positions)

    return apply_matrices(array, map(matrix, array.shape, widths, shape))


def smooth(array: np.ndarray, sigma_mm: float, spacing_mm: Sequence[float]) -> np.ndarray:
    """Gaussian smoothing with one width in millimetres on every axis."""
    pairs = zip(array.shape, spacing_mm, strict=True)
    return apply_matrices(array, [gaussian_matrix(n, sigma_mm / step) for n, step in pairs])
