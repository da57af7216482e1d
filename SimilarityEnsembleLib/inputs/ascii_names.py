"""ITK opens files by name, and on Windows only ASCII names are safe. So it is given copies."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import InputError
from .text_headers import TextHeader

_DATA_LINE = re.compile(rb"^(data ?file: |\s*ElementDataFile\s*[=:]).*", re.MULTILINE | re.I)


@contextmanager
def ascii_folder() -> Iterator[Path]:
    """Private and temporary. On Windows the usual place has the user's name in its path."""
    parent = None if tempfile.gettempdir().isascii() else os.environ.get("PROGRAMDATA", "/tmp")
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        yield Path(folder)


@contextmanager
def ascii_name(header: TextHeader) -> Iterator[str]:
    path, data_file = header.path, header.data_file
    if f"{path}{data_file}".isascii():
        yield str(path)
        return
    with ascii_folder() as folder:
        copy = folder / f"image{path.suffix.lower()}"
        if not data_file:
            shutil.copyfile(path, copy)
        elif data_file.startswith("LIST") or re.search(r"%\d*d.* \d", data_file):
            raise InputError(
                f"{path} spreads its voxels over several files, which cannot be read from a path "
                "with letters beyond ASCII. Move or rename them."
            )
        else:
            shutil.copyfile(path.parent / data_file, folder / "voxels")
            copy.write_bytes(_DATA_LINE.sub(rb"\1 voxels", header.text))
        yield str(copy)
