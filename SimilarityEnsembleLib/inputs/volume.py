"""Voxels and their place in the world, as a file states them."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import SimpleITK as sitk

RAS_TO_LPS = np.diag([-1.0, -1.0, 1.0, 1.0])  # its own inverse


@dataclass(frozen=True, eq=False)
class Grid:
    """Where voxels lie, in ITK's LPS millimetres. The axes may be sheared."""

    size_xyz: tuple[int, ...]
    spacing_mm: np.ndarray
    direction: np.ndarray
    origin_mm: np.ndarray
    nifti_header: Any = None
    """Kept so that results repeat its sform and qform: programs differ in which they believe."""
    doubts: tuple[str, ...] = ()
    """Why the header may be wrong about all this, as sentences for the verdict."""

    @classmethod
    def from_itk(cls, image: sitk.Image | sitk.ImageFileReader) -> "Grid":
        """The first three axes of an image, or of a reader that has read the header."""
        rank = image.GetDimension()
        steps_mm = np.array(image.GetSpacing()[:3])  # in a header, a reversed axis is negative
        return cls(
            tuple(image.GetSize()[:3]),
            np.abs(steps_mm),
            np.reshape(image.GetDirection(), (rank, rank))[:3, :3] * np.where(steps_mm < 0, -1, 1),
            np.array(image.GetOrigin()[:3]),
        )

    @classmethod
    def from_affine(cls, size_xyz: tuple[int, ...], affine: np.ndarray) -> "Grid":
        """From the matrix that takes a voxel's x, y, z index to LPS millimetres."""
        with np.errstate(all="ignore"):  # a broken header is refused by the caller's checks
            spacing_mm = np.linalg.norm(affine[:3, :3], axis=0)
            return cls(size_xyz, spacing_mm, affine[:3, :3] / spacing_mm, affine[:3, 3])

    @property
    def affine(self) -> np.ndarray:
        affine = np.eye(4)
        affine[:3, :3], affine[:3, 3] = self.direction * self.spacing_mm, self.origin_mm
        return affine

    @property
    def voxel_ml(self) -> float:
        return float(abs(np.linalg.det(self.direction)) * self.spacing_mm.prod() / 1000)

    def image(self, array_zyx: np.ndarray) -> sitk.Image:
        """An image on this grid, with the nearest orthonormal axes, which ITK's filters need."""
        direction = self.direction
        if not np.allclose(direction.T @ direction, np.eye(3), rtol=0, atol=1e-12):
            left, _, right = np.linalg.svd(direction)
            direction = left @ right
        voxels = array_zyx.view(np.uint8) if array_zyx.dtype == bool else array_zyx
        image = sitk.GetImageFromArray(voxels, isVector=False)
        image.SetSpacing(self.spacing_mm.tolist())
        image.SetOrigin(self.origin_mm.tolist())
        image.SetDirection(direction.ravel().tolist())
        return image


@dataclass(frozen=True)
class Segment:
    """One named region of a Slicer segmentation."""

    name: str
    layer: int
    value: int


@dataclass(frozen=True, eq=False)
class Volume:
    """A file's voxels, not yet taken as a scan, a mask or labels."""

    voxels: np.ndarray
    """zyx. A Slicer segmentation has a last axis of layers."""
    grid: Grid
    name: str
    segments: tuple[Segment, ...] = field(default=())
