"""Finished work, in files named by a hash of all that went into them, so that a run resumes."""

import io
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..atomic import write_atomically
from ..hashing import content_hash
from ..version import __version__


def key_of(*parts: object) -> str:
    return content_hash(__version__, *parts)


@dataclass(frozen=True)
class Work:
    """Every file is whole or absent, and none is a pickle."""

    folder: Path

    def path(self, key: str, suffix: str) -> Path:
        return self.folder / f"{key}.{suffix}"

    def write(self, key: str, suffix: str, content: bytes) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        write_atomically(self.path(key, suffix), content)

    def write_arrays(self, key: str, **arrays: Any) -> None:
        buffer = io.BytesIO()
        np.savez(buffer, **arrays)
        self.write(key, "npz", buffer.getvalue())

    def arrays(self, key: str) -> dict[str, np.ndarray]:
        with np.load(self.path(key, "npz")) as file:
            return dict(file)

    def remembered(self, key: str, compute: Callable[[], Any]) -> Any:
        """JSON data, computed unless an earlier run did."""
        if not self.path(key, "json").exists():
            self.write(key, "json", json.dumps(compute()).encode())
        return json.loads(self.path(key, "json").read_bytes())
