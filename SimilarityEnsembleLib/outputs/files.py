"""One result as files: all of them or none, and never over anything of the user's."""

import hashlib
import os
import time
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..atomic import set_aside, write_atomically
from ..classes import Classes
from ..errors import InputError, explain
from ..hashing import file_checksum
from ..threads import thread_map
from . import failures
from .csv_text import csv_bytes, table_text
from .names import LABEL_TABLE, Destination
from .nifti import nifti_bytes
from .overview import update_overview
from .record import examine, read_summary, summary_bytes
from .staging import staging

if TYPE_CHECKING:
    from ..pipeline.result import Result


def write_result(
    result: "Result",
    folder: str | os.PathLike[str],
    stem: str,
    *,
    report: bool = False,
    overwrite: bool = False,
) -> list[Path]:
    """Write `<stem>_dseg.nii.gz` and its companions into `folder`, and return their paths.

    An earlier result is replaced, but one that was edited only with `overwrite`. If the folder
    has a table of volumes, that follows.
    """
    paths = write_to(result, Destination(Path(folder), stem), report=report, overwrite=overwrite)
    try:
        update_overview(Path(folder))
    except OSError as error:
        warnings.warn(explain(error), stacklevel=2)
    return paths


def write_to(
    result: "Result",
    to: Destination,
    *,
    report: bool = False,
    overwrite: bool = False,
    about: Mapping[str, Any] | None = None,
) -> list[Path]:
    """The summary gains `files`, with each file's SHA-256, and the entries of `about`."""
    paths = to.probabilities(result.classes)
    images = {paths[name]: image for name, image in result.probabilities.items()}
    images |= {to.uncertainty: result.uncertainty, to.labels: result.labels, to.mask: result.mask}
    if result.suspect is not None:
        images[to.suspect] = result.suspect
    if lesions := result.lesions:
        images |= {to.lesions: lesions.mask, to.lesion_probability: lesions.probability}
    digests, start = {}, time.perf_counter()
    with staging(to) as staged:

        def add(path: Path, content: bytes) -> None:
            staged.add(path, content)
            digests[path] = hashlib.sha256(content).hexdigest()

        thread_map(lambda path: add(path, nifti_bytes(images[path], result.scan.grid)), images)
        if lesions:
            add(to.lesion_table, csv_bytes(lesions.rows(), lesions.COLUMNS))
        if report:
            from .reports.scan_page import scan_page

            add(to.report, scan_page(result, to.name).encode(errors="replace"))
        shared_table, table = to.out / LABEL_TABLE, _label_table(result.classes)
        if shared_table.exists() and shared_table.read_bytes() != table:
            add(to.file(LABEL_TABLE), table)  # the other describes other results; ours wins in BIDS
        obsolete = _make_way(to, digests, overwrite)
        if not shared_table.exists():
            write_atomically(shared_table, table)
        summary = {**result.summary(), **(about or {})}
        summary["files"] = {path.name: digests[path] for path in sorted(digests)}
        summary["seconds"]["Writing"] = round(time.perf_counter() - start, 3)
        staged.publish(summary_bytes(summary), obsolete)
    failures.clear(to.out, to.name)
    return [*sorted(digests), shared_table, to.summary]


def _make_way(to: Destination, new: dict[Path, str], overwrite: bool) -> list[Path]:
    """Refuse, or else return the files of the result that is being replaced."""
    old = read_summary(to)
    own = [to.folder / name for name in old.get("files", ()) if name.startswith(f"{to.stem}_")]
    strays = [p for p in new if p not in own and file_checksum(p) not in (None, new[p])]
    for path in strays:
        if path.suffix == ".gz":  # such as the user's own scan_mask.nii.gz
            raise InputError(
                f"{path} is not part of an earlier result, and would be overwritten. "
                "Move it, or use another output folder."
            )
    if old:
        condition = examine(to, old)
        # Labels that were edited before their export from Slicer do have their checksum.
        was_edited = old.get("edits", {}).get("before", old).get("edited")
        if (condition.edited or was_edited) and not overwrite:
            raise InputError(
                f"{to.folder / next(iter(condition.edited), to.labels.name)} was edited, and would "
                "be replaced. Use another output folder, or allow overwriting."
            )
        strays += [to.folder / name for name in condition.broken]
    for path in strays if old else [*strays, to.summary]:
        if path.exists():
            set_aside(path)
    return own


def _label_table(classes: Classes) -> bytes:
    rows = [
        {"index": row.value, "name": row.name, "color": row.colour}
        | ({"tissue": row.tissue or "n/a"} if classes.parents else {})
        for row in classes.rows
    ]
    return table_text(rows, "\t").encode()
