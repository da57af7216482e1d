"""The record of a result: its summary, with a checksum of each file as it was written.

A file that no longer has its checksum is the user's, unless it is merely broken.
"""

import gzip
import json
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..hashing import file_checksum
from .names import RESULT_FOLDERS, SUMMARY_ENDING, Destination

Summary = dict[str, Any]


@dataclass(frozen=True)
class Condition:
    edited: dict[str, str]
    """The names of the user's files, with their present checksums."""
    broken: list[str]
    """Those that are missing, or cut short as by a failed copy."""


def summary_bytes(summary: Summary) -> bytes:
    return json.dumps(summary, indent=2).encode()


def read_summary(to: Destination) -> Summary:
    """Empty unless a whole summary of this scan's files is there."""
    try:
        summary = json.loads(to.summary.read_bytes())
    except (FileNotFoundError, ValueError):
        return {}
    match summary:
        case {"files": dict(files), "volumes_ml": dict()} if to.labels.name in files:
            return summary if all(Path(name).name == name for name in files) else {}
    return {}


def find_results(out: Path) -> list[Destination]:
    """Wherever a folder has a file that is named like a summary."""
    found = []
    for below in RESULT_FOLDERS:
        for path in sorted(out.glob(f"{below}*_{SUMMARY_ENDING}")):
            name = path.name.removesuffix(f"_{SUMMARY_ENDING}")
            stem, _, description = name.partition("_desc-")
            in_bids = Destination(out, stem, path.parent.relative_to(out), description)
            found.append(in_bids if below else Destination(out, name))
    return found


def source_of(summary: Summary) -> str | None:
    """The hash of the path of the scan that a result, or a failure, is of."""
    return summary.get("provenance", {}).get("path")


def examine(to: Destination, summary: Summary, *, thorough: bool = True) -> Condition:
    """Unless `thorough`, files older than the summary are trusted, other than the labels."""
    known, edited, broken = summary.get("edits", {}).get("files", {}), {}, []
    for name, written in summary["files"].items():
        path = to.folder / name
        if not (thorough or name in (to.labels.name, *known) or _may_be_newer(path, to.summary)):
            continue
        if (now := file_checksum(path)) == written:
            continue
        if now is None or (now != known.get(name) and _is_cut_short(path)):
            broken.append(name)
        else:
            edited[name] = now
    return Condition(edited, broken)


def _may_be_newer(path: Path, than: Path) -> bool:
    return not path.exists() or path.stat().st_mtime_ns > than.stat().st_mtime_ns


def _is_cut_short(path: Path) -> bool:
    with path.open("rb") as file:
        if (start := file.read(2)) != b"\x1f\x8b":
            return not start
    try:
        with gzip.open(path) as stream:
            while stream.read(1 << 22):
                pass
    except (EOFError, gzip.BadGzipFile, zlib.error):
        return True
    return False
