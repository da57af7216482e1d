"""Tables from label values, or segment names, to class names."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ..classes import TISSUES, Classes
from ..errors import InputError
from .presets import PRESETS, UNLABELLED
from .spreadsheets import by_heading, read_table, read_text

LabelMapSource = str | os.PathLike | Mapping[Any, str] | None
LabelMap = dict[Any, str]
"""A label value, or a segment's name, to the name of its class."""

BACKGROUND = "background"
MAX_CLASSES = 32
_MAX_CLASS_VALUE = 255

_COLUMNS = dict.fromkeys(("value", "index", "label", "labelvalue", "segment"), "value")
_COLUMNS |= dict.fromkeys(("name", "class", "tissue"), "name")
_SPELLINGS = {
    "CSF": ("csf", "cerebrospinalfluid"),
    "GM": ("gm", "greymatter", "graymatter"),
    "WM": ("wm", "whitematter"),
    BACKGROUND: (BACKGROUND,),
    UNLABELLED: (UNLABELLED, "unlabeled", "ignore"),
}
_NO_LABEL = (BACKGROUND, "bg", "clear label", "none", "unknown")
_STANDARD_NAMES = {spelling: name for name, known in _SPELLINGS.items() for spelling in known}


def standard_name(name: str) -> str:
    """Any spelling of grey matter is GM. A name that we do not know stays as it is."""
    return _STANDARD_NAMES.get(re.sub(r"[\W_]", "", name).lower(), " ".join(name.split()))


def read_label_map(source: LabelMapSource) -> LabelMap | None:
    """From a preset's name, a CSV, TSV or JSON file, or a mapping."""
    if source is None:
        return None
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
        records = read_table(path, by_heading(_COLUMNS), ("value", "name"))
        entries = [(where, cells["value"], cells["name"]) for where, cells in records]
    if not entries:
        raise InputError(f"{path} names no label. Add a value and a name for each.")
    return _without_nominal_background(_checked(entries))


def _without_nominal_background(label_map: LabelMap) -> LabelMap:
    """Beside the three tissues, a row for 0 only says what is no brain, as in BIDS's dseg.tsv."""
    others = {name for value, name in label_map.items() if value != 0}
    is_nominal = label_map.get(0, "").casefold() in _NO_LABEL and BACKGROUND not in others
    return (
        label_map | {0: UNLABELLED} if is_nominal and others >= {*TISSUES.values()} else label_map
    )


def classes_of(label_map: LabelMap) -> Classes:
    """The classes that a map defines, numbered alike for every file that is read with it.

    Tissues are always 1, 2, 3. Other classes keep their lowest value if every class has one that
    fits a byte, and are otherwise numbered alphabetically.
    """
    names = set(label_map.values()) - {UNLABELLED}
    background = label_map.get(0, BACKGROUND)
    classes = {0: background} if background in names else {}
    names -= {background}
    if names <= set(TISSUES.values()):
        return classes | {value: name for value, name in TISSUES.items() if name in names}
    numbered = [(key, name) for key, name in label_map.items() if isinstance(key, int)]
    lowest = {n: min((k for k, name in numbered if name == n), default=-1) for n in names}
    if all(0 < value <= _MAX_CLASS_VALUE for value in lowest.values()):
        return classes | dict(sorted((value, name) for name, value in lowest.items()))
    tissues_first = sorted(names, key=lambda name: (name not in TISSUES.values(), name))
    return classes | dict(enumerate(tissues_first, 1))


def _json_pairs(path: Path) -> tuple[tuple[str, Any], ...]:
    remedy = 'Write it like {"1": "CSF", "2": "GM", "3": "WM"}.'
    try:
        pairs = json.loads(read_text(path), object_pairs_hook=tuple)  # keeps repeated keys
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}. {remedy}") from error
    if not isinstance(pairs, tuple):
        raise InputError(f"{path} is not a JSON object. {remedy}")
    return pairs


def _value(where: str, text: str) -> int | str:
    """A label value, or else a segment's name."""
    if whole := re.fullmatch(r"([+-]?\d{1,10})([.,]0{1,2})?", text):
        return int(whole[1])
    if re.fullmatch(r"[+-]?\d[\d\s.,'eE+-]*", text):
        raise InputError(f"{where}: {text!r} is not a plain whole number. Write digits only.")
    return standard_name(text)


def _checked(entries: Iterable[tuple[str, Any, Any]]) -> LabelMap:
    label_map: LabelMap = {}
    spellings: dict[str, str] = {}
    for where, key, name in entries:
        text = str(key).strip()
        if not text or not isinstance(name, str) or not name.strip():
            raise InputError(f"{where}: {key!r} is given the name {name!r}. Give both, as text.")
        value = _value(where, text)
        name = standard_name(name)
        name = spellings.setdefault(name.casefold(), name)
        if label_map.setdefault(value, name) != name:
            raise InputError(f"{where}: {value} is both {label_map[value]} and {name}. Keep one.")
    return label_map
