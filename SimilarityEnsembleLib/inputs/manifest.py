"""The table that lists scans, their labels and their studies."""

import os
import unicodedata
from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import InputError
from .tables import read_table

_COLUMNS = {
    name: name for name in ("image", "labels", "study", "subject", "name", "mask", "invert")
}
_COLUMNS |= {"images": "image", "label": "labels", "masks": "mask"}
_YES = ("1", "1.0", "true", "yes", "y", "x")
_NO = ("", "0", "0.0", "false", "no", "n", "n/a")


@dataclass(frozen=True)
class Row:
    """One scan. Text that the manifest leaves out is empty."""

    image: Path
    labels: Path | None = None
    study: str = ""
    subject: str = ""
    name: str = ""
    mask: Path | None = None
    invert: bool = False

    def absolute(self) -> "Row":
        """For a worker, whose current folder is another."""
        labels, mask = (path and path.absolute() for path in (self.labels, self.mask))
        return replace(self, image=self.image.absolute(), labels=labels, mask=mask)


def read_manifest(path: str | os.PathLike, need_labels: bool = True) -> list[Row]:
    """With `need_labels`, as for training, every row has labels and every file exists."""
    path = Path(path)
    required = ("image", "labels") if need_labels else ("image",)
    rows = []
    spellings: dict[tuple[str, str], str] = {}
    for where, cells in read_table(path, _COLUMNS, required):
        for column in required:
            if not cells[column]:
                raise InputError(f"{where} has no {column}. Fill the cell or remove the row.")
        files = {
            column: path.parent / cells[column].replace("\\", "/")
            for column in ("image", "labels", "mask")
            if cells.get(column)
        }
        for column, file in files.items():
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
        name = _plain(cells, "name")
        invert = _flag(where, _plain(cells, "invert"))
        labels, mask = files.get("labels"), files.get("mask")
        rows.append(Row(files["image"], labels, study, subject, name, mask, invert))
    if not rows:
        raise InputError(f"{path} lists no scans. Add a row for each under the header.")
    return rows


def _plain(cells: dict[str, str], column: str) -> str:
    """Without no-break spaces, tabs or full-width letters, which look like the ordinary ones."""
    return " ".join(unicodedata.normalize("NFKC", cells.get(column, "")).split())


def _flag(where: str, text: str) -> bool:
    if text.lower() not in (*_YES, *_NO):
        raise InputError(f"{where}: invert is {text!r}. Write yes or no, or leave it empty.")
    return text.lower() in _YES
