"""A result's files appear whole or not at all, and the old ones stay until they have.

The new files wait in a hidden folder as NAME.new. The old ones move there as NAME.old, the
summary first, and then the new ones move out, the summary last. As long as the new summary is
still in that folder, every move can be taken back.
"""

import json
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..atomic import write_atomically
from ..hashing import file_checksum
from .locks import turn_at
from .names import RESULT_FOLDERS, SUMMARY_ENDING, Destination

_NEW_SUMMARY = f"*_{SUMMARY_ENDING}.new"
ABANDONED_SECONDS = 2.0  # the moves take milliseconds


class Staged:
    def __init__(self, to: Destination) -> None:
        self._to, self._hidden = to, hidden_folder(to)
        self._paths: list[Path] = []

    def add(self, path: Path, content: bytes) -> None:
        write_atomically(self._hidden / f"{path.name}.new", content)
        self._paths.append(path)

    def publish(self, summary: bytes, obsolete: Iterable[Path]) -> None:
        self.add(self._to.summary, summary)
        for path in dict.fromkeys([*reversed(self._paths), *obsolete]):
            if path.exists():
                path.replace(self._hidden / f"{path.name}.old")
        for path in self._paths:
            (self._hidden / f"{path.name}.new").replace(path)


def hidden_folder(to: Destination) -> Path:
    return to.folder / f".{to.name}.part"


@contextmanager
def settled(to: Destination) -> Iterator[None]:
    """Have a result to oneself, after taking back a replacement of it that did not finish."""
    with turn_at(to.summary):
        _undo(hidden_folder(to))
        yield


@contextmanager
def staging(to: Destination) -> Iterator[Staged]:
    with settled(to):
        hidden_folder(to).mkdir(parents=True, exist_ok=True)
        try:
            yield Staged(to)
        finally:
            _undo(hidden_folder(to))


def recover_abandoned(out: Path) -> None:
    """Take back every unfinished replacement in a folder, where other machines may be at work."""
    seals = [p for below in RESULT_FOLDERS for p in _files(out, f"{below}.*.part/{_NEW_SUMMARY}")]
    deadline = time.monotonic() + ABANDONED_SECONDS
    while (seals := list(filter(Path.exists, seals))) and time.monotonic() < deadline:
        time.sleep(0.01)
    for seal in seals:
        with turn_at(seal.parent.parent / seal.stem):
            _undo(seal.parent)


def _files(folder: Path, pattern: str) -> list[Path]:
    """Without the twins that macOS adds on some disks."""
    return [path for path in folder.glob(pattern) if not path.name.startswith("._")]


def _undo(hidden: Path) -> None:
    """Safe to cut short and repeat. A file that the user has saved since stays where it is."""
    folder = hidden.parent
    for seal in _files(hidden, _NEW_SUMMARY):
        for name, checksum in json.loads(seal.read_bytes())["files"].items():
            staged = hidden / f"{name}.new"
            if not staged.exists() and file_checksum(folder / name) == checksum:
                (folder / name).replace(staged)
        for old in sorted(_files(hidden, "*.old"), key=lambda path: path.stem == seal.stem):
            if not (folder / old.stem).exists():
                old.replace(folder / old.stem)
        seal.unlink()
    shutil.rmtree(hidden, ignore_errors=True)
