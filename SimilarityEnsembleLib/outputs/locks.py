"""Runs on one machine take turns at a result or a table."""

import os
import tempfile
import zlib
from pathlib import Path

from filelock import BaseFileLock, FileLock

_SHARED_BY_ALL_RESULTS = 64


def turn_at(path: Path, kind: str = "result") -> BaseFileLock:
    """Not re-entrant. Whoever holds a table's may take a result's, and never the reverse.

    The locks are in the temporary folder, since network disks may not have any.
    """
    number = zlib.crc32(os.fsencode(os.path.normcase(path.resolve()))) % _SHARED_BY_ALL_RESULTS
    user = getattr(os, "getuid", str)()
    return FileLock(Path(tempfile.gettempdir(), f"similarity-ensemble{user}-{kind}{number}.lock"))
