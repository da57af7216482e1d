"""Which files are images, and what their results are called."""

import os
from pathlib import Path

NIFTI = (".nii.gz", ".nii")
FREESURFER = (".mgz", ".mgh")
NRRD = (".nrrd", ".nhdr")
METAIMAGE = (".mha", ".mhd")
FORMAT_NAMES = "NIfTI, NRRD, MetaImage, MGZ or a folder with one DICOM series"


def image_suffix(path: Path) -> str:
    """The image extension in lower case, or "" for any other name."""
    name = path.name.lower()
    return next((s for s in (*NIFTI, *FREESURFER, *NRRD, *METAIMAGE) if name.endswith(s)), "")


def is_dicom(path: Path) -> bool:
    """By content, because scanners name their files in every way."""
    if not os.access(path, os.R_OK) or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(132)[128:] == b"DICM" or path.suffix.lower() in (".dcm", ".ima")


def image_stem(path: Path) -> str:
    """A file's name without its extension. A DICOM series takes its folder's name."""
    if path.is_dir():
        return path.resolve().name
    if suffix := image_suffix(path):
        return path.name[: -len(suffix)]
    return path.resolve().parent.name if is_dicom(path) else path.stem
