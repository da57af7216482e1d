"""From what the user typed to a list of scans, each with a place for its result."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import InputError
from ..inputs.formats import FORMAT_NAMES, image_stem, image_suffix, is_dicom
from ..inputs.manifest import Row, check_repeat, read_manifest
from ..outputs.names import Destination
from ..outputs.record import find_results, read_summary, source_of
from . import bids
from .naming import unique_stems
from .provenance import path_hash

_TABLES = (".csv", ".tsv", ".txt")
_RESULTS = ("_dseg", "_probseg", "_uncertainty", "_suspect", "_lesions")
_NOT_SCANS = (*_RESULTS, "_mask", "_labels", ".seg")


@dataclass(frozen=True)
class Entry:
    row: Row
    to: Destination
    is_described: bool = False
    """Whether the input says what the study and the subject are, be it that there are none."""
    dataset: Path | None = None
    """The BIDS dataset that the scan is from."""


def names_one_scan(inputs: Sequence[Path]) -> bool:
    """A file or a DICOM folder, as against anything that can hold several scans."""
    if len(inputs) != 1 or inputs[0].suffix.lower() in _TABLES:
        return False
    if not inputs[0].is_dir():
        return True
    return any(map(is_dicom, inputs[0].iterdir())) and list(_walk(inputs[0])) == [inputs[0]]


def find_scans(
    inputs: Sequence[Path],
    out: Path,
    participants: Sequence[str] = (),
    on_note: Callable[[str], None] = lambda note: None,
) -> list[Entry]:
    """Files, DICOM folders, folders of either, manifests, or one BIDS dataset."""
    if datasets := list(filter(bids.is_dataset, inputs)):
        if len(inputs) > 1:
            raise InputError(f"{datasets[0]} is a BIDS dataset. Give it as the only input.")
        scans = bids.dataset_scans(datasets[0], out, participants, on_note)
        return _dataset_entries(datasets[0], scans)
    if participants:
        raise InputError(
            f"Participant labels need a BIDS dataset, and {inputs[0]} has no {bids.DESCRIPTION}."
        )
    rows: dict[tuple, Row] = {}
    listed = set()
    for path in inputs:
        for row in _rows(path):
            key = os.path.abspath(row.image), row.invert  # noqa: PTH100 (keep links)
            check_repeat(str(path), rows.setdefault(key, row), row)
            if rows[key] is row and path.suffix.lower() in _TABLES:
                listed.add(row)
    images = [row.image for row in rows.values()]
    places = _with_earlier_names(images, [Destination(out, s) for s in unique_stems(images)], out)
    return [Entry(r, to, r in listed) for r, to in zip(rows.values(), places, strict=True)]


def with_flairs(entries: list[Entry]) -> list[Entry]:
    """In a BIDS dataset, a visit's FLAIR goes with its T1w, and gets no result of its own."""
    flair_of = bids.flairs_by_t1([entry.row.image for entry in entries if entry.dataset])
    return [
        replace(entry, row=replace(entry.row, others=(flair,)))
        if (flair := flair_of.get(entry.row.image))
        else entry
        for entry in entries
        if entry.row.image not in flair_of.values()
    ]


def _with_earlier_names(
    images: list[Path], places: list[Destination], out: Path
) -> list[Destination]:
    """A scan keeps the name that it has in the folder, whichever scans now come with it."""
    earlier: dict[str | None, list[Destination]] = {}
    for to in find_results(out):
        with suppress(OSError):
            earlier.setdefault(source_of(read_summary(to)), []).append(to)
    counts = Counter(sources := list(map(path_hash, images)))
    return [
        earlier[source][0] if counts[source] == 1 and to not in earlier.get(source, [to]) else to
        for source, to in zip(sources, places, strict=True)
    ]


def _dataset_entries(root: Path, scans: dict[Path, Destination]) -> list[Entry]:
    entries: dict[Destination, Entry] = {}
    for path, to in scans.items():
        if to in entries:
            raise InputError(f"{path} and {entries[to].row.image} are one scan in BIDS. Keep one.")
        entries[to] = Entry(Row(path, subject=to.stem.split("_")[0]), to, True, root)
    return list(entries.values())


def _rows(path: Path) -> list[Row]:
    if path.is_dir():
        if not (found := list(_walk(path))):
            raise InputError(f"{path} holds no scan. Give {FORMAT_NAMES}.")
        return list(map(Row, found))
    if path.suffix.lower() in _TABLES:
        return read_manifest(path, need_labels=False)
    return [Row(path)]


def _walk(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Every scan at any depth, without hidden files, masks, labels or earlier results."""
    if (real := folder.resolve()) in above:
        return  # a link back up
    if not os.access(folder, os.R_OK | os.X_OK):
        yield folder  # to be reported as failed, while the rest go on
        return
    children = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    if any(is_dicom(p) for p in children if not image_suffix(p) and p.name.upper() != "DICOMDIR"):
        yield folder
    for path in children:
        if path.is_dir():
            yield from _walk(path, (*above, real))
        elif image_suffix(path) and not image_stem(path).lower().endswith(_NOT_SCANS):
            yield path
