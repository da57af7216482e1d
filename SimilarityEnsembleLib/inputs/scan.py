"""A scan that has passed the gate."""

from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk

from ..errors import InputError
from .intensities import clean_intensities
from .label_likeness import refuse_label_map
from .reading import ImageSource, read_volume
from .volume import Grid

__all__ = ["ImageSource", "Scan", "read_scan"]


@dataclass(frozen=True, eq=False)
class Scan:
    image: sitk.Image
    """3-D float32 on the input's grid, with orthonormal axes: finite, and 0 on the background."""
    name: str
    """For messages only: it may hold a patient's id."""
    grid: Grid

    @property
    def voxel_ml(self) -> float:
        return self.grid.voxel_ml

    def like(self, array_zyx: np.ndarray) -> sitk.Image:
        """An image on the scan's grid. Booleans become 0 and 1."""
        return self.grid.image(array_zyx)


def read_scan(source: ImageSource | Scan) -> Scan:
    """Read a file, a DICOM folder or a SimpleITK image, or raise InputError."""
    if isinstance(source, Scan):
        return source
    volume = read_volume(source, "The image")
    if volume.segments:
        raise InputError(f"{volume.name} is a segmentation. Give the scan itself.")
    intensities = clean_intensities(volume.voxels, volume.name)
    refuse_label_map(volume)
    return Scan(volume.grid.image(intensities), volume.name, volume.grid)
