"""volumes.csv. It is written anew from the summaries, and keeps the columns that users add."""

import hashlib
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from ..atomic import place_aside, write_if_changed
from ..errors import InputError
from ..hashing import file_checksum
from ..inputs.spreadsheets import read_table
from .csv_text import as_typed, csv_bytes
from .names import VOLUMES_TABLE

FAILED = "failed"
LISTED = ("study", "subject", "image")
"""What the input says of a scan."""

_CHECKSUM = f".{VOLUMES_TABLE}.sha256"
_FIRST = ("scan", "study", "subject", "verdict")
_LAST = ("reasons", "notes", "image", "edited", "contrast", "lesion_load_ml", "lesion_count")


@dataclass(frozen=True)
class EarlierTable:
    rows: list[dict[str, str]] = field(default_factory=list)

    @classmethod
    def read(cls, out: Path) -> "EarlierTable":
        """Raises InputError if the file is someone else's, and OSError if it is locked."""
        if not (path := out / VOLUMES_TABLE).exists():
            return cls()
        try:
            records = read_table(
                path, lambda heading: heading, ("scan", "subject", "verdict"), line_breaks=True
            )
        except InputError as error:
            if isinstance(error.__cause__, OSError):
                raise error.__cause__ from None
            raise InputError(
                f"{path} is not a table from an earlier run, and would be overwritten. Move it, or "
                f"use another output folder. ({error})"
            ) from error
        return cls([{key: as_typed(cell) for key, cell in cells.items()} for _, cells in records])

    @cached_property
    def by_name(self) -> dict[str, dict[str, str]]:
        return {row["scan"]: row for row in self.rows}

    def cells_of(self, name: str) -> dict[str, str]:
        """A spreadsheet turns the name 007 into 7."""
        as_number = self.by_name.get(name.lstrip("0"), {}) if name.isdecimal() else {}
        return self.by_name.get(" ".join(name.split()), as_number)

    def fill_in(self, row: dict[str, Any]) -> dict[str, Any]:
        """What no manifest has said of a scan, as in summaries from 0.1, the table may say."""
        cells = self.cells_of(row["scan"])
        return row | {key: cells.get(key, "") for key in LISTED if row[key] is None}

    def unrecorded_failures(self) -> dict[str, dict[str, str]]:
        """Version 0.1, which had no column `edited`, kept failures nowhere else."""
        return {
            name: dict.fromkeys((*LISTED, "reasons"), "") | row
            for name, row in self.by_name.items()
            if row["verdict"] == FAILED and "edited" not in row
        }

    def users_columns(self) -> list[str]:
        headings = list(self.rows[0]) if self.rows else []
        ours = headings[: headings.index("reasons")] if "reasons" in headings else headings
        classes = [heading for heading in ours if heading.endswith("_ml")]
        return [h for h in headings if h not in ("", *_FIRST, *_LAST, *classes)]


def write_table(out: Path, rows: Sequence[dict[str, Any]], earlier: EarlierTable) -> Path | None:
    """If someone else has saved the table since our last write, returns where a copy went."""
    classes = list(dict.fromkeys(name for row in rows for name in row["volumes_ml"]))
    added, table = earlier.users_columns(), []
    for row in rows:
        cells, old = _cells(row, classes), earlier.cells_of(row["scan"])
        table.append(cells | {key: old.get(key, "") for key in added if key not in cells})
    content = csv_bytes(table or [dict.fromkeys((*_FIRST, *_LAST))])
    path, record, copy = out / VOLUMES_TABLE, out / _CHECKSUM, None
    now, new = file_checksum(path), hashlib.sha256(content).hexdigest()
    last_written = record.read_text("ascii", "replace") if record.exists() else None
    if now not in (None, new, last_written):
        shutil.copyfile(path, copy := place_aside(path))
        write_if_changed(record, str(now).encode())  # one copy is enough if it then proves locked
    write_if_changed(path, content)
    write_if_changed(record, new.encode())
    return copy


def _cells(row: dict[str, Any], classes: list[str]) -> dict[str, Any]:
    volumes_ml = {name: round(volume, 3) for name, volume in row["volumes_ml"].items()}
    return {
        **{key: row[key] for key in _FIRST},
        **{f"{name}_ml": volumes_ml.get(name) for name in classes},
        "reasons": " ".join(row["reasons"]),
        "notes": " ".join(row["notes"]),
        "image": row["image"],
        "edited": "yes" if row["edited"] else "no",
        "contrast": row["contrast"],
        "lesion_load_ml": None if row["lesion_ml"] is None else round(row["lesion_ml"], 3),
        "lesion_count": row["lesion_count"],
    }
