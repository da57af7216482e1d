"""Any supported source, as a checked volume."""

import os
import zlib
from pathlib import Path
from typing import TypeAlias

import SimpleITK as sitk

from ..errors import InputError, lacks_memory
from . import formats
from .itk_files import from_image, read_with_itk
from .limits import MIN_SLICES
from .volume import Volume

ImageSource: TypeAlias = str | os.PathLike | sitk.Image


def read_volume(source: ImageSource, role: str, min_slices: int = MIN_SLICES) -> Volume:
    """`role` names an image that has no file, as in "The mask"."""
    if isinstance(source, sitk.Image):
        return from_image(source, role, min_slices)
    path = Path(source)
    try:
        return _read_path(path, min_slices)
    except InputError:
        raise
    except PermissionError as error:
        raise InputError(f"{path} may not be read. Check its permissions.") from error
    except (OSError, EOFError, ValueError, OverflowError, RuntimeError, zlib.error) as error:
        if lacks_memory(error):
            raise
        cause = str(error).strip().rpartition("\n")[2]  # ITK's first lines name its own source
        raise InputError(
            f"{path} cannot be read: it is truncated, damaged or not what its extension says "
            f"({cause}). Copy or export it again."
        ) from error


def _read_path(path: Path, min_slices: int) -> Volume:
    suffix = formats.image_suffix(path)
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    if path.is_dir() or (not suffix and formats.is_dicom(path)):
        from .dicom import read_dicom  # pydicom is slow to import

        return read_dicom(path, min_slices)
    if not suffix or not path.is_file():
        raise InputError(f"{path} is not in a supported format. Give {formats.FORMAT_NAMES}.")
    if suffix in (*formats.NRRD, *formats.METAIMAGE):
        return read_with_itk(path, min_slices)
    from .nibabel_files import read_with_nibabel  # Slicer loads this before nibabel is installed

    return read_with_nibabel(path, min_slices)
