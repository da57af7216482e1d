"""The way from a working grid to the grid of another scan of the same head."""

import numpy as np
import SimpleITK as sitk

from ..inputs.scan import Scan
from .frame import Frame
from .separable import smooth
from .working_volume import WorkingVolume

FINER = 0.7  # of the working voxel's volume


class Elsewhere:
    """It stands in for a `MaskedScan` on the way out."""

    def __init__(
        self, volume: WorkingVolume, frame: Frame, scan: Scan, scan_frame: Frame, mask: np.ndarray
    ) -> None:
        """The frames share one world. `mask` is cut to what the working grid reaches."""
        self.scan, self._volume, self._frame, self._scan_frame = scan, volume, frame, scan_frame
        self._density = smooth(volume.mask, 1.0, (1, 1, 1))
        self.mask = mask & scan_frame.nearest(self._density > 0.02, frame)
        self._voxels = np.flatnonzero(self.mask)

    def on_input_voxels(self, values: np.ndarray) -> np.ndarray:
        """(maps, rows) as (maps, voxels of the mask).

        Averaging would thin out small structures, so only a finer grid is interpolated onto.
        """
        volume, target = self._volume, self._scan_frame
        carry = target.linear if target.voxel_ml < FINER * self._frame.voxel_ml else target.nearest
        maps = np.empty((len(values), len(self._voxels)), np.float32)
        for row, out in zip(values, maps, strict=True):
            inside = volume.paint(row)
            beyond = smooth(inside, 1.0, (1, 1, 1)) / np.maximum(self._density, 1e-12)
            out[:] = self.values(carry(np.where(volume.mask, inside, beyond), self._frame))
        return maps

    def values(self, array: np.ndarray) -> np.ndarray:
        return array.take(self._voxels)

    def image(self, values: np.ndarray) -> sitk.Image:
        array = np.zeros(self.mask.size, values.dtype)
        array[self._voxels] = values
        return self.scan.like(array.reshape(self.mask.shape))
