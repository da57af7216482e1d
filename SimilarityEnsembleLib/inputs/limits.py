"""What is refused from the header alone, before any voxel is read."""

import math
from collections.abc import Sequence

import numpy as np

from ..errors import InputError
from .volume import Grid

MAX_VOXELS = 512**3
MIN_SLICES = 4
SPACING_RANGE_MM = (0.05, 15.0)
MAX_EXTENT_MM = 1200.0
MIN_SQUARENESS = 0.7  # the volume spanned by the unit axes: 1 if square, 0.7 at 45 degrees of shear


def check_shape(name: str, size: Sequence[int], min_slices: int = MIN_SLICES) -> None:
    """`size` runs x, y, z and then any further axes."""
    text = " x ".join(map(str, size))
    if not size or min(size) < 1:
        raise InputError(f"{name} is empty or damaged: its size is {text}. Export it again.")
    if (frames := math.prod(size[3:])) > 1:
        raise InputError(
            f"{name} is a time series or another 4-D image, with {frames} volumes ({text}). "
            "Extract the one volume to use."
        )
    if len(size) < 3 or min(size[:3]) < min_slices:
        what = "a single slice" if len(size) < 3 or min(size[:3]) == 1 else "too thin"
        raise InputError(
            f"{name} is {what} ({text}). Give a 3-D volume of {MIN_SLICES} or more slices."
        )
    check_voxel_count(name, size)


def check_voxel_count(name: str, size: Sequence[int]) -> None:
    if math.prod(size) > MAX_VOXELS:
        raise InputError(
            f"{name} is too large: {' x '.join(map(str, size))} voxels, and the limit is "
            f"{MAX_VOXELS:,} (512 x 512 x 512). Crop it to the head or resample it."
        )


def check_spacing(name: str, spacing_mm: np.ndarray) -> None:
    low, high = SPACING_RANGE_MM
    if not np.all((spacing_mm >= low) & (spacing_mm <= high)):
        raise InputError(
            f"{name} has a voxel size of {millimetres(spacing_mm)}, outside {low:g} to {high:g} "
            "mm. Correct the spacing or its unit in the header."
        )


def check_grid(name: str, grid: Grid) -> None:
    check_spacing(name, grid.spacing_mm)
    extent_mm = grid.spacing_mm * grid.size_xyz
    if extent_mm.max() > MAX_EXTENT_MM:
        raise InputError(
            f"{name} spans {millimetres(extent_mm)}, and the limit is {MAX_EXTENT_MM:g} mm. "
            "Correct the voxel size in the header, or crop the image."
        )
    if not np.isfinite(grid.affine).all() or abs(np.linalg.det(grid.direction)) < MIN_SQUARENESS:
        raise InputError(
            f"{name} has an impossible orientation or origin in its header. "
            "Convert it again from the original."
        )


def no_orientation(name: str, cause: str) -> InputError:
    return InputError(
        f"{name} does not say which way the head lies: {cause}. "
        "Convert it again from the scanner's files, or set its orientation."
    )


def not_scalar(name: str) -> InputError:
    return InputError(
        f"{name} has several values in each voxel (RGB, complex, a vector or a time series). "
        "Give one grey-scale volume."
    )


def millimetres(lengths: np.ndarray) -> str:
    return " x ".join(f"{length:.5g}" for length in lengths) + " mm"
