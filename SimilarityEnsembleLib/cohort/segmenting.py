"""Segment one scan or a cohort into a folder."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..errors import InputError, explain
from ..options import Settings
from ..outputs import failures
from ..outputs.names import OVERVIEW_PAGE, VOLUMES_TABLE, check_output_folder, refuse_to_overwrite
from ..outputs.overview import Overview, Row, check_overview_is_ours, has_overview, overview_row
from ..progress import Progress, silent
from . import bids
from .discovery import Entry, find_scans, names_one_scan
from .executor import all_refused, run_jobs
from .scan_job import Models, ScanJob, segment_scan

_WORK_PER_REFRESH = 10  # so that a large cohort spends at most a tenth of its time on the table


def segment_files(
    inputs: Sequence[Path],
    out: Path,
    *,
    models: Sequence[str | Path] = (),
    settings: Settings = Settings(),  # noqa: B008 (frozen)
    mask: Path | None = None,
    exclude: Path | None = None,
    reference: Path | None = None,
    participants: Sequence[str] = (),
    report: bool = False,
    overwrite: bool = False,
    scheduler: str | None = None,
    progress: Progress = silent,
    on_row: Callable[[Row], None] = lambda row: None,
    on_skip: Callable[[Path], None] = lambda path: None,
) -> list[Row]:
    """Return an overview row for each scan, and hand each to `on_row` as it finishes.

    One scan's failure is raised. In a cohort it becomes that scan's row, unless all are refused.
    """
    out, single = out.absolute(), names_one_scan(inputs)
    check_output_folder(out)
    entries = find_scans(inputs, out, participants, on_skip)
    if len(entries) > 1 and (given := mask or exclude or reference):
        raise InputError(
            f"{given} can belong to only one of the {len(entries)} scans. Segment that one alone, "
            "or use a manifest with the columns mask, exclude and labels."
        )
    mask, exclude, reference = (path and path.absolute() for path in (mask, exclude, reference))
    common = ScanJob(
        Path(), entries[0].to, Models.load(*models), settings, mask, exclude, reference
    )
    common = replace(common, report=report, resume=not single, overwrite=overwrite)
    jobs = [_job(common, entry) for entry in entries]
    _protect_files(inputs, entries, jobs, tables=not single)

    work = partial(segment_scan, progress=progress) if single and not scheduler else segment_scan
    books = _Books(out, jobs, is_wanted=not single or has_overview(out))
    rows: dict[int, Row] = {}
    errors = []
    if not single:
        progress(f"0 of {len(jobs)} scans", 0.0)
    try:
        with closing(run_jobs(work, jobs, scheduler)) as outcomes:
            for outcome in outcomes:
                entry, job, error = entries[outcome.index], jobs[outcome.index], outcome.error
                books.enter(job, error)
                if error and len(jobs) == 1:
                    raise error
                if error:
                    errors.append(error)
                    row = overview_row(job.to, {"listing": job.listing}, explain(error))
                else:
                    summary, done = outcome.value
                    row = overview_row(job.to, summary) | {"done": done}
                    if entry.dataset:
                        bids.describe_result(entry.dataset, entry.row.image, job.to, summary)
                rows[outcome.index] = row
                progress(f"{len(rows)} of {len(jobs)} scans", len(rows) / len(jobs))
                on_row(row)
    except BaseException:
        with suppress(OSError):  # the first failure is the one to report
            books.write()
        raise
    if refusal := all_refused(errors, len(jobs)):
        raise refusal
    books.write()
    return [rows[index] for index in sorted(rows)]


class _Books:
    """Keeps the table and the overview current. A run that is wholly refused writes nothing."""

    def __init__(self, out: Path, jobs: list[ScanJob], is_wanted: bool) -> None:
        self._overview = Overview(out, (job.to.name for job in jobs)) if is_wanted else None
        self._failed: list[tuple[ScanJob, Exception]] = []
        self._has_begun, self._next_refresh = False, 0.0

    def enter(self, job: ScanJob, error: Exception | None) -> None:
        self._has_begun |= not isinstance(error, InputError)
        if error:
            self._failed.append((job, error))
        if (start := time.monotonic()) >= self._next_refresh:
            with suppress(OSError):  # the last attempt reports it
                self.write()
            self._next_refresh = start + _WORK_PER_REFRESH * (time.monotonic() - start)

    def write(self) -> None:
        if self._overview and self._has_begun:
            while self._failed:
                job, error = self._failed.pop()
                failures.record(job.to.out, job.to.name, job.listing, explain(error))
            self._overview.write()


def _job(common: ScanJob, entry: Entry) -> ScanJob:
    row, settings = entry.row.absolute(), common.settings
    listed_reference = row.labels if settings.similarity == "supervised" else None
    return replace(
        common,
        image=row.image,
        to=entry.to,
        settings=replace(settings, invert=settings.invert or row.invert),
        mask=common.mask or row.mask,
        exclude=common.exclude or row.exclude,
        reference=common.reference or listed_reference,
        listing={"study": row.study, "subject": row.subject, "image": str(entry.row.image)},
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
    if tables:
        check_overview_is_ours(out)
