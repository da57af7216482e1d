"""Images as .nii.gz, compressed quickly and with no copy of the voxels."""

import zlib
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from nibabel.nifti1 import Nifti1Header

from ..atomic import write_atomically
from ..inputs.volume import RAS_TO_LPS, Grid

_MAKER = b"SimilarityEnsemble"
_VOXEL_OFFSET = 352
_GZIP_FRAME = 31  # zlib's code for a gzip header, which has no time stamp
_PLACEMENT = (
    *("qform_code", "quatern_b", "quatern_c", "quatern_d", "qoffset_x", "qoffset_y", "qoffset_z"),
    *("sform_code", "srow_x", "srow_y", "srow_z"),
)


def nifti_bytes(image: sitk.Image, grid: Grid | None = None) -> bytes:
    """Given the input's `grid`, the header places the voxels exactly as the input's did."""
    voxels = sitk.GetArrayViewFromImage(image)
    header = _header(grid or Grid.from_itk(image), voxels.dtype)
    packer = zlib.compressobj(1, wbits=_GZIP_FRAME, memLevel=9)
    start = packer.compress(header.binaryblock.ljust(_VOXEL_OFFSET, b"\0"))
    return b"".join((start, packer.compress(voxels), packer.flush()))


def write_nifti(path: Path, image: sitk.Image, grid: Grid | None = None) -> None:
    write_atomically(path, nifti_bytes(image, grid))


def _header(grid: Grid, dtype: np.dtype) -> Nifti1Header:
    """Only the geometry is copied: an input's text fields may name the patient."""
    header = Nifti1Header()
    header.set_data_shape(grid.size_xyz)
    header.set_data_dtype(dtype)
    header.set_data_offset(_VOXEL_OFFSET)
    header["descrip"] = _MAKER
    if (original := grid.nifti_header) is None:
        header.set_xyzt_units("mm")
        header.set_qform(RAS_TO_LPS @ grid.affine, "scanner")
        header.set_sform(RAS_TO_LPS @ grid.affine, "scanner")
        return header
    for key in _PLACEMENT:
        header[key] = original[key]
    header["pixdim"][:4] = original["pixdim"][:4]
    header["xyzt_units"] = original["xyzt_units"] % 8
    return header
