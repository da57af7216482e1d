"""Where an array's voxels lie in the world, and the way from one such place to another."""

from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk

from ..inputs.volume import Grid
from .separable import apply_matrices, gaussian_matrix

_REVERSED = [2, 1, 0, 3]


@dataclass(frozen=True)
class Frame:
    shape: tuple[int, ...]
    affine: np.ndarray
    """(4, 4), from array indices to LPS millimetres."""

    @classmethod
    def of(cls, grid: Grid) -> "Frame":
        return cls(grid.size_xyz[::-1], grid.affine[:, _REVERSED])

    @property
    def spacing_mm(self) -> np.ndarray:
        return np.linalg.norm(self.affine[:3, :3], axis=0)

    @property
    def voxel_ml(self) -> float:
        return float(abs(np.linalg.det(self.affine))) / 1000

    def moved(self, motion: np.ndarray) -> "Frame":
        return Frame(self.shape, motion @ self.affine)

    def points(self, indices: np.ndarray) -> np.ndarray:
        """(3, n) millimetres, from (3, n) indices."""
        return transformed(self.affine, indices)

    def nearest(self, array: np.ndarray, source: "Frame") -> np.ndarray:
        """An array on `source` as one on this frame, voxel for voxel, and 0 beyond it."""
        if array.dtype == bool:
            return self.nearest(array.view(np.uint8), source).view(bool)
        return self._resampled(array, source, sitk.sitkNearestNeighbor)

    def linear(self, array: np.ndarray, source: "Frame") -> np.ndarray:
        """The same, interpolated."""
        return self._resampled(np.asarray(array, np.float32), source, sitk.sitkLinear)

    def averaged(self, array: np.ndarray, source: "Frame") -> np.ndarray:
        """The same, with each voxel holding about the mean of those that it covers."""
        widths = np.linalg.norm(np.linalg.solve(source.affine, self.affine)[:3, :3], axis=1)
        matrices = [
            gaussian_matrix(size, np.sqrt((width**2 - 1) / 12)) if width > 1.5 else None
            for size, width in zip(array.shape, widths, strict=True)
        ]
        return self.linear(apply_matrices(array, matrices), source)

    def _resampled(self, array: np.ndarray, source: "Frame", interpolator: int) -> np.ndarray:
        """From index to index, which stays exact when either frame is sheared."""
        matrix = np.linalg.solve(source.affine, self.affine)[_REVERSED][:, _REVERSED]
        image = sitk.GetImageFromArray(array, isVector=False)
        size = [int(count) for count in self.shape[::-1]]
        return sitk.GetArrayFromImage(
            sitk.Resample(image, size, as_transform(matrix), interpolator)
        )


def as_transform(matrix: np.ndarray) -> sitk.Transform:
    return sitk.AffineTransform(matrix[:3, :3].ravel().tolist(), matrix[:3, 3].tolist())


def transformed(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Points (3, n) under an affine matrix."""
    return matrix[:3, :3] @ points + matrix[:3, 3:]
