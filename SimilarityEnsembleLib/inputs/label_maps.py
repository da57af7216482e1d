"""Tables from label values, or segment names, to class names."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..classes import TISSUE_CLASSES, TISSUES, Classes
from ..errors import InputError
from .presets import PRESETS, UNLABELLED
from .spreadsheets import by_heading, read_table, read_text


@dataclass(frozen=True)
class LabelMap:
    names: dict[Any, str]
    """A label value, or a segment's name, to the name of its class."""
    parents: dict[str, str] = field(default_factory=dict)
    """A class's name to the tissue that it is a part of."""


LabelMapSource = str | os.PathLike | Mapping[Any, str | Mapping[str, str]] | LabelMap | None

BACKGROUND = "background"
MAX_CLASSES = 32
_MAX_CLASS_VALUE = 255

_COLUMNS = dict.fromkeys(("value", "index", "label", "labelvalue", "segment"), "value")
_COLUMNS |= {"name": "name", "class": "name", "tissue": "tissue"}
_SPELLINGS = {
    "CSF": ("csf", "cerebrospinalfluid"),
    "GM": ("gm", "greymatter", "graymatter"),
    "WM": ("wm", "whitematter"),
    BACKGROUND: (BACKGROUND,),
    UNLABELLED: (UNLABELLED, "unlabeled", "ignore"),
}
_NO_LABEL = (BACKGROUND, "bg", "clear label", "none", "unknown")
_NO_TISSUE = ("", "-", "n/a", "na", "nan", UNLABELLED, *_NO_LABEL)
_STANDARD_NAMES = {spelling: name for name, known in _SPELLINGS.items() for spelling in known}


def standard_name(name: str) -> str:
    """Any spelling of grey matter is GM. A name that we do not know stays as it is."""
    return _STANDARD_NAMES.get(re.sub(r"[\W_]", "", name).lower(), " ".join(name.split()))


def read_label_map(source: LabelMapSource) -> LabelMap | None:
    """From a preset's name, a CSV, TSV or JSON file, or a mapping."""
    if source is None or isinstance(source, LabelMap):
        return source
    if isinstance(source, Classes):
        return LabelMap(dict(source), source.parents)
    if isinstance(source, Mapping):
        return _checked(("The label map", key, name) for key, name in source.items())
    if str(source).lower() in PRESETS:
        return read_label_map(PRESETS[str(source).lower()])
    path = Path(source)
    if not path.is_file():
        raise InputError(
            f"The label map {path} is neither a file nor a preset. Use {', '.join(PRESETS)}, "
            "or a CSV file with the columns value and name."
        )
    if path.suffix.lower() == ".json":
        entries = [(str(path), key, name) for key, name in _json_pairs(path)]
    else:
        # With no other column for them, the names may stand under the heading "tissue".
        columns, required = by_heading(_COLUMNS), ("value", "name")
        records = read_table(path, columns, required, stand_in=("tissue", "name"))
        entries = [
            (where, cells["value"], {key: cells.get(key) for key in ("name", "tissue")})
            for where, cells in records
        ]
    if not entries:
        raise InputError(f"{path} names no label. Add a value and a name for each.")
    return _without_nominal_background(_checked(entries))


def _without_nominal_background(label_map: LabelMap) -> LabelMap:
    """Beside the three tissues, a row for 0 only says what is no brain, as in BIDS's dseg.tsv."""
    names = label_map.names
    others = {name for value, name in names.items() if value != 0}
    is_nominal = names.get(0, "").casefold() in _NO_LABEL and BACKGROUND not in others
    if is_nominal and {label_map.parents.get(name, name) for name in others} >= {*TISSUES}:
        return replace(label_map, names=names | {0: UNLABELLED})
    return label_map


def classes_of(label_map: LabelMap) -> Classes:
    """The classes that a map defines, numbered alike for every file that is read with it."""
    names = set(label_map.names.values()) - {UNLABELLED}
    background = label_map.names.get(0, BACKGROUND)
    zero = {0: background} if background in names else {}
    return Classes(zero | _numbered(names - {background}, label_map), label_map.parents)


def _numbered(names: set[str], label_map: LabelMap) -> dict[int, str]:
    """Tissues alone are always 1, 2, 3.

    Other classes keep their lowest value if every class has one that fits a byte, and are
    otherwise numbered alphabetically.
    """
    if names <= set(TISSUES):
        return {value: name for value, name in TISSUE_CLASSES.items() if name in names}
    numbered = [(key, name) for key, name in label_map.names.items() if isinstance(key, int)]
    lowest = {n: min((k for k, name in numbered if name == n), default=-1) for n in names}
    if all(0 < value <= _MAX_CLASS_VALUE for value in lowest.values()):
        return {value: name for name, value in lowest.items()}
    return dict(enumerate(sorted(names, key=lambda name: (name not in TISSUES, name)), 1))


def _json_pairs(path: Path) -> list[tuple[str, Any]]:
    remedy = 'Write it like {"1": "CSF", "2": "GM", "3": "WM"}.'
    try:
        pairs = json.loads(read_text(path), object_pairs_hook=tuple)  # keeps repeated keys
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}. {remedy}") from error
    if not isinstance(pairs, tuple):
        raise InputError(f"{path} is not a JSON object. {remedy}")
    return [(key, dict(value) if isinstance(value, tuple) else value) for key, value in pairs]


def _value(where: str, text: str) -> int | str:
    """A label value, or else a segment's name."""
    if whole := re.fullmatch(r"([+-]?\d{1,10})([.,]0{1,2})?", text):
        return int(whole[1])
    if re.fullmatch(r"[+-]?\d[\d\s.,'eE+-]*", text):
        raise InputError(f"{where}: {text!r} is not a plain whole number. Write digits only.")
    return standard_name(text)


def _checked(entries: Iterable[tuple[str, Any, Any]]) -> LabelMap:
    """An entry's last part is a name, or a `name` with a `tissue`."""
    names: dict[Any, str] = {}
    parents: dict[str, str] = {}
    spellings: dict[str, str] = {}
    for where, key, meaning in entries:
        text, (name, tissue) = str(key).strip(), _name_and_tissue(where, meaning)
        if not text or not isinstance(name, str) or not name.strip():
            raise InputError(f"{where}: {key!r} is given the name {name!r}. Give both, as text.")
        value = _value(where, text)
        name = standard_name(name)
        name = spellings.setdefault(name.casefold(), name)
        if names.setdefault(value, name) != name:
            raise InputError(f"{where}: {value} is both {names[value]} and {name}. Keep one.")
        if (parent := _parent(where, name, tissue)) and parents.setdefault(name, parent) != parent:
            raise InputError(
                f"{where}: {name} is part of both {parents[name]} and {parent}. Keep one, or give "
                "the two parts different names."
            )
    return LabelMap(names, parents)


def _name_and_tissue(where: str, meaning: Any) -> tuple[Any, Any]:
    if not isinstance(meaning, Mapping):
        return meaning, None
    parts = {str(key).lower(): cell for key, cell in meaning.items()}
    if unknown := parts.keys() - {"name", "tissue"}:
        raise InputError(f"{where}: a class has the key {min(unknown)!r}. Use name and tissue.")
    return parts.get("name"), parts.get("tissue")


def _parent(where: str, name: str, cell: Any) -> str | None:
    tissue = standard_name(str(cell or ""))
    if name == UNLABELLED or tissue.casefold() in (*_NO_TISSUE, name.casefold()):
        return None
    if tissue not in TISSUES:
        raise InputError(
            f"{where}: the tissue of {name} is {cell!r}. Write CSF, GM or WM, or leave it empty."
        )
    if name in TISSUES:
        raise InputError(f"{where}: {name} cannot be a part of {tissue}. Leave its tissue empty.")
    return tissue
