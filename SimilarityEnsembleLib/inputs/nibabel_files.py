"""NIfTI and MGZ. ITK cannot read MGZ, rejects sheared NIfTI and pads a truncated one with zeros."""

import gzip
import zlib
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from nibabel.freesurfer.mghformat import MGHHeader, header_dtype
from nibabel.nifti1 import Nifti1Header
from nibabel.nifti2 import Nifti2Header
from nibabel.spatialimages import HeaderDataError

from . import limits
from .formats import FREESURFER, image_suffix
from .volume import RAS_TO_LPS, Grid, Volume

_MM_PER_UNIT = {1: 1000.0, 3: 0.001}  # NIfTI's codes for metres and microns
_BLOCK_BYTES = 1 << 22
_QUATERNION_ROUND_OFF = 1e-3
_SAME_VOXEL_VOLUME = 0.01


def read_with_nibabel(path: Path, min_slices: int) -> Volume:
    name, suffix = str(path), image_suffix(path)
    freesurfer = suffix in FREESURFER
    with _open(path) as stream:
        try:
            header = _header(name, stream.read(Nifti2Header.sizeof_hdr), freesurfer)
            size, dtype = tuple(map(int, header.get_data_shape())), header.get_data_dtype()
            if dtype.kind not in "iuf":
                raise limits.not_scalar(name)
            limits.check_shape(name, size, min_slices)
            grid = (_freesurfer_grid if freesurfer else _nifti_grid)(name, header, size[:3])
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
    scale = _mm_per_unit(header)
    to_lps_mm = RAS_TO_LPS * [scale, scale, scale, 1]
    affines = [header.get_sform()] if header["sform_code"] > 0 else []
    if header["qform_code"] > 0:
        affines.append(header.get_qform())
    return [to_lps_mm @ affine for affine in affines]


def _mm_per_unit(header: Any) -> float:
    return _MM_PER_UNIT.get(int(header["xyzt_units"]) % 8, 1.0)


def _header(name: str, block: bytes, freesurfer: bool) -> Any:
    # check=False: nibabel's repairs would turn a voxel size of 0 into 1 mm.
    if freesurfer and len(block) >= header_dtype.itemsize:
        header = MGHHeader(block[: header_dtype.itemsize], check=False)
        # nibabel has by now put a guess in place of a missing orientation.
        stated = np.frombuffer(block, header_dtype, 1)[0]
        if stated["version"] == 1 and stated["goodRASFlag"] <= 0:
            raise limits.no_orientation(name, "its goodRASFlag is unset")
        return header
    for kind in (Nifti1Header, Nifti2Header):
        if kind.may_contain_header(block):
            return _mended(kind(block[: kind.sizeof_hdr], check=False))
    raise ValueError("no image header")


def _mended(header: Any) -> Any:
    """Results repeat the header's geometry, so it must be such that other programs read it."""
    pixdim = header["pixdim"]
    pixdim[0], pixdim[1:4] = -1 if pixdim[0] < 0 else 1, np.abs(pixdim[1:4])
    keys = [f"quatern_{part}" for part in "bcd"]
    length = np.linalg.norm([float(header[key]) for key in keys])
    if 1 < length < 1 + _QUATERNION_ROUND_OFF:
        for key in keys:
            header[key] = float(header[key]) / length
    if not header.get_sform()[:3, :3].any():
        header["sform_code"] = 0
    if header["sform_code"] > 0:
        is_stated = np.isfinite(pixdim[1:4]) & (pixdim[1:4] > 0)
        sizes = np.linalg.norm(header.get_sform()[:3, :3], axis=0)
        pixdim[1:4] = np.where(is_stated, pixdim[1:4], sizes)
        if not length < 1 + _QUATERNION_ROUND_OFF:
            for key in ("qform_code", *keys):
                header[key] = 0
    return header


def _freesurfer_grid(name: str, header: Any, size_xyz: tuple[int, ...]) -> Grid:
    grid = Grid.from_affine(size_xyz, RAS_TO_LPS @ header.get_affine())
    limits.check_grid(name, grid)
    return grid


def _nifti_grid(name: str, header: Any, size_xyz: tuple[int, ...]) -> Grid:
    if not (affines := nifti_affines(header)):
        raise limits.no_orientation(name, "its sform and qform are both unset")
    grid = replace(Grid.from_affine(size_xyz, affines[0]), nifti_header=header)
    limits.check_grid(name, grid)
    pixdim_mm = header["pixdim"][1:4].astype(float) * _mm_per_unit(header)
    # The sform's scales carry round-off. Where pixdim agrees, take it, as ITK and Slicer do.
    if np.allclose(grid.spacing_mm, pixdim_mm, rtol=1e-5):
        grid = replace(grid, spacing_mm=pixdim_mm)
    return replace(grid, doubts=_size_doubts(header, grid.voxel_ml))


def size_doubts_of(path: Path, voxel_ml: float) -> tuple[str, ...]:
    """For a NIfTI file that another program has read, with the voxel volume that it found."""
    with (
        suppress(OSError, EOFError, ValueError, zlib.error, HeaderDataError),
        _open(path) as stream,
    ):
        return _size_doubts(
            _header(str(path), stream.read(Nifti2Header.sizeof_hdr), False), voxel_ml
        )
    return ()


def _size_doubts(header: Any, voxel_ml: float) -> tuple[str, ...]:
    if header["sform_code"] <= 0:
        return ()
    sform = Grid.from_affine((), nifti_affines(header)[0])
    pixdim_mm = header["pixdim"][1:4].astype(float) * _mm_per_unit(header)
    sform_mm3, pixdim_mm3 = 1000 * sform.voxel_ml, pixdim_mm.prod()
    if abs(pixdim_mm3 - sform_mm3) <= _SAME_VOXEL_VOLUME * sform_mm3:
        return ()
    return (
        f"The header has two voxel sizes: {limits.millimetres(sform.spacing_mm)} "
        f"({sform_mm3:.4g} mm3) in its sform, and {limits.millimetres(pixdim_mm)} "
        f"({pixdim_mm3:.4g} mm3) in pixdim. Programs differ in which they believe. These volumes "
        f"are for {1000 * voxel_ml:.4g} mm3.",
    )


def _open(path: Path) -> Any:
    return gzip.open(path) if image_suffix(path).endswith("gz") else path.open("rb")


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
