"""Scans that failed. They have no summary, so each has a small file in a hidden folder."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..atomic import write_if_changed

FOLDER = ".failed"


def _path(out: Path, name: str) -> Path:
    return out / FOLDER / f"{Path(name).name}.json"


def record(out: Path, name: str, about: dict[str, Any], error: str) -> None:
    """`about` has the `listing`, and perhaps the `provenance`, that a summary would have."""
    (out / FOLDER).mkdir(parents=True, exist_ok=True)
    content = json.dumps(about | {"error": error}, indent=2)
    write_if_changed(_path(out, name), content.encode())


def clear(out: Path, name: str) -> None:
    _path(out, name).unlink(missing_ok=True)


def read_all(out: Path) -> dict[str, dict[str, Any]]:
    found = {}
    for path in sorted(out.glob(f"{FOLDER}/*.json")):
        with suppress(FileNotFoundError, ValueError):
            found[path.stem] = json.loads(path.read_bytes())
    return found
