"""The member file: a zip of JSON and raw arrays, checked whole before anything uses it."""

import io
import json
import math
import zipfile
import zlib
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from ..brain.tissues import SIGNATURE_SIZE
from ..classes import TISSUES, Classes
from ..errors import InputError
from ..inputs.label_maps import MAX_CLASSES
from ..options import CONTRASTS
from ..recipes.features import is_known
from ..recipes.recipe import RECIPES
from .forest import Forest
from .member import Member
from .migration import migrated

FORMAT_VERSION = 2
MAX_UNPACKED_BYTES = 256 * 2**20
MAX_HEADER_BYTES = 2**16
MAX_TEXT = 200
MIN_BAG = 50

_HEADER = "member.json"
_FOREST = {"sizes": "<i4", "feature": "i1", "threshold": "<f4", "skip": "<i4", "counts": "<u4"}
_ARRAYS = {**_FOREST, "bag": "<f2", "bag_labels": "i1"}
_TEXTS = ("id", "image_hash", "name", "study")
_PER_CLASS = ("shares", "levels", "rim_shares")
# What zipfile, json and numpy raise on damaged bytes. RuntimeError covers deep nesting,
# encryption and unknown compression.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    OverflowError,
    RuntimeError,
    TypeError,
    ValueError,
)


class DamagedMember(InputError):
    """Unlike a member that is too new or locked, it is of no use to anyone as it is."""


def member_bytes(member: Member) -> bytes:
    """The file's content. It holds no date, so the same member gives the same bytes."""
    header = {
        "format": FORMAT_VERSION,
        "task": member.task,
        "recipe": member.recipe.name,
        "recipe_version": member.recipe_version,
        "features": member.features,
        "contrasts": member.contrasts,
        "signature": member.signature,
        "classes": list(member.classes.items()),
        "parents": member.classes.parents,
        **{key: getattr(member, key) for key in (*_TEXTS, *_PER_CLASS, "settings")},
    }
    arrays = {name: getattr(member.forest, name) for name in _FOREST}
    arrays |= {"bag": member.bag, "bag_labels": member.bag_labels}
    entries = {name: array.astype(_ARRAYS[name]).tobytes() for name, array in arrays.items()}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in {_HEADER: json.dumps(header).encode(), **entries}.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def read_member(path: Path) -> Member:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise ValueError(f"it unpacks to more than {MAX_UNPACKED_BYTES >> 20} MB")
            header = _present_header(json.loads(_entry(archive, _HEADER, MAX_HEADER_BYTES)), path)
            arrays = {
                name: np.frombuffer(_entry(archive, name, MAX_UNPACKED_BYTES), dtype)
                for name, dtype in _ARRAYS.items()
            }
        return _checked_member(header, arrays)
    except InputError:
        raise
    except OSError as error:
        raise InputError(
            f"{path}: the member is damaged or unreadable ({error}). Copy it again, or remove it."
        ) from error
    except _DAMAGE as error:
        raise DamagedMember(
            f"{path}: the member is damaged ({error}). Copy or train it again, or remove it."
        ) from error


def read_header(path: Path) -> dict[str, Any]:
    """A bundled member's, without unpacking its forest or checking anything."""
    with zipfile.ZipFile(path) as archive:
        return migrated(json.loads(_entry(archive, _HEADER, MAX_HEADER_BYTES)))


def _entry(archive: zipfile.ZipFile, name: str, limit: int) -> bytes:
    entry = archive.getinfo(name)
    # Only these two methods honour a limit on how much one read may unpack.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"{name} has an unknown compression")
    if entry.file_size > limit:
        raise ValueError(f"{name} is too large")
    with archive.open(entry) as file:
        return file.read(entry.file_size + 1)


def _present_header(header: Any, path: Path) -> dict[str, Any]:
    """Refuses what only a later version could honour, which is not damage."""

    def refuse(what: str) -> NoReturn:
        raise InputError(
            f"{path}: the member's {what}. Update SimilarityEnsemble, or train the member again."
        )

    if header["format"] > FORMAT_VERSION:
        refuse(f"format, {header['format']}, is too new")
    recipe, version = RECIPES.get(header["recipe"]), header["recipe_version"]
    if recipe is None or version not in range(1, recipe.version + 1):
        refuse(f"recipe, {header['recipe']!r} version {version!r}, is unknown or too new")
    header = migrated(header)
    if header["format"] != FORMAT_VERSION:
        raise ValueError("its format number is invalid")
    for key, is_ours in (("features", is_known), ("contrasts", CONTRASTS.__contains__)):
        names = header[key]
        if not isinstance(names, list) or len(set(map(_text, names))) < len(names):
            raise ValueError(f"its {key} are invalid")
        if unknown := [name for name in names if not is_ours(name)]:
            refuse(f"{key} include {unknown[0]!r}, which is unknown or too new")
    return header


def _checked_classes(header: Any) -> Classes:
    names, parents = {value: _text(name) for value, name in header["classes"]}, header["parents"]
    if not (
        2 <= len(names) == len(set(names.values())) <= MAX_CLASSES
        and all(type(value) is int and 0 <= value < 2**16 for value in names)
        and list(names) == sorted(names)
        and all(tissue in TISSUES for tissue in dict(parents).values())
    ):
        raise ValueError("its classes are invalid")
    return Classes(names, dict(parents))


def _checked_member(header: Any, arrays: dict[str, np.ndarray]) -> Member:
    classes, features = _checked_classes(header), tuple(header["features"])
    settings = dict(header["settings"])
    if not all(isinstance(value, int) for value in settings.values()):
        raise ValueError("its settings are invalid")
    bag = arrays.pop("bag").reshape(-1, len(features))
    if len(bag) < MIN_BAG or not np.isfinite(bag).all():
        raise ValueError("its bag is too small or not finite")
    labels = arrays.pop("bag_labels")
    if len(labels) != len(bag) or labels.min() < -1 or labels.max() >= len(classes):
        raise ValueError("its bag's labels are invalid")
    forest = Forest(**arrays | {"counts": arrays["counts"].reshape(-1, len(classes))})
    forest.check(len(features), len(classes))
    plain: dict[str, Any] = {key: _text(header[key]) for key in _TEXTS}
    plain |= {key: _numbers(header[key], len(classes)) for key in _PER_CLASS}
    return Member(
        **plain,
        recipe=RECIPES[header["recipe"]],
        recipe_version=int(header["recipe_version"]),
        features=features,
        contrasts=tuple(header["contrasts"]),
        signature=_numbers(header["signature"], SIGNATURE_SIZE) if header["signature"] else (),
        classes=classes,
        settings=settings,
        bag=bag,
        bag_labels=labels,
        forest=forest,
    )


def _text(value: Any) -> str:
    if not isinstance(value, str) or len(value) > MAX_TEXT or not value.isprintable():
        raise ValueError("a name is not a short line of text")
    return value


def _numbers(values: Any, count: int) -> tuple[float, ...]:
    if len(values) != count or not all(math.isfinite(value) for value in values):
        raise ValueError("its statistics are invalid")
    return tuple(float(value) for value in values)
