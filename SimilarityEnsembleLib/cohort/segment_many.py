"""Segment one scan or a cohort into a folder."""

from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..errors import InputError, explain
from ..options import Settings
from ..outputs.names import OVERVIEW_PAGE, VOLUMES_TABLE, check_output_folder, refuse_to_overwrite
from ..outputs.overview import Row, check_overview_is_ours, overview_row
from ..progress import Progress, silent
from . import bids
from .books import Books
from .discovery import Entry, find_scans, names_one_scan, with_flairs
from .executor import all_refused, run_jobs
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
    others: Sequence[Path] = (),
    participants: Sequence[str] = (),
    report: bool = False,
    overwrite: bool = False,
    scheduler: str | None = None,
    progress: Progress = silent,
    on_row: Callable[[Row], None] = lambda row: None,
    on_note: Callable[[str], None] = lambda note: None,
) -> list[Row]:
    """Return an overview row for each scan, and hand each to `on_row` as it finishes.

    One scan's failure is raised. In a cohort it becomes that scan's row, unless all are refused.
    """
    out, single = out.absolute(), names_one_scan(inputs)
    check_output_folder(out)
    entries = find_scans(inputs, out, participants, on_note)
    loaded = Models.load(*models)
    finds_lesions = loaded.ensemble.recipe.uses_atlas and loaded.ensemble.is_of_brains
    if finds_lesions and not (
        settings.tissues_only or settings.invert or settings.contrast or others
    ):
        entries = with_flairs(entries)
    if len(entries) > 1 and (given := mask or exclude or reference or next(iter(others), None)):
        raise InputError(
            f"{given} can belong to only one of the {len(entries)} scans. Segment that one alone, "
            "or use a manifest with the columns mask, exclude, labels and with."
        )
    mask, exclude, reference = (path and path.absolute() for path in (mask, exclude, reference))
    others = tuple(path.absolute() for path in others)
    common = ScanJob(Path(), entries[0].to, loaded, settings, mask, exclude, reference, others)
    common = replace(common, report=report, resume=not single, overwrite=overwrite)
    jobs = [_job(common, entry) for entry in entries]
    _protect_files(inputs, entries, jobs, tables=not single)

    work = partial(segment_scan, progress=progress) if single and not scheduler else segment_scan
    books = Books(out, jobs, single, on_note)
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
                        bids.describe_result(
                            entry.dataset, [entry.row.image, *entry.row.others], job.to, summary
                        )
                rows[outcome.index] = row
                progress(f"{len(rows)} of {len(jobs)} scans", len(rows) / len(jobs))
                on_row(row)
    except BaseException:
        with suppress(OSError):  # the first failure is the one to report
            books.write()
        raise
    books.write()
    if refusal := all_refused(errors, len(jobs)):
        raise refusal
    return [rows[index] for index in sorted(rows)]


def _job(common: ScanJob, entry: Entry) -> ScanJob:
    row, settings = entry.row.absolute(), common.settings
    listed_reference = row.labels if settings.similarity == "supervised" else None
    described = {"study": row.study, "subject": row.subject}
    return replace(
        common,
        image=row.image,
        to=entry.to,
        settings=replace(
            settings,
            invert=settings.invert or row.invert,
            contrast=row.contrast or settings.contrast,
        ),
        mask=common.mask or row.mask,
        exclude=common.exclude or row.exclude,
        reference=common.reference or listed_reference,
        others=common.others or row.others,
        listing={"image": str(entry.row.image)} | (described if entry.is_described else {}),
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
