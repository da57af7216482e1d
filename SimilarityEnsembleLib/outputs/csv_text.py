"""Tables that are safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..atomic import write_atomically


def table_text(
    rows: Sequence[Mapping[str, Any]], separator: str = ",", first: Sequence[str] = ()
) -> str:
    """The columns are those of `first`, and then every key of every row."""
    text = io.StringIO()
    columns = list(dict.fromkeys([*first, *(key for row in rows for key in row)]))
    writer = csv.writer(text, delimiter=separator, lineterminator="\n")
    writer.writerow(map(_never_a_formula, columns))
    writer.writerows([_never_a_formula(row.get(key)) for key in columns] for row in rows)
    return text.getvalue()


def csv_bytes(rows: Sequence[Mapping[str, Any]], first: Sequence[str] = ()) -> bytes:
    text = table_text(rows, first=first)
    # Excel needs the byte-order mark to show accents. Scripts are better off without it.
    return text.encode("utf-8" if text.isascii() else "utf-8-sig", "replace")


def write_csv(path: Path, rows: Sequence[Mapping[str, Any]]) -> None:
    write_atomically(path, csv_bytes(rows))


def _is_formula(text: str) -> bool:
    return text.startswith(("=", "+", "-", "@")) and not re.fullmatch(
        r"-\d+([.,]\d+)?([eE][+-]?\d+)?", text
    )


def _never_a_formula(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    text = " ".join(cell.split())
    return f"'{text}" if _is_formula(text) else text


def as_typed(cell: str) -> str:
    """The text that a cell of one of these tables stands for."""
    return cell[1:] if cell.startswith("'") and _is_formula(cell[1:]) else cell
