"""How Slicer and the child talk: each job is a private folder, and its name goes down stdin.

Files, unlike pipes, can be polled without blocking on every system, and a library that prints
cannot corrupt them.
"""

import json
import shutil
import uuid
from pathlib import Path
from typing import Any

import numpy as np

Message = dict[str, Any]


class Abandoned(Exception):
    """Slicer no longer waits for this job."""


class Job:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._wanted, self._events = folder / "wanted", folder / "events.jsonl"
        self._request = folder / "request.json"
        self._bytes_read = 0

    @classmethod
    def create(cls, parent: Path) -> "Job":
        job = cls(parent / uuid.uuid4().hex)
        job.folder.mkdir()
        job._wanted.touch()
        job._events.touch()
        return job

    @property
    def is_wanted(self) -> bool:
        return self._wanted.exists()

    def remove(self) -> None:
        """Both sides call this, so whichever ends last leaves nothing behind."""
        self._wanted.unlink(missing_ok=True)
        shutil.rmtree(self.folder, ignore_errors=True)

    def put(self, array: np.ndarray) -> str:
        """Store an array, and return the key that `get` takes."""
        key = f"{uuid.uuid4().hex}.npy"
        np.save(self.folder / key, array, allow_pickle=False)
        return key

    def get(self, key: str) -> np.ndarray:
        return np.load(self.folder / key, allow_pickle=False)

    def write_request(self, request: Message) -> None:
        self._request.write_bytes(json.dumps(request).encode())

    def read_request(self) -> Message:
        return json.loads(self._request.read_bytes())

    def tell(self, **event: Any) -> None:
        if not self.is_wanted:
            raise Abandoned
        with self._events.open("ab") as file:
            file.write(json.dumps(event).encode() + b"\n")

    def news(self) -> list[Message]:
        """The events told since the last call. A half-written line waits for the next."""
        with self._events.open("rb") as file:
            file.seek(self._bytes_read)
            lines = file.read().split(b"\n")[:-1]
        self._bytes_read += sum(len(line) + 1 for line in lines)
        return [json.loads(line) for line in lines]
