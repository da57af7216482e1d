"""A coarse view of a volume, for fitting smooth things quickly."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .separable import expand, shrink, smooth
from .working_volume import WorkingVolume


@dataclass(frozen=True)
class Lattice:
    volume: WorkingVolume
    step_mm: float

    @cached_property
    def widths(self) -> np.ndarray:
        """Working voxels in one cell, along each axis."""
        return np.maximum(self.step_mm / np.array(self.volume.grid.spacing_mm), 1)

    @cached_property
    def share(self) -> np.ndarray:
        """How much of each cell lies in the mask."""
        return self.shrink(self.volume.mask)

    def shrink(self, array: np.ndarray) -> np.ndarray:
        return shrink(array, self.widths.tolist())

    def mean(self, array: np.ndarray) -> np.ndarray:
        """Each cell's mean over its part of the mask, of an array that is 0 outside it."""
        return self.shrink(array) / np.maximum(self.share, 1e-6)

    def smooth(self, cells: np.ndarray, sigma_mm: float) -> np.ndarray:
        return smooth(cells, sigma_mm, (self.widths * self.volume.grid.spacing_mm).tolist())

    def expand(self, cells: np.ndarray) -> np.ndarray:
        """Cell values interpolated onto the working grid."""
        return expand(cells, self.widths.tolist(), self.volume.mask.shape)

    def centres(self, cells: np.ndarray) -> np.ndarray:
        """(3, n): the centres, in working voxels, of the cells that a boolean array picks."""
        return (np.array(np.nonzero(cells)) + 0.5) * self.widths[:, None] - 0.5
