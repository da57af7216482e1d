"""One result as files: all of them or none, and the summary last."""

import hashlib
import json
import time
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..atomic import write_atomically
from ..classes import Classes, class_colour
from ..errors import InputError
from ..threads import thread_map
from .names import LABEL_TABLE, OVERVIEW_PAGE, VOLUMES_TABLE, Destination
from .nifti import made_elsewhere, nifti_bytes
from .staging import staging
from .tables import table_text

if TYPE_CHECKING:
    from ..result import Result


def write_result(result: "Result", folder: Path, stem: str, *, report: bool = False) -> list[Path]:
    """Write `<stem>_dseg.nii.gz` and its companions into `folder`, and return their paths."""
    return write_to(result, Destination(Path(folder), stem), report=report)


def write_to(
    result: "Result",
    to: Destination,
    *,
    report: bool = False,
    provenance: Mapping[str, Any] | None = None,
) -> list[Path]:
    """The summary gains `files`, with each file's SHA-256, and `provenance`."""
    check_replaceable(to, result.classes)
    paths = to.probabilities(result.classes)
    images = {paths[name]: image for name, image in result.probabilities.items()}
    images |= {to.uncertainty: result.uncertainty, to.labels: result.labels, to.mask: result.mask}
    digests, start = {}, time.perf_counter()
    with staging(to.folder, to.name) as staged:

        def add(path: Path, content: bytes) -> None:
            staged.add(path, content)
            digests[path] = hashlib.sha256(content).hexdigest()

        thread_map(lambda path: add(path, nifti_bytes(images[path], result.scan.grid)), images)
        if report:
            from ..reports.scan import scan_page

            add(to.report, scan_page(result, to.name).encode(errors="replace"))
        shared_table, table = to.out / LABEL_TABLE, _label_table(result.classes)
        if not shared_table.exists():
            write_atomically(shared_table, table)
        elif shared_table.read_bytes() != table:  # it describes other results; BIDS lets ours win
            add(to.file(LABEL_TABLE), table)
        summary = result.summary()
        summary["files"] = {path.name: digests[path] for path in sorted(digests)}
        summary["seconds"]["Writing"] = round(time.perf_counter() - start, 3)
        if provenance:
            summary["provenance"] = provenance
        staged.add(to.summary, json.dumps(summary, indent=2).encode())
        staged.publish(to.summary, _outdated(to))
    return [*sorted(digests), shared_table, to.summary]


def read_summary(to: Destination) -> dict[str, Any]:
    """Empty unless a whole summary is there."""
    try:
        summary = json.loads(to.summary.read_bytes())
    except (FileNotFoundError, ValueError):
        return {}
    return summary if isinstance(summary, dict) and isinstance(summary.get("files"), dict) else {}


def is_intact(to: Destination, summary: Mapping[str, Any]) -> bool:
    """Whether every file that a summary lists is still as it was written."""
    return all(
        (path := to.folder / name).is_file()
        and hashlib.sha256(path.read_bytes()).hexdigest() == digest
        for name, digest in summary["files"].items()
    )


def check_replaceable(to: Destination, classes: Classes) -> None:
    """A user's own scan_mask.nii.gz, or labels corrected in an editor, must survive."""
    for path in to.images(classes):
        if made_elsewhere(path):
            raise InputError(
                f"{path} was saved by another program, and a result would overwrite it. "
                "Move it, or use another output folder."
            )


def _outdated(to: Destination) -> list[Path]:
    """What describes the result that is being replaced, the cohort's tables included."""
    if not (old := read_summary(to)):
        return []
    own = [to.folder / Path(name).name for name in old["files"] if name.startswith(f"{to.stem}_")]
    return [
        *(path for path in own if not made_elsewhere(path)),
        *(to.out / name for name in (VOLUMES_TABLE, OVERVIEW_PAGE) if is_cohort_folder(to.out)),
    ]


def is_cohort_folder(out: Path) -> bool:
    """Whether `out` has a table of volumes that this program wrote."""
    try:
        with (out / VOLUMES_TABLE).open("rb") as file:
            return b"scan,study,subject,verdict," in file.readline(1000)
    except FileNotFoundError:
        return False


def _label_table(classes: Classes) -> bytes:
    rows = [
        {"index": value, "name": name, "color": class_colour(value) if value else "#000000"}
        for value, name in classes.items()
    ]
    return table_text(rows, "\t").encode()
