"""The work on one scan, which is the same here and on a Dask worker."""

import threading
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from ..ensemble import Ensemble
from ..errors import InputError
from ..inputs.scan import read_scan
from ..members.folder import folder_path
from ..options import STARTER, Settings
from ..outputs.files import check_replaceable, is_intact, read_summary, write_to
from ..outputs.names import Destination
from ..progress import Progress, Stages, silent
from .provenance import other_scan, provenance, same_work

_loaded: dict[str, Ensemble] = {}  # at most one, kept for the life of the process
_loading = threading.Lock()


@dataclass(frozen=True)
class Models:
    """Names an ensemble, so that a worker loads it once and no job carries it."""

    folders: tuple[str, ...]
    fingerprint: str

    @classmethod
    def load(cls, *folders: str | Path) -> "Models":
        names = tuple(f if f == STARTER else str(folder_path(f).absolute()) for f in folders)
        ensemble = Ensemble.load(*names)
        models = cls(names, ensemble.fingerprint)
        _loaded.clear()
        _loaded[models.fingerprint] = ensemble
        return models

    @property
    def ensemble(self) -> Ensemble:
        with _loading:
            if self.fingerprint not in _loaded and Models.load(*self.folders) != self:
                raise InputError(
                    f"The models in {', '.join(self.folders)} have changed since this run began, "
                    "or differ on a worker. Run the command again."
                )
            return _loaded[self.fingerprint]


@dataclass(frozen=True)
class ScanJob:
    image: Path
    to: Destination
    models: Models
    settings: Settings
    mask: Path | None = None
    exclude: Path | None = None
    reference: Path | None = None
    report: bool = False
    resume: bool = True

    @property
    def extras(self) -> dict[str, Path | None]:
        return {"mask": self.mask, "exclude": self.exclude, "reference": self.reference}


def segment_scan(job: ScanJob, progress: Progress = silent) -> dict[str, Any]:
    """Write the scan's files unless they are there, and return its summary with `resumed`."""
    ensemble, stages = job.models.ensemble, Stages(progress)
    with stages("Reading the scan", 0.0):
        scan = read_scan(job.image)
        made_from = provenance(job.image, scan, job.extras, job.settings, job.models.fingerprint)
    old = _earlier_summary(job, made_from)
    resumed = (
        job.resume
        and same_work(old.get("provenance", {}), made_from)
        and (not job.report or job.to.report.name in old["files"])
        and is_intact(job.to, old)
    )
    if not resumed:
        check_replaceable(job.to, ensemble.classes)
        result = ensemble.segment(scan, **job.extras, progress=progress, **asdict(job.settings))
        result = replace(result, seconds=result.seconds | stages.seconds)
        progress("Writing", 0.95)
        _earlier_summary(job, made_from)  # again: another run may have taken the name meanwhile
        write_to(result, job.to, report=job.report, provenance=made_from)
    return read_summary(job.to) | {"resumed": resumed}


def _earlier_summary(job: ScanJob, made_from: dict[str, str]) -> dict[str, Any]:
    summary = read_summary(job.to)
    if other_scan(summary.get("provenance", {}), made_from):
        raise InputError(
            f"{job.image} would overwrite the result of another scan called {job.to.name} in "
            f"{job.to.folder}. Use another output folder, or give both scans in one command."
        )
    return summary
