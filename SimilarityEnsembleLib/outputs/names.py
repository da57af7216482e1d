"""What the files of one result are called."""

import re
import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ..classes import Classes
from ..errors import InputError

VOLUMES_TABLE = "volumes.csv"
OVERVIEW_PAGE = "overview.html"
LABEL_TABLE = "dseg.tsv"
SUMMARY_ENDING = "summary.json"
RESULT_FOLDERS = ("", "sub-*/anat/", "sub-*/ses-*/anat/")
"""Where an output folder has results, as patterns."""


@dataclass(frozen=True)
class Destination:
    """Where one scan's result goes."""

    out: Path
    stem: str
    bids_folder: Path | None = None
    """Below `out`, as in sub-01/anat, for a scan of a BIDS dataset."""
    description: str = ""
    """BIDS's desc entity, which keeps a subject's T2 apart from the T1."""

    @property
    def name(self) -> str:
        return f"{self.stem}_desc-{self.description}" if self.description else self.stem

    @property
    def folder(self) -> Path:
        return self.out / (self.bids_folder or "")

    def file(self, ending: str) -> Path:
        return self.folder / f"{self.name}_{ending}"

    @property
    def labels(self) -> Path:
        return self.file("dseg.nii.gz")

    @property
    def uncertainty(self) -> Path:
        return self.file("uncertainty.nii.gz")

    @property
    def suspect(self) -> Path:
        return self.file("suspect.nii.gz")

    @property
    def lesions(self) -> Path:
        return self.file("lesions.nii.gz")

    @property
    def lesion_probability(self) -> Path:
        return self.file("lesions_probseg.nii.gz")

    @property
    def lesion_table(self) -> Path:
        return self.file("lesions.csv")

    @property
    def summary(self) -> Path:
        return self.file(SUMMARY_ENDING)

    @property
    def report(self) -> Path:
        return self.file("report.html")

    @property
    def mask(self) -> Path:
        if self.bids_folder is None:
            return self.file("mask.nii.gz")
        return self.folder / f"{self.stem}_desc-brain{self.description}_mask.nii.gz"

    def probabilities(self, classes: Classes) -> dict[str, Path]:
        """By class name. BIDS allows only letters and digits, which also keeps out separators."""
        tags = {name: re.sub("[^A-Za-z0-9]", "", name)[:40] for name in classes.values()}
        if len({tag.lower() for tag in tags.values() if tag}) < len(tags):
            tags = {name: f"{value}x{tags[name]}" for value, name in classes.items()}
        ending = f"{self.name.removeprefix(self.stem)}_probseg.nii.gz"
        return {n: self.folder / f"{self.stem}_label-{tag}{ending}" for n, tag in tags.items()}

    def images(self, classes: Classes) -> list[Path]:
        """All that a result can have."""
        maps = self.probabilities(classes).values()
        lesions = self.lesions, self.lesion_probability
        return [self.labels, *maps, self.mask, self.uncertainty, self.suspect, *lesions]


def check_output_folder(out: Path) -> None:
    """Refuse before the work, and leave nothing behind."""
    nearest = next(path for path in (out, *out.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file, so {out} cannot hold results. Give a folder.")
    # Only trying tells: permissions say nothing of a read-only disk or of a share's own rules.
    probe = nearest / f".{uuid.uuid4().hex}.part"
    try:
        probe.touch()
        probe.unlink()
    except OSError as error:
        raise InputError(
            f"{nearest} cannot be written to ({error.strerror}). Choose another output folder."
        ) from error


def refuse_to_overwrite(inputs: Iterable[Path], outputs: Iterable[Path]) -> None:
    """Compares the files themselves, so links and case-blind disks are no way round."""

    def identity(path: Path) -> tuple[int, int] | None:
        try:
            status = path.stat()
        except OSError:
            return None
        return status.st_dev, status.st_ino

    existing = set(map(identity, outputs)) - {None}
    for path in inputs:
        if identity(path) in existing:
            raise InputError(
                f"{path} is an input, and a result would overwrite it. Use another output folder."
            )
