"""Where the bundled files are: inside the package in a wheel, beside it everywhere else."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_INSIDE = _PACKAGE / "Resources"

RESOURCES = _INSIDE if _INSIDE.is_dir() else _PACKAGE.parent / "Resources"
STARTER_FOLDER = RESOURCES / "Starter"
ATLAS_FOLDER = RESOURCES / "Atlas"
SAMPLE_SCAN = RESOURCES / "Sample" / "colin27.nii.gz"
