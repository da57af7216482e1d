"""Folders of members."""

import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from ..atomic import write_atomically
from ..errors import InputError
from ..options import STARTER, TISSUE_TASK
from ..resources import STARTER_FOLDER
from ..threads import thread_map
from .file import member_bytes, read_header, read_member
from .member import Member
from .pool import check_poolable

SUFFIX = ".member"

Folder = str | os.PathLike[str]


def folder_path(folder: Folder) -> Path:
    """The folder that a user means. A folder of their own named `starter` is `./starter`."""
    return STARTER_FOLDER if folder == STARTER else Path(folder).expanduser()


def member_path(folder: Folder, member_id: str) -> Path:
    return folder_path(folder) / f"{member_id}{SUFFIX}"


def member_files(folder: Folder) -> list[Path]:
    # macOS leaves a hidden ._ twin beside every file that it copies to another system.
    return sorted(
        path
        for path in folder_path(folder).glob("[!.]*")
        if path.suffix.lower() == SUFFIX and not path.is_dir()
    )


def check_exists(folder: Folder) -> None:
    if not folder_path(folder).is_dir():
        raise InputError(f"{folder}: no such models folder. Choose a folder that `train` made.")


def read_folders(folders: Iterable[Folder]) -> list[Member]:
    """Every member once, in an order that does not depend on file or folder names."""
    paths = []
    for folder in folders:
        check_exists(folder)
        found = member_files(folder)
        if not found:
            raise InputError(
                f"{folder}: the models folder is empty of members ({SUFFIX} files). "
                "Choose a folder that `train` made."
            )
        paths += found
    members = thread_map(read_member, paths)
    for task in {member.task for member in members}:
        own = [index for index, member in enumerate(members) if member.task == task]
        check_poolable([members[i] for i in own], [str(paths[i]) for i in own])
    unique = {member.id: member for member in sorted(members, key=lambda m: m.digest)}
    return sorted(unique.values(), key=lambda member: member.id)


@cache
def bundled_members(task: str) -> tuple[Member, ...]:
    paths = [
        path for path in member_files(STARTER) if read_header(path).get("task", TISSUE_TASK) == task
    ]
    return tuple(sorted(thread_map(read_member, paths), key=lambda member: member.id))


def check_not_starter(folder: Folder) -> None:
    if folder_path(folder).resolve().is_relative_to(STARTER_FOLDER.resolve()):
        raise InputError(f"{folder}: this is the installed starter. Choose a folder of your own.")


def add_member(member: Member, folder: Folder) -> Path:
    """Write one new file, and touch no other."""
    path = member_path(folder, member.id)
    check_not_starter(folder)
    for other in member_files(folder):
        if (present := read_member(other)).task == member.task:
            check_poolable([present, member], [str(other), "the new member"])
            break
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, member_bytes(member))
    return path
