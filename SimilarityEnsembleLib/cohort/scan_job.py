"""The work on one scan, which is the same here and on a Dask worker."""

import threading
from dataclasses import asdict, dataclass, field, replace
from enum import Enum
from pathlib import Path

from ..atomic import write_if_changed
from ..errors import InputError
from ..inputs.scan import read_scan
from ..members.folder import folder_path
from ..options import STARTER, Settings
from ..outputs import failures
from ..outputs.edits import follow_edits
from ..outputs.files import write_to
from ..outputs.names import Destination
from ..outputs.record import Condition, Summary, examine, read_summary, summary_bytes
from ..outputs.staging import settled
from ..pipeline.ensemble import Ensemble
from ..progress import Progress, Stages, silent
from ..version import __version__
from .provenance import other_scan, provenance, same_work

_loaded: dict[str, Ensemble] = {}  # at most one, kept for the life of the process
_loading = threading.Lock()


class Done(Enum):
    """How a scan came by its result, in words for the end of its line."""

    NOW = ""
    EARLIER = " (already done)"
    EDITED = " (edited, and kept)"
    EDITED_OTHERWISE = " (edited, and so NOT segmented again: --overwrite would replace the edits)"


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
    others: tuple[Path, ...] = ()
    report: bool = False
    resume: bool = True
    overwrite: bool = False
    listing: dict[str, str] = field(default_factory=dict)
    """For the table: the image and, from a manifest or BIDS, the study and the subject."""

    @property
    def extras(self) -> dict[str, Path | None]:
        others = {f"other scan {number}": path for number, path in enumerate(self.others, 1)}
        return {"mask": self.mask, "exclude": self.exclude, "reference": self.reference} | others


def segment_scan(job: ScanJob, progress: Progress = silent) -> tuple[Summary, Done]:
    """Write the scan's files, unless they are there or the user has edited them."""
    ensemble, stages, to = job.models.ensemble, Stages(progress), job.to
    with stages("Reading the scan", 0.0):
        scan = read_scan(job.image)
        made_from = provenance(job.image, scan, job.extras, job.settings, job.models.fingerprint)
    with settled(to):
        old = _earlier_summary(job, made_from)
        # One scan redone alone keeps the study and the subject that its manifest gave it.
        listing = old.get("listing", {}) | job.listing
        if old:
            condition = examine(to, old)
            old = follow_edits(to, old, condition)
            if done := _reason_to_keep(job, old, condition, made_from):
                kept = old | {"listing": listing}
                if "provenance" in old:  # the scan may have moved
                    kept["provenance"] = old["provenance"] | {"path": made_from["path"]}
                write_if_changed(to.summary, summary_bytes(kept))
                failures.clear(to.out, to.name)
                return kept, done
    result = ensemble.segment(
        scan,
        mask=job.mask,
        exclude=job.exclude,
        others=job.others,
        reference=job.reference,
        progress=progress,
        **asdict(job.settings),
    )
    result = replace(result, seconds=result.seconds | stages.seconds)
    progress("Writing", 0.95)
    _earlier_summary(job, made_from)  # again: another run may have taken the name meanwhile
    about = {"provenance": made_from, "listing": listing}
    write_to(result, to, report=job.report, overwrite=job.overwrite, about=about)
    with settled(to):
        return read_summary(to), Done.NOW


def _reason_to_keep(
    job: ScanJob, old: Summary, condition: Condition, made_from: dict[str, str]
) -> Done | None:
    earlier = old.get("provenance", {})
    is_as_asked = (
        same_work(earlier, made_from)
        and (not job.report or job.to.report.name in old["files"])
        and not condition.broken
    )
    if not old.get("edited"):
        return Done.EARLIER if job.resume and is_as_asked else None
    if job.overwrite:
        return None
    # Another version may read the same file with other round-off.
    is_comparable = earlier and old["versions"]["SimilarityEnsemble"] == __version__
    if is_comparable and earlier["scan"] != made_from["scan"]:
        raise InputError(
            f"{job.image} has changed since its result in {job.to.folder} was made and edited. "
            "Use another output folder, or --overwrite to replace the edits."
        )
    return Done.EDITED if is_as_asked else Done.EDITED_OTHERWISE


def _earlier_summary(job: ScanJob, made_from: dict[str, str]) -> Summary:
    summary = read_summary(job.to)
    if other_scan(summary.get("provenance", {}), made_from):
        raise InputError(
            f"{job.image} would overwrite the result of another scan called {job.to.name} in "
            f"{job.to.folder}. Use another output folder, or give both scans in one command."
        )
    return summary
