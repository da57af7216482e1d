"""Files that are either whole or absent, and never simply thrown away."""

import itertools
import os
import uuid
from pathlib import Path

SET_ASIDE = "set-aside"


def write_atomically(path: Path, content: bytes) -> None:
    """Write under a temporary name, then rename."""
    temporary = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with temporary.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_if_changed(path: Path, content: bytes) -> None:
    if not (path.is_file() and path.read_bytes() == content):
        write_atomically(path, content)


def place_aside(path: Path) -> Path:
    """A free name in the folder `set-aside`, for a file that is in the way and may be wanted."""
    folder = path.parent / SET_ASIDE
    folder.mkdir(exist_ok=True)
    names = (f"{number}-{path.name}" if number > 1 else path.name for number in itertools.count(1))
    return next(folder / name for name in names if not (folder / name).exists())


def set_aside(path: Path) -> Path:
    return path.rename(place_aside(path))
