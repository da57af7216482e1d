"""A masked scan on its working grid."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import SimpleITK as sitk

from .working_grid import WorkingGrid


@dataclass(frozen=True)
class WorkingVolume:
    grid: WorkingGrid
    intensities: np.ndarray
    """float32, 0 outside the mask."""
    mask: np.ndarray

    @classmethod
    def of(cls, image: sitk.Image, mask: np.ndarray) -> "WorkingVolume":
        """Nothing outside the mask is read, so a masked head equals its stripped copy."""
        grid = WorkingGrid.around(mask, image)
        share = grid.to_working(mask)
        inside = share > 0
        intensities = grid.to_working(sitk.GetArrayViewFromImage(image) * mask)
        np.divide(intensities, share, out=intensities, where=inside)
        return cls(grid, intensities, inside)

    @cached_property
    def voxels(self) -> np.ndarray:
        """Flat indices of the mask's voxels. Every per-voxel array has its rows in this order."""
        return np.flatnonzero(self.mask)

    @cached_property
    def padded_voxels(self) -> np.ndarray:
        """The same voxels in an array that has one more layer on every side."""
        return np.flatnonzero(np.pad(self.mask, 1))

    @property
    def strides(self) -> np.ndarray:
        """What one voxel along each axis adds to a flat index."""
        _, height, width = self.mask.shape
        return np.array([height * width, width, 1])

    def rows(self, array: np.ndarray) -> np.ndarray:
        """An array's values at the mask's voxels."""
        return array.take(self.voxels)

    def paint(self, values: np.ndarray) -> np.ndarray:
        """The way back from `rows`."""
        array = np.zeros(self.mask.size, np.float32)
        array[self.voxels] = values
        return array.reshape(self.mask.shape)

    def positions(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """(3, rows): superior, posterior and left, each from 0 to 1 across the mask."""
        low, high = self._extent_mm
        indices = np.array(np.unravel_index(self.voxels[rows], self.mask.shape), np.float32)
        world = self.grid.axes_mm.astype(np.float32) @ indices
        world -= low
        world /= np.maximum(high - low, 1e-6)
        return world

    @cached_property
    def _extent_mm(self) -> tuple[np.ndarray, np.ndarray]:
        """The extremes of a linear function lie among the first and last voxels of each line."""
        z, y = np.nonzero(self.mask.any(axis=2))
        lines = self.mask[z, y]
        first, last = lines.argmax(axis=1), lines.shape[1] - 1 - lines[:, ::-1].argmax(axis=1)
        world = self.grid.axes_mm @ np.hstack([[z, y, first], [z, y, last]])
        return world.min(axis=1, keepdims=True), world.max(axis=1, keepdims=True)
