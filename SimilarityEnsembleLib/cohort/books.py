"""Keeps a folder's failures, table and overview current while a run goes on."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ..errors import InputError, explain
from ..outputs import failures
from ..outputs.overview import Overview, has_overview
from ..outputs.record import read_summary, source_of
from ..outputs.staging import settled
from .provenance import path_hash
from .scan_job import ScanJob

_WORK_PER_REFRESH = 10  # so that a large cohort spends at most a tenth of its time on the table


class Books:
    """One scan alone starts no table, and neither does a batch that is wholly refused."""

    def __init__(
        self, out: Path, jobs: list[ScanJob], single: bool, on_note: Callable[[str], None]
    ) -> None:
        exists, names = has_overview(out), (job.to.name for job in jobs)
        self._overview = Overview(out, names, on_note) if exists or not single else None
        # A mistyped name, or a refused try at a finished scan, is nothing for the table.
        is_new_scan = jobs[0].image.exists() and not jobs[0].to.summary.exists()
        self._has_begun = exists and (is_new_scan or not single)
        self._failed: list[tuple[ScanJob, Exception]] = []
        self._next_refresh = 0.0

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
                _record(*self._failed.pop())
            self._overview.write()


def _record(job: ScanJob, error: Exception) -> None:
    name, source = job.to.name, path_hash(job.image)
    with suppress(OSError), settled(job.to):
        if source_of(read_summary(job.to)) not in (None, source):  # that row is a namesake's
            name = f"{job.image.parent.name}_{name}"
    about = {"listing": job.listing, "provenance": {"path": source}}
    failures.record(job.to.out, name, about, explain(error))
