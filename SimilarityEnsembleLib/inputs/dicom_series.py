"""Which DICOM files make the series that the user means."""

from pathlib import Path

import pydicom

from ..errors import InputError
from .formats import FORMAT_NAMES, is_dicom

_DIRECTORY_CLASS = b"1.2.840.10008.1.3.10"
_MR_CLASSES = (b"1.2.840.10008.5.1.4.1.1.4\0", b"1.2.840.10008.5.1.4.1.1.4.1\0")
_PREAMBLE_BYTES = 256  # reaches past the field that says what a file holds


def find_series(path: Path) -> list[pydicom.Dataset]:
    """The files' headers. Their pixels are read when they are asked for."""
    if not path.is_dir():
        if (own := _image_header(path)) is None:
            raise _no_image(path, [path])
        if int(own.get("NumberOfFrames") or 1) > 1 and "ConcatenationUID" not in own:
            return [own]  # it holds every slice
        return _by_series(_files_in(path.parent)).get(str(own.get("SeriesInstanceUID")), [own])
    series = _by_series(files := _files_in(path))
    if not series:
        raise _no_image(path, files)
    if len(series) > 1:
        listing = "".join(
            f"\n  {some[0].filename}  ({some[0].get('SeriesDescription', '')!r}, {len(some)} files)"
            for _, some in sorted(series.items())
        )
        raise InputError(
            f"{path} holds {len(series)} DICOM series. Which one is meant? "
            f"Give one of its files instead of the folder:{listing}"
        )
    return series.popitem()[1]


def _files_in(folder: Path) -> list[Path]:
    return sorted(filter(Path.is_file, folder.glob("[!.]*")))


def _by_series(files: list[Path]) -> dict[str, list[pydicom.Dataset]]:
    series: dict[str, list[pydicom.Dataset]] = {}
    for header in map(_image_header, files):
        if header is not None:
            series.setdefault(str(header.get("SeriesInstanceUID")), []).append(header)
    return series


def _start(file: Path) -> bytes:
    with file.open("rb") as stream:
        return stream.read(_PREAMBLE_BYTES)


def _image_header(file: Path) -> pydicom.Dataset | None:
    """None for what is no image. A damaged slice is refused, as a lost end would leave no gap."""
    start, header = _start(file), None
    if is_dicom(file) and _DIRECTORY_CLASS not in start:
        try:
            header = pydicom.dcmread(str(file), defer_size="4 KB", force=True)
        except MemoryError:
            raise
        except Exception:  # noqa: BLE001 (judged below, by what the file says that it is)
            header = None
    if header is not None and "PixelData" in header and "Rows" in header:
        return header
    # A failed copy is empty or all zeros. Reports and presentation states are rightly skipped.
    is_blank = not any(start) and not file.suffix[1:].isalpha()
    is_slice = len(start) < _PREAMBLE_BYTES or any(kind in start for kind in _MR_CLASSES)
    if is_blank or (is_dicom(file) and is_slice):
        raise InputError(f"{file} is truncated or damaged. Copy it again, or remove it.")
    return None


def _no_image(path: Path, files: list[Path]) -> InputError:
    if any(_DIRECTORY_CLASS in _start(file) for file in files):
        return InputError(
            f"{path} {'has only' if path.is_dir() else 'is'} a DICOMDIR, which lists images and "
            "holds none. Give the folder of one series, or segment the disc's whole folder."
        )
    what = "a folder with no DICOM images" if path.is_dir() else "a DICOM file with no image"
    return InputError(f"{path} is {what}. Give {FORMAT_NAMES}.")
