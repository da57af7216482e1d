"""NIfTI and MGZ. ITK cannot read MGZ, rejects sheared NIfTI and pads a truncated one with zeros."""

import gzip
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from nibabel.freesurfer.mghformat import MGHHeader, header_dtype
from nibabel.nifti1 import Nifti1Header
from nibabel.nifti2 import Nifti2Header
from nibabel.spatialimages import HeaderDataError

from ..errors import InputError
from . import limits
from .formats import FREESURFER, image_suffix
from .volume import RAS_TO_LPS, Grid, Volume

_MM_PER_UNIT = {1: 1000.0, 3: 0.001}  # NIfTI's codes for metres and microns
_BLOCK_BYTES = 1 << 22


def read_with_nibabel(path: Path, min_slices: int) -> Volume:
    name, suffix = str(path), image_suffix(path)
    freesurfer = suffix in FREESURFER
    with gzip.open(path) if suffix.endswith("gz") else path.open("rb") as stream:
        try:
            header = _header(stream.read(Nifti2Header.sizeof_hdr), freesurfer)
            size, dtype = tuple(map(int, header.get_data_shape())), header.get_data_dtype()
            if dtype.kind not in "iuf":
                raise limits.not_scalar(name)
            limits.check_shape(name, size, min_slices)
            grid = (_freesurfer_grid if freesurfer else _nifti_grid)(name, header, size[:3])
            limits.check_grid(name, grid)
            slope, intercept = header.get_slope_inter()
        except (HeaderDataError, KeyError) as error:
            raise ValueError(f"invalid header: {error}") from error
        stream.seek(max(header.get_data_offset(), len(header.binaryblock)))
        voxels = _voxels(stream, size[2::-1], dtype)
    if slope is not None and (slope, intercept) != (1, 0):
        voxels = voxels.astype(np.result_type(voxels, np.float32), copy=False)
        voxels *= slope
        voxels += intercept
    return Volume(voxels, grid, name)


def nifti_affines(header: Any) -> list[np.ndarray]:
    """The placements that a header states, in LPS millimetres: the sform, then the qform."""
    scale = _MM_PER_UNIT.get(int(header["xyzt_units"]) % 8, 1.0)
    to_lps_mm = RAS_TO_LPS * [scale, scale, scale, 1]
    affines = [header.get_sform()] if header["sform_code"] > 0 else []
    if header["qform_code"] > 0:
        affines.append(header.get_qform())
    return [to_lps_mm @ affine for affine in affines]


def _header(block: bytes, freesurfer: bool) -> Any:
    # check=False: nibabel's repairs would turn a voxel size of 0 into 1 mm.
    if freesurfer and len(block) >= header_dtype.itemsize:
        return MGHHeader(block[: header_dtype.itemsize], check=False)
    for kind in (Nifti1Header, Nifti2Header):
        if kind.may_contain_header(block):
            header = kind(block[: kind.sizeof_hdr], check=False)
            header["pixdim"][0] = -1 if header["pixdim"][0] < 0 else 1
            header["pixdim"][1:4] = np.abs(header["pixdim"][1:4])
            return header
    raise ValueError("no image header")


def _freesurfer_grid(name: str, header: Any, size_xyz: tuple[int, ...]) -> Grid:
    return Grid.from_affine(size_xyz, RAS_TO_LPS @ header.get_affine())


def _nifti_grid(name: str, header: Any, size_xyz: tuple[int, ...]) -> Grid:
    scale = _MM_PER_UNIT.get(int(header["xyzt_units"]) % 8, 1.0)
    pixdim_mm = header["pixdim"][1:4].astype(float) * scale
    limits.check_spacing(name, pixdim_mm)
    affines = nifti_affines(header)
    if not affines:
        raise InputError(
            f"{name} does not say which way the head lies: its sform and qform are both unset. "
            "Convert it again from DICOM, or set its orientation."
        )
    grid = Grid.from_affine(size_xyz, affines[0])
    # The sform's scales carry round-off. Where pixdim agrees, take it, as ITK and Slicer do.
    agrees = np.allclose(grid.spacing_mm, pixdim_mm, rtol=1e-5)
    return replace(grid, spacing_mm=pixdim_mm if agrees else grid.spacing_mm, nifti_header=header)


def _voxels(stream: Any, shape_zyx: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """Read in blocks: gzip would otherwise hold a second copy of the image."""
    voxels = np.empty(shape_zyx, dtype)
    buffer = voxels.reshape(-1).view(np.uint8)
    for start in range(0, buffer.size, _BLOCK_BYTES):
        block = buffer[start : start + _BLOCK_BYTES]
        if stream.readinto(block) != block.size:
            raise EOFError("the voxels end early")
    stream.read(_BLOCK_BYTES)  # gzip verifies its checksum only on reaching the end
    return voxels.astype(dtype.newbyteorder("="), copy=False)
