"""Tables as spreadsheets save them."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from ..errors import InputError

MAX_TABLE_BYTES = 16 << 20
_SEPARATORS = ",;\t|"

Record = tuple[str, dict[str, str]]
"""Where a row is, for messages, and its cells by column."""


def read_text(path: Path) -> str:
    from bs4 import UnicodeDammit  # slow to import, and most runs read no table

    try:
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise InputError(f"{path} is over {MAX_TABLE_BYTES >> 20} MB. Give a smaller table.")
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from error
    # A byte-order mark decides. Without one it is UTF-8 or, failing that, Excel's plain "CSV".
    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise InputError(f'{path} is not text. Save the table as "CSV UTF-8".')
    return text


def by_heading(columns: dict[str, str]) -> Callable[[str], str | None]:
    """`columns` has its headings in lower case, without spaces, hyphens or underscores."""
    return lambda heading: columns.get(re.sub(r"[\s_-]", "", heading).lower())


def read_table(
    path: Path,
    column_of: Callable[[str], str | None],
    required: Sequence[str],
    *,
    stand_in: tuple[str, str] = ("", ""),
    line_breaks: bool = False,
) -> list[Record]:
    """The rows under the first line that names the required columns.

    `column_of` takes a heading to its column, or to None if it is to be ignored. Of the two
    columns in `stand_in`, the first is read as the second if the header lacks that.
    """
    text = read_text(path)
    tables = []
    for separator in _SEPARATORS:
        rows = _rows(path, text, separator)
        try:
            for line, cells in rows:
                header = [column_of(cell) or "" for cell in cells]
                if stand_in[1] not in header:
                    header = [stand_in[1] if one == stand_in[0] else one for one in header]
                if set(required) <= set(header):
                    tables.append((line, -len(header), separator, header))
                    break
        except InputError:
            continue  # quotes only parse with the file's own separator
    if not tables:
        raise InputError(
            f"{path} has no header row with the columns {' and '.join(required)}. "
            "Add one, with commas, semicolons or tabs between the columns."
        )
    header_line, _, separator, header = min(tables)
    for column in filter(None, header):
        if header.count(column) > 1:
            raise InputError(f"{path} has two columns for {column}. Remove or rename one.")
    return [
        _record(f"{path}, line {line}", header, cells, line_breaks)
        for line, cells in _rows(path, text, separator)
        if line > header_line and any(cells)
    ]


def _rows(path: Path, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    lines = io.StringIO(text, newline=None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            yield reader.line_num, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}. Check its quotes.") from error


def _record(where: str, header: list[str], cells: list[str], line_breaks: bool) -> Record:
    if any(cells[len(header) :]):
        raise InputError(
            f"{where} has more cells than the header. Put quotes around a cell that holds the "
            "separator."
        )
    if not line_breaks and any(
        "\n" in cell for column, cell in zip(header, cells, strict=False) if column
    ):
        raise InputError(f"{where} has a line break inside a cell. Check its quotes.")
    return where, dict.fromkeys(header, "") | dict(zip(header, cells, strict=False))
