"""The table that lists scans, their labels and their studies."""

import os
import unicodedata
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..options import CONTRASTS, contrast_named
from .spreadsheets import by_heading, read_table

_FILES = ("image", "labels", "mask", "exclude")
_COLUMNS = {name: name for name in (*_FILES, "study", "subject", "invert", "contrast")}
_COLUMNS |= {"images": "image", "label": "labels", "masks": "mask", "membername": "member_name"}
_COLUMNS |= {"with": "with"}
_HEALTHY = "none"  # as the labels of a scan with no lesion
_YES = ("1", "1.0", "true", "yes", "y", "x")
_NO = ("", "0", "0.0", "false", "no", "n", "n/a")
_AGENT = ("none", "pre", "post", "native", "gd", "gad", "gadolinium", "+", "-", "+c", "-c")


@dataclass(frozen=True)
class Row:
    """One scan. Text that the manifest leaves out is empty."""

    image: Path
    labels: Path | None = None
    study: str = ""
    subject: str = ""
    member_name: str = ""
    mask: Path | None = None
    invert: bool = False
    exclude: Path | None = None
    contrast: str | None = None
    others: tuple[Path, ...] = ()
    """The column `with`: further contrasts of the visit."""

    def absolute(self) -> "Row":
        """For a worker, whose current folder is another."""
        given: dict[str, Any] = {column: getattr(self, column) for column in _FILES}
        given = {column: path and path.absolute() for column, path in given.items()}
        return replace(self, **given, others=tuple(path.absolute() for path in self.others))


def check_repeat(where: str, first: Row, second: Row) -> None:
    """Two rows for one result must not ask for different things."""
    if first.contrast != second.contrast:
        raise InputError(
            f"{where}: {second.image} is listed twice, with two contrasts. Keep one row."
        )
    if set(map(Path.resolve, first.others)) != set(map(Path.resolve, second.others)):
        raise InputError(
            f"{where}: {second.image} is listed twice, with different scans to go with it. Keep "
            "one row, and part several scans with a semicolon."
        )
    for column in ("mask", "exclude"):
        one, other = (getattr(row, column) for row in (first, second))
        if (one and one.resolve()) != (other and other.resolve()):
            raise InputError(
                f"{where}: {second.image} is listed twice, with the {column} {one or 'left empty'} "
                f"and with {other or 'none'}. Keep one row."
            )


def has_name_column(path: str | os.PathLike) -> bool:
    """In a study's spreadsheet it holds patients' names, so its cells are never used."""
    headings = set[str]()

    def column_of(heading: str) -> str | None:
        headings.add(heading.lower())
        return by_heading(_COLUMNS)(heading)

    read_table(Path(path), column_of, ("image",))
    return "name" in headings


def read_manifest(path: str | os.PathLike, need_labels: bool = True) -> list[Row]:
    """With `need_labels`, as for training, every row has labels and every file exists."""
    path = Path(path)
    required = ("image", "labels") if need_labels else ("image",)
    rows = []
    first_rows: dict[tuple[Path, Path | None], Row] = {}
    spellings: dict[tuple[str, str], str] = {}
    for where, cells in read_table(path, by_heading(_COLUMNS), required):
        for column in required:
            if not cells[column]:
                raise InputError(f"{where} has no {column}. Fill the cell or remove the row.")
        files = {
            column: path.parent / cells[column].replace("\\", "/")
            for column in _FILES
            if cells.get(column) and (column, cells[column].lower()) != ("labels", _HEALTHY)
        }
        listed = (part.strip().replace("\\", "/") for part in cells.get("with", "").split(";"))
        others = tuple(path.parent / part for part in listed if part)
        for column, file in (*files.items(), *(("with", other) for other in others)):
            if need_labels and not os.path.exists(file):  # noqa: PTH110 (no error on a long name)
                raise InputError(
                    f"{where}: {file} ({column}) does not exist. "
                    "Paths are relative to the manifest's folder."
                )
        # "Basel" and "basel" as two studies would let one be tested on the other's members.
        study, subject = (
            spellings.setdefault((column, (text := _plain(cells, column)).casefold()), text)
            for column in ("study", "subject")
        )
        texts = {"study": study, "subject": subject, "member_name": _plain(cells, "member_name")}
        how = {"invert": _flag(where, _plain(cells, "invert")), "others": others}
        row = Row(**files, **texts, **how, contrast=_contrast(where, _plain(cells, "contrast")))  # type: ignore[arg-type]
        check_repeat(where, first_rows.setdefault((row.image, row.labels), row), row)
        rows.append(row)
    if not rows:
        raise InputError(f"{path} lists no scans. Add a row for each under the header.")
    return rows


def _plain(cells: dict[str, str], column: str) -> str:
    """Without no-break spaces, tabs or full-width letters, which look like the ordinary ones."""
    return " ".join(unicodedata.normalize("NFKC", cells.get(column, "")).split())


def _contrast(where: str, text: str) -> str | None:
    """In many spreadsheets this column says whether a contrast agent was given."""
    if text.lower() in (*_YES, *_NO, *_AGENT):
        return None
    try:
        return contrast_named(text)
    except InputError as error:
        raise InputError(
            f"{where}: contrast is {text!r}. Write {', '.join(CONTRASTS)} or nothing. If the "
            "column means something else, rename it."
        ) from error


def _flag(where: str, text: str) -> bool:
    if text.lower() not in (*_YES, *_NO):
        raise InputError(f"{where}: invert is {text!r}. Write yes or no, or leave it empty.")
    return text.lower() in _YES
