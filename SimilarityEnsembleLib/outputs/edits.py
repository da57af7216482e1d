"""Bringing a summary up to date with the files that the user has edited."""

from contextlib import suppress

import numpy as np

from ..atomic import write_atomically
from ..classes import TISSUE_CLASSES, TISSUES, Classes
from ..errors import InputError
from ..inputs.label_maps import read_label_map
from ..inputs.reading import read_volume
from ..inputs.volume import Grid
from .names import LABEL_TABLE, Destination
from .record import Condition, Summary, read_summary, summary_bytes

_FOLLOWED = ("volumes_ml", "tissues_ml", "lesions", "notes", "edited")


def follow_edits(to: Destination, summary: Summary, condition: Condition) -> Summary:
    """`files` keeps the checksums as written, so that an edited file stays the user's."""
    edits = summary.get("edits", {"files": {}})
    if condition.edited == edits["files"]:
        return summary
    before = edits.get("before") or {key: summary[key] for key in _FOLLOWED if key in summary}
    now = {key: value for key, value in summary.items() if key not in ("edits", "edited")} | before
    if condition.edited:
        notes = [f"Edited since the run: {', '.join(condition.edited)}."]
        if to.labels.name in condition.edited:
            counted, note = _count(to, before["volumes_ml"], summary)
            now |= {key: counted[key] for key in counted if key in before}
            notes += note
        if to.lesions.name in condition.edited:
            counted, note = _count_lesions(to)
            now["lesions"] = before["lesions"] | counted
            notes += note
        now["notes"] = [*before.get("notes", ()), *notes]
        now |= {"edited": True, "edits": {"files": condition.edited, "before": before}}
    # What looks like an edit may be another machine's replacement of this result.
    if read_summary(to) != summary:
        return summary
    write_atomically(to.summary, summary_bytes(now))
    return now


def _count(
    to: Destination, before_ml: dict[str, float], summary: Summary
) -> tuple[Summary, list[str]]:
    try:
        labels = read_volume(to.labels, "The labels", 1)
        rows = summary.get("classes")
        classes = Classes.from_json(rows) if rows else _unrecorded_classes(to, list(before_ml))
    except InputError as error:
        return {"volumes_ml": {}, "tissues_ml": {}}, [f"The edited labels have no volumes. {error}"]
    values, voxel_ml = np.rint(np.nan_to_num(labels.voxels)), _voxel_ml(to, labels.grid)
    counts = {name: int(np.count_nonzero(values == v)) for v, name in classes.items() if v}
    volumes_ml = {name: count * voxel_ml for name, count in counts.items()}
    if 0 in classes:  # the rest of the mask
        rest_ml = max(0.0, sum(before_ml.values()) - sum(volumes_ml.values()))
        volumes_ml = {classes[0]: rest_ml} | volumes_ml
    notes = ["The volumes are of the edited labels. The verdict and any report are from before."]
    if others := np.count_nonzero(values) - sum(counts.values()):
        notes.append(f"{others * voxel_ml:.1f} mL has a value of no class, and was left out.")
    return {"volumes_ml": volumes_ml, "tissues_ml": classes.tissues_ml(volumes_ml)}, notes


def _count_lesions(to: Destination) -> tuple[Summary, list[str]]:
    from scipy import ndimage

    try:
        lesions = read_volume(to.lesions, "The lesions", 1)
    except InputError as error:
        return dict.fromkeys(("ml", "count", "zones")), [
            f"The edited lesions have no load. {error}"
        ]
    inside = lesions.voxels > 0.5
    counted = {
        "ml": int(np.count_nonzero(inside)) * _voxel_ml(to, lesions.grid),
        "count": int(ndimage.label(inside, np.ones((3,) * inside.ndim))[1]),
        "zones": None,
    }
    note = "The lesions' load and count are of the edited mask. Their table is from before."
    return counted, [note]


def _voxel_ml(to: Destination, grid: Grid) -> float:
    """The run's own, unless the labels were resampled: an editor may rewrite the voxel size."""
    with suppress(InputError):
        own = read_volume(to.uncertainty, "The uncertainty", 1).grid
        if sorted(own.size_xyz) == sorted(grid.size_xyz):
            return own.voxel_ml
    return grid.voxel_ml


def _unrecorded_classes(to: Destination, names: list[str]) -> Classes:
    """Summaries of version 0.1 name the classes, but lack their values."""
    if tuple(names) == TISSUES:
        return TISSUE_CLASSES
    table = to.file(LABEL_TABLE) if to.file(LABEL_TABLE).exists() else to.out / LABEL_TABLE
    if not (listed := read_label_map(table)) or len(listed.names) != len(names):
        raise InputError(f"{table} does not list the classes {', '.join(names)}.")
    return Classes(dict(zip(listed.names, names, strict=True)))
