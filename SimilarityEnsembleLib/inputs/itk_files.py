"""NRRD, MetaImage, and SimpleITK images that are already in memory."""

from pathlib import Path
from typing import TypeAlias

import numpy as np
import SimpleITK as sitk

from . import limits
from .ascii_names import ascii_name
from .text_headers import TextHeader
from .volume import Grid, Segment, Volume

Header: TypeAlias = sitk.Image | sitk.ImageFileReader


def read_with_itk(path: Path, min_slices: int) -> Volume:
    name, text = str(path), TextHeader.read(path)
    reader = sitk.ImageFileReader()
    # ITK's own choice goes by extensions in lower case.
    reader.SetImageIO("NrrdImageIO" if text.is_nrrd else "MetaImageIO")
    with ascii_name(text) as safe_name:
        reader.SetFileName(safe_name)
        reader.ReadImageInformation()
        _check_size(name, reader, reader.GetNumberOfComponents(), min_slices)
        grid = text.complete(Grid.from_itk(reader))
        limits.check_grid(name, grid)
        text.check_compressed_voxels()
        return _volume(reader.Execute(), grid, name)


def from_image(image: sitk.Image, name: str, min_slices: int) -> Volume:
    _check_size(name, image, image.GetNumberOfComponentsPerPixel(), min_slices)
    limits.check_grid(name, grid := Grid.from_itk(image))
    return _volume(image, grid, name)


def _volume(image: sitk.Image, grid: Grid, name: str) -> Volume:
    voxels, segments = sitk.GetArrayFromImage(image), _segments(image)
    if np.iscomplexobj(voxels):
        raise limits.not_scalar(name)
    layers = (-1,) if segments else ()
    return Volume(voxels.reshape(*grid.size_xyz[::-1], *layers), grid, name, segments)


def _check_size(name: str, header: Header, components: int, min_slices: int) -> None:
    if components > 1 and not _segments(header):
        raise limits.not_scalar(name)
    limits.check_shape(name, header.GetSize(), min_slices)
    limits.check_voxel_count(name, (*header.GetSize(), components))


def _segments(header: Header) -> tuple[Segment, ...]:
    """The segments of a Slicer .seg.nrrd. Early versions gave each a layer of its own."""

    def number(key: str, default: int) -> int:
        return int(header.GetMetaData(key)) if header.HasMetaDataKey(key) else default

    segments: list[Segment] = []
    while header.HasMetaDataKey(f"{(key := f'Segment{len(segments)}')}_Name"):
        layer, value = number(f"{key}_Layer", len(segments)), number(f"{key}_LabelValue", 1)
        segments.append(Segment(header.GetMetaData(f"{key}_Name"), layer, value))
    return tuple(segments)
