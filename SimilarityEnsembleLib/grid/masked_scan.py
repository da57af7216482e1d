"""The voxels of a scan that are to be labelled, as rows, and the way back to the scan's grid."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import SimpleITK as sitk

from ..errors import InputError
from ..inputs.scan import Scan
from .frame import Frame
from .sampling import draw
from .working_volume import WorkingVolume

MIN_VOXELS = 100


@dataclass(frozen=True)
class MaskedScan:
    scan: Scan
    mask: np.ndarray
    """The voxels to label, on the input's grid."""
    mask_origin: str
    """`given`, `stripped`, `extracted` or `non-zero`."""
    volume: WorkingVolume
    excluded_ml: float | None
    """None if no region was given."""

    @classmethod
    def of(
        cls, scan: Scan, region: np.ndarray, origin: str, excluded: np.ndarray | None = None
    ) -> "MaskedScan":
        """`region` and `excluded` are boolean arrays on the scan's grid."""
        kept = region if excluded is None else region & ~excluded
        _check_region(scan, kept)
        volume = WorkingVolume.of(scan.image, region)
        if excluded is None:
            return cls(scan, kept, origin, volume, None)
        hole = region & excluded
        fill_from_neighbours(volume, volume.grid.to_working(hole) > 0)
        return cls(scan, kept, origin, volume, float(np.count_nonzero(hole) * scan.voxel_ml))

    @cached_property
    def frame(self) -> Frame:
        """Of the working grid."""
        return self.volume.grid.frame(Frame.of(self.scan.grid))

    @cached_property
    def usable(self) -> np.ndarray:
        """The rows that lie in the mask, and so outside any exclusion mask."""
        return np.flatnonzero(self.volume.rows(self.volume.grid.to_working(self.mask)))

    @property
    def in_use(self) -> np.ndarray:
        """The usable rows, as booleans on the working grid."""
        voxels = np.zeros_like(self.volume.mask)
        voxels.put(self.volume.voxels[self.usable], True)
        return voxels

    @property
    def with_signal(self) -> np.ndarray:
        """The usable rows without the background that a loose mask holds."""
        return self.usable[self.volume.rows(self.volume.intensities)[self.usable] > 0]

    def sample(self, count: int, seed: int, among: np.ndarray | None = None) -> np.ndarray:
        """Rows drawn at random without replacement, in random order."""
        rows = self.usable if among is None else among
        return rows[draw(self.volume.voxels[rows], count, seed)]

    def label_rows(self, indices: np.ndarray) -> np.ndarray:
        """Class indices on the input's grid as one for each row, with -1 for unlabelled."""
        volume, indices = self.volume, np.where(self.mask, indices, -1)
        labels = np.full(len(volume.voxels), -1, np.int16)
        most = np.zeros(len(labels), np.float32)
        # The commonest label in each working voxel, so that a thin stroke on fine voxels counts.
        for index in range(indices.max() + 1):
            share = volume.rows(volume.grid.to_working(indices == index))
            labels[share > most] = index
            np.maximum(most, share, out=most)
        return labels

    def on_input_voxels(self, values: np.ndarray) -> np.ndarray:
        """(maps, rows) as (maps, voxels of the mask on the input's grid)."""
        if not self.volume.grid.coarser:
            return values.take(self.usable, axis=1)
        return self._interpolated(values, self._smoothness)

    def values(self, array: np.ndarray) -> np.ndarray:
        """An array on the input's grid as one map of `on_input_voxels`."""
        return array.take(self._input_voxels)

    def image(self, values: np.ndarray) -> sitk.Image:
        """One map of `on_input_voxels` as an image that is 0 outside the mask."""
        array = np.zeros(self.mask.size, values.dtype)
        array[self._input_voxels] = values
        return self.scan.like(array.reshape(self.mask.shape))

    def _interpolated(self, values: np.ndarray, smoothness: float) -> np.ndarray:
        def one(row: np.ndarray) -> np.ndarray:
            return self.volume.grid.to_input(self.volume.paint(row), smoothness).take(voxels)

        voxels = self._input_voxels
        # Interpolating between the mask's voxels alone keeps the background out of its edge.
        support = one(np.ones(values.shape[1]))
        maps = np.empty((len(values), len(voxels)), np.float32)
        for row, out in zip(values, maps, strict=True):
            np.divide(one(row), support, out=out)
        return maps

    @cached_property
    def _smoothness(self) -> float:
        """The interpolation that best restores the scan's own detail, and so suits its labels."""
        coarse = self.volume.rows(self.volume.intensities)[None]
        nearest, linear = (self._interpolated(coarse, end)[0, ::7] for end in (0, 1))
        detail = sitk.GetArrayViewFromImage(self.scan.image).take(self._input_voxels[::7]) - nearest
        guess = (linear - nearest).astype(float)
        return float(np.clip((detail * guess).sum() / ((guess**2).sum() + 1e-300), 0, 1))

    @cached_property
    def _input_voxels(self) -> np.ndarray:
        return self.volume.grid.input_voxels(self.mask)


def _check_region(scan: Scan, region: np.ndarray) -> None:
    values = sitk.GetArrayViewFromImage(scan.image)[region]
    if len(values) < MIN_VOXELS:
        raise InputError(
            f"{scan.name}: the mask is almost empty, with {len(values)} voxels to label. "
            "Check the mask, and any exclusion mask."
        )
    if values.min() == values.max():
        raise InputError(
            f"{scan.name}: the image is constant inside the mask. "
            "Give the scan itself, and a mask that lies on it."
        )


def fill_from_neighbours(volume: WorkingVolume, hole: np.ndarray) -> None:
    """Paint over excluded voxels, so that a lesion colours no feature of the tissue around it."""
    from scipy.ndimage import distance_transform_edt

    known = volume.mask & ~hole
    if hole.any() and known.any():
        nearest = distance_transform_edt(
            ~known, volume.grid.spacing_mm, return_distances=False, return_indices=True
        )
        volume.intensities[hole] = volume.intensities[tuple(nearest[:, hole])]
