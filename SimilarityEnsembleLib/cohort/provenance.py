"""What a result was made from, as hashes, so that a later run knows whether to trust it."""

import hashlib
import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk

from ..inputs.reading import read_volume
from ..inputs.scan import Scan
from ..inputs.volume import Grid
from ..options import Settings
from ..version import __version__


def provenance(
    path: Path, scan: Scan, extras: dict[str, Path | None], settings: Settings, ensemble: str
) -> dict[str, str]:
    """Voxels are hashed, not files: a header may be detached, and a series is many files."""
    volumes = {role: read_volume(file, role, 1) for role, file in extras.items() if file}
    hashed = {role: _image_hash(volume.voxels, volume.grid) for role, volume in volumes.items()}
    segments = [volume.segments for volume in volumes.values()]
    return {
        "path": path_hash(path),
        "scan": _image_hash(sitk.GetArrayViewFromImage(scan.image), scan.grid),
        "run": _hash(repr((__version__, ensemble, asdict(settings), hashed, segments)).encode()),
    }


def path_hash(path: Path) -> str:
    """The file's own name is kept: in git-annex, a link's target changes with the content."""
    return _hash(os.fsencode(path.parent.resolve() / path.name))


def same_work(old: dict[str, str], new: dict[str, str]) -> bool:
    """A dataset that was moved still resumes."""
    return all(old.get(key) == new[key] for key in ("scan", "run"))


def other_scan(old: dict[str, str], new: dict[str, str]) -> bool:
    """Neither the same file changed, nor the same voxels moved."""
    return bool(old) and all(old.get(key) != new[key] for key in ("path", "scan"))


def _image_hash(voxels: np.ndarray, grid: Grid) -> str:
    return _hash(np.ascontiguousarray(voxels), repr((grid.size_xyz, grid.affine.tolist())).encode())


def _hash(*parts: Any) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.hexdigest()[:32]
