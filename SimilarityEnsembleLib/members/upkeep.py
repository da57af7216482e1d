"""Changes to the members that a folder already holds. None of them deletes one."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from ..atomic import SET_ASIDE, set_aside, write_atomically
from ..errors import InputError
from .file import member_bytes, read_member
from .folder import Folder, check_exists, check_not_starter, folder_path, member_files
from .member import Member, neutral_name


def set_aside_superseded(
    folder: Folder, new: Collection[Path], keep: Collection[Path]
) -> list[Path]:
    """Move the members that were trained on the images of `new`, but with other labels or masks.

    Those in `keep` stay, and so do those with another task, seed or inversion, which are no
    corrections.
    Returns where they went.
    """

    def origin(member: Member) -> tuple:
        how = member.settings.get("seed"), member.settings.get("invert")
        return member.image_hash, member.task, *how

    if not (others := sorted(set(member_files(folder)) - {*new, *keep})):
        return []
    ids = {path.stem for path in (*new, *keep)}
    origins, moved = {origin(read_member(path)) for path in new}, []
    for path in others:
        try:
            member = read_member(path)
        except InputError:
            continue  # not ours to judge; loading the folder names it
        if origin(member) in origins and member.id not in ids:
            moved.append(set_aside(path))
    return moved


def reset_names(folder: Folder) -> int:
    """Give every member a neutral name, those set aside too. Returns how many changed."""
    check_not_starter(folder)
    check_exists(folder)
    changed, unread = 0, []
    for path in (*member_files(folder), *member_files(folder_path(folder) / SET_ASIDE)):
        try:
            member = read_member(path)
        except InputError as error:
            unread.append(str(error))
            continue
        if member.name != (name := neutral_name(member.id)):
            write_atomically(path, member_bytes(replace(member, name=name)))
            changed += 1
    if unread:
        raise InputError("\n".join([f"{changed} names were reset, but not these:", *unread]))
    return changed
