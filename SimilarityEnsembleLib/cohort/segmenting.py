"""Segment one scan or a cohort into a folder."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..options import Settings
from ..outputs.files import is_cohort_folder
from ..outputs.names import OVERVIEW_PAGE, VOLUMES_TABLE, check_output_folder, refuse_to_overwrite
from ..progress import Progress, silent
from . import bids
from .discovery import Entry, find_scans, names_one_scan
from .executor import all_refused, explain, run_jobs
from .overview import overview_row, write_overview
from .scan_job import Models, ScanJob, segment_scan


def segment_files(
    inputs: Sequence[Path],
    out: Path,
    *,
    models: Sequence[str | Path] = (),
    settings: Settings = Settings(),  # noqa: B008 (frozen)
    mask: Path | None = None,
    exclude: Path | None = None,
    reference: Path | None = None,
    report: bool = False,
    scheduler: str | None = None,
    progress: Progress = silent,
    on_row: Callable[[dict[str, Any]], None] = lambda row: None,
) -> list[dict[str, Any]]:
    """Return an overview row for each scan, and hand each to `on_row` as it finishes.

    One scan's failure is raised. In a cohort it becomes that scan's row, unless all are refused.
    """
    out, single = out.absolute(), names_one_scan(inputs)
    check_output_folder(out)
    entries = find_scans(inputs, out)
    if len(entries) > 1 and (given := mask or exclude or reference):
        raise InputError(
            f"{given} can belong to only one of the {len(entries)} scans. Segment that one alone, "
            "or use a manifest with the columns mask and labels."
        )
    mask, exclude, reference = (path and path.absolute() for path in (mask, exclude, reference))
    common = ScanJob(Path(), entries[0].to, Models.load(*models), settings, report=report)
    jobs = [_job(replace(common, resume=not single), e, mask, exclude, reference) for e in entries]
    _protect_files(inputs, entries, jobs, tables=not single)

    work = partial(segment_scan, progress=progress) if single and not scheduler else segment_scan
    rows: dict[int, dict[str, Any]] = {}
    errors = []
    if not single:
        progress(f"0 of {len(jobs)} scans", 0.0)
    for outcome in run_jobs(work, jobs, scheduler):
        entry, error = entries[outcome.index], outcome.error
        if error and len(jobs) == 1:
            raise error
        if error:
            errors.append(error)
        elif entry.to.bids_folder:
            bids.describe_derivatives(out)
        rows[outcome.index] = overview_row(
            entry, outcome.value or {}, explain(error) if error else ""
        )
        progress(f"{len(rows)} of {len(jobs)} scans", len(rows) / len(jobs))
        on_row(rows[outcome.index])
    if refusal := all_refused(errors, len(jobs)):
        raise refusal
    ordered = [rows[index] for index in sorted(rows)]
    if not single:
        write_overview(ordered, out)
    return ordered


def _job(
    common: ScanJob, entry: Entry, mask: Path | None, exclude: Path | None, reference: Path | None
) -> ScanJob:
    row, settings = entry.row.absolute(), common.settings
    listed_reference = row.labels if settings.similarity == "supervised" else None
    return replace(
        common,
        image=row.image,
        to=entry.to,
        settings=replace(settings, invert=settings.invert or row.invert),
        mask=mask or row.mask,
        exclude=exclude,
        reference=reference or listed_reference,
    )


def _protect_files(
    inputs: Sequence[Path], entries: list[Entry], jobs: list[ScanJob], tables: bool
) -> None:
    out, classes = jobs[0].to.out, jobs[0].models.ensemble.classes
    read = [*inputs, *(entry.row.labels for entry in entries)]
    read += [path for job in jobs for path in (job.image, *job.extras.values())]
    overview = [out / VOLUMES_TABLE, out / OVERVIEW_PAGE] if tables else []
    written = [path for job in jobs for path in job.to.images(classes)]
    refuse_to_overwrite(filter(None, read), [*overview, *written])
    for path in overview:
        if path.exists() and not is_cohort_folder(out):
            raise InputError(
                f"{path} is not from an earlier run, and would be overwritten. "
                "Move it, or use another output folder."
            )
