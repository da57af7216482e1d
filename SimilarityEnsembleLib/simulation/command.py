"""Simulated scans as files, with a manifest that `train` reads."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

from ..atomic import write_atomically
from ..errors import InputError
from ..outputs.nifti import write_nifti
from ..progress import Progress, silent
from .anatomy import Anatomy
from .series import series


def simulate(
    label_maps: Sequence[Path],
    out: Path,
    *,
    per_map: int,
    contrasts: Sequence[str],
    seed: int = 0,
    progress: Progress = silent,
) -> Path:
    """Write the scans and their labels, and return the manifest's path."""
    manifest = out / "manifest.csv"
    if manifest.exists():
        raise InputError(f"{manifest} exists already. Choose another output folder.")
    for path in label_maps:  # so that a bad one is refused before anything is written
        Anatomy.read(path)
    text = io.StringIO()
    table = csv.writer(text)
    table.writerow(("image", "labels", "study", "subject", "member_name"))
    for index, entry in enumerate(series(label_maps, per_map, contrasts, seed)):
        progress("Simulating", index / (per_map * len(label_maps)))
        files = [f"simulated_{index + 1:03}{suffix}.nii.gz" for suffix in ("", "_labels")]
        out.mkdir(parents=True, exist_ok=True)
        write_nifti(out / files[0], entry.scan.image)
        write_nifti(out / files[1], entry.scan.labels)
        table.writerow((*files, entry.study, entry.anatomy, entry.name))
    write_atomically(manifest, text.getvalue().encode())
    return manifest
