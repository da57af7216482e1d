"""The scans of an evaluation, and what can be checked before any is read."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from ..cohort.naming import unique_stems
from ..errors import InputError
from ..inputs.formats import image_stem, image_suffix
from ..inputs.manifest import Row, read_manifest

_TOOL_ENDINGS = ("_dseg", "_seg", "")


@dataclass(frozen=True)
class Case:
    name: str
    row: Row
    """With absolute paths, which a worker on another machine needs."""
    others: dict[str, Path]
    """Each other tool's label map of this scan, where it has one."""


def read_cases(manifest: str | os.PathLike, others: Mapping[str, str | os.PathLike]) -> list[Case]:
    """The manifest's scans, study by study."""
    rows = read_manifest(Path(manifest).absolute())
    studies = list(dict.fromkeys(row.study for row in rows))
    if "" in studies or len(studies) < 2:
        raise InputError(
            f"{manifest}: leaving one study out needs a study for every scan, and at least two "
            "studies. Fill in the column study. For one site's scans, name folds there."
        )
    names = unique_stems([row.image for row in rows])
    maps = {tool: _label_maps(tool, Path(folder), names) for tool, folder in others.items()}
    cases = [
        Case(
            name,
            replace(row, member_name=""),
            {tool: found[name] for tool, found in maps.items() if name in found},
        )
        for name, row in zip(names, rows, strict=True)
    ]
    return sorted(cases, key=lambda case: studies.index(case.row.study))


def _label_maps(tool: str, folder: Path, names: list[str]) -> dict[str, Path]:
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder. Give the folder of {tool}'s label maps.")
    by_stem: dict[str, list[Path]] = {}
    for path in sorted(folder.absolute().rglob("[!.]*")):
        if image_suffix(path) and path.is_file():
            by_stem.setdefault(image_stem(path), []).append(path)
    found = {}
    for name in names:
        paths = next((by_stem[name + end] for end in _TOOL_ENDINGS if name + end in by_stem), [])
        if len(paths) > 1:
            raise InputError(f"{paths[0]} and {paths[1]} both fit the scan {name}. Remove one.")
        if paths:
            found[name] = paths[0]
    if not found:
        raise InputError(
            f"{folder} holds no label map of any scan. "
            f"Name {tool}'s maps after the scans, as in {names[0]}_dseg.nii.gz."
        )
    return found
