"""Labels in any convention, as classes on a scan's grid."""

from dataclasses import dataclass

import numpy as np

from ..classes import TISSUES, Classes
from ..errors import InputError
from .label_maps import (
    MAX_CLASSES,
    LabelMap,
    LabelMapSource,
    classes_of,
    read_label_map,
    standard_name,
)
from .numbering import check_tissue_numbering, name_values
from .presets import UNLABELLED
from .reading import ImageSource, read_volume
from .regrid import onto_scan
from .scan import Scan
from .volume import Volume


@dataclass(frozen=True, eq=False)
class Labels:
    indices: np.ndarray
    """int16, zyx, on the scan's grid: the class's position in `classes`, or -1 if unlabelled."""
    classes: Classes


def read_labels(
    source: ImageSource,
    scan: Scan,
    label_map: LabelMapSource = None,
    classes: Classes | None = None,
) -> Labels:
    """Read training labels or, given an ensemble's `classes`, a reference or sparse strokes."""
    volume = read_volume(source, "The label image", min_slices=1)
    mapping = read_label_map(label_map)
    read = _named_segments if volume.segments else _named_values
    values, names, defined = read(volume, mapping, classes)
    training = classes is None
    classes = classes_of(defined) if classes is None else classes
    order = list(classes.values())
    if training:
        _check_classes(volume.name, order, set(names.values()))

    codes = np.zeros(values.shape, np.uint8)  # a class's position plus 1
    for value, name in names.items():
        if value != 0 and name != UNLABELLED and name not in order:
            raise InputError(
                f"{volume.name} has the class {name!r}, but the ensemble's are {', '.join(order)}. "
                "Rename it, or call it unlabelled in a label map."
            )
    code_of = {value: order.index(name) + 1 for value, name in names.items() if name in order}
    zero_code = code_of.pop(0, 0)
    # Where 0 is a class, unlabelled voxels need a code of their own until they are on the grid.
    code_of |= {value: 255 for value in names if zero_code and value and value not in code_of}
    for code in set(code_of.values()):
        codes[np.isin(values, [value for value in code_of if code_of[value] == code])] = code
    codes = onto_scan(codes, volume, scan, on_tissue=training)

    index_of_code = np.arange(-1, 255, dtype=np.int16)
    index_of_code[[0, 255]] = zero_code - 1, -1
    indices = index_of_code[codes]
    if training:
        check_tissue_numbering(volume.name, indices, classes, scan.grid.spacing_mm[::-1])
    return Labels(indices, classes)


_Named = tuple[np.ndarray, dict[int, str], LabelMap]
"""Whole numbers, the name of each that occurs, and the map that defines the classes."""


def _named_values(volume: Volume, given: LabelMap | None, classes: Classes | None) -> _Named:
    values = _whole_numbers(volume)
    found, sizes = np.unique(values[values != 0], return_counts=True)
    counts = dict(zip(found.tolist(), sizes.tolist(), strict=True))
    given = given or LabelMap(dict(classes or name_values(volume.name, counts)))
    mapping = {key: name for key, name in given.names.items() if isinstance(key, int)}
    if list(counts) == [255] and 255 not in mapping and set(mapping) - {0} == {1}:
        values, counts = values // 255, {1: counts[255]}
    if strays := [value for value in counts if value not in mapping]:
        raise InputError(
            f"{volume.name} has values with no class: {', '.join(map(str, strays[:8]))}"
            f"{' and more' if len(strays) > 8 else ''}. Correct them, or give a label map that "
            "names each as a class or as unlabelled."
        )
    names = {value: mapping.get(value, UNLABELLED) for value in (0, *counts)}
    return values, names, LabelMap(mapping, given.parents)


def _named_segments(volume: Volume, given: LabelMap | None, classes: Classes | None) -> _Named:
    """By name: Slicer numbers segments in the order in which they were made."""
    given = given or LabelMap({})
    mapping = given.names
    renamed = {str(key).casefold(): name for key, name in mapping.items()}
    spelt = (*(classes.values() if classes else ()), *renamed.values())
    known = {name.casefold(): name for name in spelt} | renamed
    numbers: dict[str, int] = {}
    values = np.zeros(volume.voxels.shape[:3], np.int16)
    for segment in volume.segments:
        if not 0 <= segment.layer < volume.voxels.shape[-1]:
            raise InputError(f"{volume.name} lacks the layer of {segment.name!r}. Save it again.")
        name = standard_name(segment.name)
        name = known.get(name.casefold(), name)
        inside = volume.voxels[..., segment.layer] == segment.value
        if name == UNLABELLED or not inside.any():
            continue
        if mapping and name not in (*mapping.values(), *TISSUES):
            raise InputError(
                f"{volume.name} has the segment {segment.name!r}, which the label map does not "
                "name. Add it by that name, as a class or as unlabelled."
            )
        number = numbers.setdefault(name, len(numbers) + 1)
        if (other := values[inside & (values != number)].max(initial=0)) > 0:
            raise InputError(
                f"{volume.name}: the segments {list(numbers)[other - 1]!r} and {name!r} overlap. "
                "Give each voxel one class."
            )
        values[inside] = number
    names = {number: name for name, number in numbers.items()}
    defined = LabelMap({name: name for name in numbers} | mapping, given.parents)
    return values, {0: mapping.get(0, UNLABELLED), **names}, defined


def _whole_numbers(volume: Volume) -> np.ndarray:
    if volume.voxels.dtype.kind != "f":
        return volume.voxels
    values = np.nan_to_num(volume.voxels, nan=0)
    rounded = np.rint(values)
    if np.abs(values - rounded).max() > 0.05 or np.abs(rounded).max() >= 2**31:
        raise InputError(
            f"{volume.name} has values that are not whole numbers: it is a scan, probabilities or "
            "interpolated labels. Give labels, resampled by nearest neighbour if at all."
        )
    return rounded.astype(np.int32)


def _check_classes(name: str, classes: list[str], present: set[str]) -> None:
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"{name} has {len(classes)} classes, and the limit is {MAX_CLASSES}. "
            "Merge some in a label map."
        )
    if len(present.intersection(classes)) < 2:
        raise InputError(
            f"{name} has fewer than two classes. Label a second one, or name 0 as background "
            "in a label map."
        )
