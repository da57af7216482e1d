"""One DICOM series, named by its folder or by any one of its files."""

from pathlib import Path

import numpy as np
import SimpleITK as sitk

from ..errors import InputError
from . import limits
from .formats import FORMAT_NAMES, is_dicom
from .itk_files import itk_name, read_with_itk
from .slice_positions import check_even, mean_step_mm
from .volume import Grid, Volume

_DESCRIPTION = "0008|103e"
_MR_IMAGE_CLASS = b"1.2.840.10008.5.1.4.1.1.4\0"
_PREAMBLE_BYTES = 256  # reaches past the field that says what a file holds


def read_dicom(path: Path, min_slices: int) -> Volume:
    name, files = str(path), _series_files(path)
    if len(files) == 1:  # an enhanced file holds every slice
        return read_with_itk(Path(files[0]), "GDCMImageIO", min_slices)
    first = _header(files[0])
    if first.GetNumberOfComponents() > 1:
        raise limits.not_scalar(name)
    columns, rows, frames = first.GetSize()
    size = (columns, rows, len(files)) if frames == 1 else (columns, rows, frames, len(files))
    limits.check_shape(name, size, min_slices)
    affine = Grid.from_itk(first).affine
    positions_mm = np.array([_header(file).GetOrigin() for file in files])
    check_even(name, positions_mm)
    affine[:3, 2] = mean_step_mm(positions_mm)
    grid = Grid.from_affine(size, affine)
    limits.check_grid(name, grid)
    # As floats, because each slice may have a scale of its own.
    image = sitk.ReadImage(files, sitk.sitkFloat32, "GDCMImageIO")
    return Volume(sitk.GetArrayFromImage(image), grid, name)


def _series_files(path: Path) -> list[str]:
    """In the order of their positions."""
    folder = path if path.is_dir() else path.parent
    if not any(map(is_dicom, folder.iterdir())):
        raise InputError(f"{path} is a folder with no DICOM files. Give {FORMAT_NAMES}.")
    reader = sitk.ImageSeriesReader
    series = [
        list(map(itk_name, reader.GetGDCMSeriesFileNames(str(folder), itk_name(uid))))
        for uid in reader.GetGDCMSeriesIDs(itk_name(folder))
    ]
    _check_none_skipped(folder, {Path(file).name for files in series for file in files})
    if not path.is_dir():
        series = [files for files in series if path.name in (Path(f).name for f in files)]
    if not series:
        raise ValueError("no readable DICOM image")
    if len(series) > 1:
        listing = "".join(f"\n  {_describe(files)}" for files in series)
        raise InputError(
            f"{path} holds {len(series)} DICOM series. Which one is meant? "
            f"Give one of its files instead of the folder:{listing}"
        )
    return series[0]


def _check_none_skipped(folder: Path, listed: set[str]) -> None:
    """ITK skips a slice that it cannot parse, and a lost first or last one leaves no gap."""
    for file in sorted(folder.glob("[!.]*")):
        if file.name in listed or not file.is_file():
            continue
        with file.open("rb") as stream:
            start = stream.read(_PREAMBLE_BYTES)
        # A failed copy is empty or all zeros. Reports and presentation states are rightly skipped.
        blank = not any(start) and not file.suffix[1:].isalpha()
        if blank or (is_dicom(file) and (len(start) < _PREAMBLE_BYTES or _MR_IMAGE_CLASS in start)):
            raise InputError(f"{file} is truncated or damaged. Copy it again, or remove it.")


def _header(file: str) -> sitk.ImageFileReader:
    reader = sitk.ImageFileReader()
    reader.SetImageIO("GDCMImageIO")
    reader.SetFileName(file)
    reader.ReadImageInformation()
    return reader


def _describe(files: list[str]) -> str:
    header = _header(files[0])
    description = header.GetMetaData(_DESCRIPTION) if header.HasMetaDataKey(_DESCRIPTION) else ""
    return f"{files[0]}  ({description.strip()!r}, {len(files)} files)"
