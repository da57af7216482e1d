"""The slices of one DICOM file: one in a classic file, and many in an enhanced one."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pydicom
import SimpleITK as sitk
from pydicom.uid import ExplicitVRBigEndian, ImplicitVRLittleEndian

from ..errors import InputError
from . import limits
from .ascii_names import ascii_folder

_COMPONENTS = {"P": "phase", "PHASE": "phase", "R": "real", "REAL": "real"}
_COMPONENTS |= {"I": "imaginary", "IMAGINARY": "imaginary"}
_PIXEL_FIELDS = (
    *("SamplesPerPixel", "NumberOfFrames", "Rows", "Columns", "PixelData"),
    *("BitsAllocated", "BitsStored", "HighBit", "PixelRepresentation"),
)
_WORD_IMAGE_CLASS = "1.2.840.10008.5.1.4.1.1.7.3"  # multi-frame, with no geometry required


@dataclass(frozen=True, eq=False)
class Frame:
    size_xy: tuple[int, int]
    spacing_xy_mm: np.ndarray
    axes: np.ndarray
    """The directions of x and of y, as rows, in LPS."""
    position_mm: np.ndarray
    thickness_mm: float
    slope: float
    intercept: float
    echo_ms: float
    component: str


def frames_of(file: pydicom.Dataset, name: str) -> list[Frame]:
    if "MOSAIC" in (file.get("ImageType") or ()):
        raise InputError(
            f"{name} is a mosaic, with all its slices tiled in one picture, as in fMRI and "
            "diffusion. Give an anatomical series, or unpack it with a converter such as dcm2niix."
        )
    if file.get("SamplesPerPixel", 1) != 1 or file.get("PhotometricInterpretation") == (
        "PALETTE COLOR"
    ):
        raise limits.not_scalar(name)
    count = int(file.get("NumberOfFrames") or 1)
    limits.check_voxel_count(name, (file.Columns, file.Rows, count))
    own = list(file.get("PerFrameFunctionalGroupsSequence") or [pydicom.Dataset()])
    if len(own) != count:
        raise limits.no_orientation(name, f"it has no position for each of its {count} frames")
    shared = list(file.get("SharedFunctionalGroupsSequence") or ())
    return [_frame(name, file, [groups, *shared]) for groups in own]


def _frame(name: str, file: pydicom.Dataset, groups: list[pydicom.Dataset]) -> Frame:
    def field(group: str, keyword: str, default: Any = None) -> Any:
        """The frame's own value, or else the one that all frames share."""
        items = [item for within in groups for item in within.get(f"{group}Sequence") or ()]
        values = (item.get(keyword) for item in (*items, file))
        return next((value for value in values if value not in (None, "")), default)

    def numbers(group: str, keyword: str) -> np.ndarray:
        if (value := field(group, keyword)) is None:
            raise limits.no_orientation(name, f"a slice has no {keyword}")
        return np.array(value, float)

    def inessential(group: str, keyword: str) -> float:
        try:
            return float(field(group, keyword, 0))
        except (ValueError, TypeError):
            return 0.0

    kinds = [
        field("MRImageFrameType", "ComplexImageComponent"),
        *list(field("MRImageFrameType", "FrameType") or file.get("ImageType") or ())[2:],
    ]
    return Frame(
        size_xy=(file.Columns, file.Rows),
        position_mm=numbers("PlanePosition", "ImagePositionPatient").reshape(3),
        axes=numbers("PlaneOrientation", "ImageOrientationPatient").reshape(2, 3),
        spacing_xy_mm=numbers("PixelMeasures", "PixelSpacing")[::-1].reshape(2),
        thickness_mm=inessential("PixelMeasures", "SliceThickness") or 1.0,
        slope=float(field("PixelValueTransformation", "RescaleSlope", 1)) or 1.0,
        intercept=float(field("PixelValueTransformation", "RescaleIntercept", 0)),
        echo_ms=round(
            inessential("MREcho", "EffectiveEchoTime") or inessential("MREcho", "EchoTime"), 2
        ),
        component=next((_COMPONENTS[kind] for kind in kinds if kind in _COMPONENTS), "magnitude"),
    )


def pixels_of(file: pydicom.Dataset) -> np.ndarray:
    """The stored values, as (frames, rows, columns), with more signal brighter."""
    if "TransferSyntaxUID" not in file.file_meta:  # a file from before there were preambles
        # pydicom 3 renamed what tells the byte order that it found.
        is_new = hasattr(file, "original_encoding")
        is_little = file.original_encoding[1] if is_new else file.is_little_endian
        syntax = ImplicitVRLittleEndian if is_little else ExplicitVRBigEndian
        file.file_meta.TransferSyntaxUID = syntax
    file.setdefault("SamplesPerPixel", 1)
    file.setdefault("PhotometricInterpretation", "MONOCHROME2")
    is_compressed = file.file_meta.TransferSyntaxUID.is_compressed
    pixels = _unpacked_by_itk(file) if is_compressed else file.pixel_array
    if file.get("PhotometricInterpretation") == "MONOCHROME1":
        pixels = (1 << file.BitsStored) - 1 - pixels.astype(np.int64)
    return pixels.reshape(-1, file.Rows, file.Columns)


def _unpacked_by_itk(file: pydicom.Dataset) -> np.ndarray:
    """pydicom has no lossless JPEG of its own. ITK gets the pixels alone, so it rescales none."""
    bare = pydicom.dcmread(file.filename, force=True, specific_tags=list(_PIXEL_FIELDS))
    bare.PhotometricInterpretation = "MONOCHROME2"
    bare.SOPClassUID = bare.file_meta.MediaStorageSOPClassUID = _WORD_IMAGE_CLASS  # type: ignore[assignment]
    with ascii_folder() as folder:
        bare.save_as(folder / "pixels.dcm")
        image = sitk.ReadImage(str(folder / "pixels.dcm"), imageIO="GDCMImageIO")
    return sitk.GetArrayFromImage(image)
