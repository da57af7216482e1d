"""NRRD, MetaImage, and SimpleITK images that are already in memory."""

from pathlib import Path
from typing import TypeAlias

import numpy as np
import SimpleITK as sitk

from ..errors import InputError
from . import limits
from .metaimage import check_compressed_voxels
from .volume import Grid, Segment, Volume

Header: TypeAlias = sitk.Image | sitk.ImageFileReader


def itk_name(path: str | Path) -> str:
    """SimpleITK ends the whole process when it is given a name that is not UTF-8."""
    if str(path).encode(errors="replace").decode() != str(path):
        raise InputError(f"{path} has a name that is not valid UTF-8. Rename it.")
    return str(path)


def read_with_itk(path: Path, image_io: str, min_slices: int) -> Volume:
    reader = sitk.ImageFileReader()
    reader.SetImageIO(image_io)  # ITK's own choice goes by extensions in lower case
    reader.SetFileName(itk_name(path))
    reader.ReadImageInformation()
    _check(str(path), reader, reader.GetNumberOfComponents(), min_slices)
    if image_io == "MetaImageIO":
        check_compressed_voxels(path)
    return from_image(reader.Execute(), str(path), min_slices)


def from_image(image: sitk.Image, name: str, min_slices: int) -> Volume:
    _check(name, image, image.GetNumberOfComponentsPerPixel(), min_slices)
    grid, segments = Grid.from_itk(image), _segments(image)
    voxels = sitk.GetArrayFromImage(image)
    if np.iscomplexobj(voxels):
        raise limits.not_scalar(name)
    layers = (-1,) if segments else ()
    return Volume(voxels.reshape(*grid.size_xyz[::-1], *layers), grid, name, segments)


def _check(name: str, header: Header, components: int, min_slices: int) -> None:
    if components > 1 and not _segments(header):
        raise limits.not_scalar(name)
    limits.check_shape(name, header.GetSize(), min_slices)
    limits.check_voxel_count(name, (*header.GetSize(), components))
    limits.check_grid(name, Grid.from_itk(header))


def _segments(header: Header) -> tuple[Segment, ...]:
    """The segments of a Slicer .seg.nrrd. Early versions gave each a layer of its own."""

    def number(key: str, default: int) -> int:
        return int(header.GetMetaData(key)) if header.HasMetaDataKey(key) else default

    segments: list[Segment] = []
    while header.HasMetaDataKey(f"{(key := f'Segment{len(segments)}')}_Name"):
        layer, value = number(f"{key}_Layer", len(segments)), number(f"{key}_LabelValue", 1)
        segments.append(Segment(header.GetMetaData(f"{key}_Name"), layer, value))
    return tuple(segments)
