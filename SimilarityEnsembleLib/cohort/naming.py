"""Names under which scans never overwrite each other."""

import hashlib
import os
import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ..inputs.formats import image_stem, image_suffix


def unique_stems(paths: Sequence[Path]) -> list[str]:
    """Each scan's own stem or, where several share it, as much more as tells them apart.

    a/t1.nii and b/t1.nii become a_t1 and b_t1. The order of the scans does not matter.
    """
    choices = [_choices(Path(os.path.abspath(path))) for path in paths]  # noqa: PTH100 (keep links)
    names = [options[0] for options in choices]
    for step in range(1, max(map(len, choices), default=0)):
        counts = Counter(map(_as_a_disk_sees, names))
        for index, options in enumerate(choices):
            if counts[_as_a_disk_sees(names[index])] > 1:
                names[index] = options[min(step, len(options) - 1)]
        if len(counts) == len(names):
            break
    return _numbered(names)


def _choices(path: Path) -> list[str]:
    stem = image_stem(path)
    series_file = not image_suffix(path) and path.is_file()
    folders = (path.parent if series_file else path).parts[1:-1]
    prefixed = ["_".join((*folders[-depth:], stem)) for depth in (1, 2, 3)]
    fingerprint = hashlib.sha256(os.fsencode(path)).hexdigest()[:8]
    return [stem, *prefixed, stem + image_suffix(path).replace(".", "_"), f"{stem}_{fingerprint}"]


def _numbered(names: list[str]) -> list[str]:
    """Only a file that is listed twice still shares its name."""
    seen: Counter[str] = Counter()
    numbered = []
    for name in names:
        seen[name] += 1
        numbered.append(name if seen[name] == 1 else f"{name}_{seen[name]}")
    return numbered


def _as_a_disk_sees(name: str) -> str:
    """Windows and macOS ignore case, and macOS the way an accent is encoded."""
    return unicodedata.normalize("NFC", name).casefold()
