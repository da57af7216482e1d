"""A set of files that appears whole or not at all."""

import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..atomic import write_atomically


class Staged:
    """Files that are on the disk, under names that no one takes for results."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._temporaries: dict[Path, Path] = {}

    def add(self, path: Path, content: bytes) -> None:
        self._temporaries[path] = self._folder / f"{uuid.uuid4().hex}.part"
        write_atomically(self._temporaries[path], content)

    def publish(self, seal: Path, obsolete: Iterable[Path]) -> None:
        """`seal` goes first and comes last, and old and new files never stand side by side."""
        others = [path for path in self._temporaries if path != seal]
        for path in (seal, *obsolete, *others):
            path.unlink(missing_ok=True)
        for path in (*others, seal):
            self._temporaries[path].replace(path)


@contextmanager
def staging(folder: Path, name: str) -> Iterator[Staged]:
    """The hidden folder has a fixed name, so the next run clears what a killed one left."""
    hidden = folder / f".{name}.part"
    shutil.rmtree(hidden, ignore_errors=True)
    hidden.mkdir(parents=True, exist_ok=True)
    try:
        yield Staged(hidden)
    finally:
        with suppress(OSError):
            shutil.rmtree(hidden)
