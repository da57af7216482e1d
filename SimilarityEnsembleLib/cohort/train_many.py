"""Train the members that a folder lacks."""

import os
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from ..atomic import set_aside
from ..classes import Classes
from ..errors import InputError
from ..inputs.label_maps import LabelMapSource, read_label_map
from ..inputs.manifest import Row, has_name_column, read_manifest
from ..members.file import DamagedMember, read_member
from ..members.folder import add_member, check_not_starter, folder_path, member_files, member_path
from ..members.member import Member, neutral_name
from ..members.source import Source
from ..members.training import fit_member
from ..members.upkeep import set_aside_superseded
from ..options import DEFAULT_RECIPE, TISSUE_TASK
from ..outputs.names import check_output_folder
from ..progress import Progress, silent
from ..recipes.recipe import recipe_named
from .executor import all_refused, run_jobs

_CHECKING_SHARE = 0.15
_ABANDONED_SECONDS = 600


@dataclass(frozen=True)
class Training:
    members: dict[int, Path]
    """By the row's index. Rows that repeat a scan share a file."""
    added: int
    failures: dict[int, Exception]
    others: int
    """Members in the folder that no row accounts for."""
    notes: tuple[str, ...]
    """Sentences for the user."""


def train_manifest(manifest: str | os.PathLike, folder: str | Path, **options: Any) -> Training:
    """`train_rows` on the rows of a manifest."""
    training = train_rows(rows := read_manifest(manifest), folder, **options)
    if not has_name_column(manifest):
        return training
    note = (
        "The column name was ignored, because it often holds patients' names and members are "
        "meant to be shared. To name members, use a column member_name."
    )
    unnamed = {path for index, path in training.members.items() if not rows[index].member_name}
    if count := sum(m.name != neutral_name(m.id) for m in map(read_member, unnamed)):
        note += (
            f" {count} of these members STILL HOLD A NAME from before. To remove it, run: "
            f'similarity-ensemble train -o "{folder}" --reset-names'
        )
    return replace(training, notes=(note, *training.notes))


def train_rows(
    rows: Sequence[Row],
    folder: str | Path,
    *,
    task: str = TISSUE_TASK,
    recipe: str = DEFAULT_RECIPE,
    label_map: LabelMapSource = None,
    seed: int = 0,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Training:
    """One bad row does not stop the rest. Raises InputError if all are bad, or do not match."""
    check_not_starter(folder)
    check_output_folder(folder_path(folder))
    how = {
        "recipe": recipe_named(recipe, task).name,
        "label_map": read_label_map(label_map),
        "seed": seed,
    }
    rows = [row.absolute() for row in rows]
    # Every row is checked first, so that an odd one cannot set the classes of a new folder.
    ids: dict[int, str] = {}
    classes: dict[int, Classes] = {}
    failures: dict[int, Exception] = {}
    for done, outcome in enumerate(run_jobs(partial(_identify, how), rows, scheduler), 1):
        if outcome.error:
            failures[outcome.index] = outcome.error
        else:
            ids[outcome.index], classes[outcome.index] = outcome.value
        progress(f"Checked {done} of {len(rows)} scans", _CHECKING_SHARE * done / len(rows))
    _check_same_classes(rows, classes)

    first_row = {ids[index]: index for index in sorted(ids, reverse=True)}
    present, damaged = _read_present(folder, first_row)
    moved = list(map(set_aside, damaged))
    for member_id, member in present.items():
        _take_over_names(member, rows[first_row[member_id]], folder)
    missing = sorted(index for member_id, index in first_row.items() if member_id not in present)
    added = 0
    jobs = run_jobs(partial(_train, how), [rows[index] for index in missing], scheduler)
    for done, outcome in enumerate(jobs, 1):
        if outcome.error:
            member_id = ids[missing[outcome.index]]
            failures |= {index: outcome.error for index in ids if ids[index] == member_id}
        else:
            add_member(outcome.value, folder)
            added += 1
        share = _CHECKING_SHARE + (1 - _CHECKING_SHARE) * done / len(missing)
        progress(f"Trained {done} of {len(missing)} members", share)
    failures = dict(sorted(failures.items()))
    if refusal := all_refused(list(failures.values()), len(rows)):
        raise refusal
    _clear_abandoned_files(folder_path(folder))
    members = {i: member_path(folder, ids[i]) for i in sorted(ids) if i not in failures}
    # A failed row may be the one that still lists an earlier member's labels.
    unsure = {rows[index].image for index in failures}
    current = {path for index, path in members.items() if rows[index].image not in unsure}
    superseded = set_aside_superseded(folder, current, members.values())
    notes = [f"A damaged member was moved to {path}." for path in moved]
    notes += [f"An earlier member of the same scan was moved to {path}." for path in superseded]
    others = len(set(member_files(folder)) - {*members.values()})
    return Training(members, added, failures, others, tuple(notes))


def _source(how: dict[str, Any], row: Row) -> Source:
    columns = ("mask", "exclude", "invert", "contrast", "study", "others")
    own: dict[str, Any] = {key: getattr(row, key) for key in columns}
    return Source.read(row.image, row.labels, name=row.member_name, **own, **how)


def _identify(how: dict[str, Any], row: Row) -> tuple[str, Classes]:
    source = _source(how, row)
    return source.id(), source.labels.classes


def _train(how: dict[str, Any], row: Row) -> Member:
    source = _source(how, row)
    return fit_member(source, source.features())


def _check_same_classes(rows: Sequence[Row], classes: dict[int, Classes]) -> None:
    for index in sorted(classes):
        if classes[index] != classes[first := min(classes)]:
            raise InputError(
                f"Mixed classes: {rows[first].labels} has {classes[first]}, but "
                f"{rows[index].labels} has {classes[index]}. Correct a stray value, or name every "
                "class in a label map."
            )


def _read_present(folder: str | Path, ids: Iterable[str]) -> tuple[dict[str, Member], list[Path]]:
    """The whole members, and the damaged files. One that is too new or locked is refused."""
    present, damaged = {}, []
    for member_id in ids:
        if (path := member_path(folder, member_id)).exists():
            try:
                present[member_id] = read_member(path)
            except DamagedMember:
                damaged.append(path)
    return present, damaged


def _take_over_names(member: Member, row: Row, folder: str | Path) -> None:
    named = replace(member, name=row.member_name or member.name, study=row.study or member.study)
    if (named.name, named.study) != (member.name, member.study):
        add_member(named, folder)


def _clear_abandoned_files(folder: Path) -> None:
    """What a killed run was writing. A recent one may belong to a run that is still going."""
    for path in folder.glob(f".{'[0-9a-f]' * 32}.part"):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > _ABANDONED_SECONDS:
                path.unlink()
