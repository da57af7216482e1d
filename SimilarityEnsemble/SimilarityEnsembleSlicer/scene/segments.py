"""Classes as segments, and segments as classes."""

import zlib
from typing import Any

import numpy as np
import slicer

from SimilarityEnsembleLib.classes import Classes
from SimilarityEnsembleLib.errors import InputError
from SimilarityEnsembleLib.inputs.label_maps import standard_name

from .colours import rgb
from .voxels import BINARY_LABELMAP, Node, labelmap_on, segments_on

# Entries of Slicer's General Anatomy list, as SNOMED CT codes.
_TERMINOLOGY = (
    "Segmentation category and type - 3D Slicer General Anatomy list"
    "~SCT^123037004^Anatomical Structure~SCT^{}^{}~^^~Anatomic codes - DICOM master list~^^~^^"
)


def segment_id(value: int) -> str:
    return f"class-{value}"


def add_class_segments(node: Node, classes: Classes) -> None:
    """One empty segment for each class but the background."""
    segmentation = node.GetSegmentation()
    for row in classes.rows:
        if row.value:
            segmentation.AddEmptySegment(segment_id(row.value), row.name, rgb(row.colour))
            if row.code:
                segment = segmentation.GetSegment(segment_id(row.value))
                segment.SetTerminology(_TERMINOLOGY.format(*row.code))


def fill_class_segments(node: Node, classes: Classes, layer: Any) -> None:
    """Give the segments new voxels, and keep their names, colours and visibility."""
    segmentation = node.GetSegmentation()
    with slicer.util.NodeModify(node):
        segmentation.InvalidateNonSourceRepresentations()
        for value in filter(None, classes):
            segment = segmentation.GetSegment(segment_id(value))
            segment.SetLabelValue(value)
            segment.AddRepresentation(BINARY_LABELMAP, layer)
        layer.Modified()


def digest(node: Node, grid: Node) -> int:
    """Of the segments' names and voxels. Unlike a time stamp, it survives saving and Undo."""
    total = 0
    for key, segment, inside in segments_on(node, grid):
        total = zlib.crc32(repr((key, segment.GetName())).encode(), total)
        total = zlib.crc32(np.packbits(inside).data, total)
    return total


def class_of(key: str, segment: Any, classes: Classes) -> int | None:
    """By the segment's name, as in "Gray matter", or else by the id that we gave it."""
    by_name = {name.casefold(): value for value, name in classes.items()}
    by_id = {segment_id(value): value for value in classes}
    return by_name.get(standard_name(segment.GetName()).casefold(), by_id.get(key))


def labels_on(node: Node, grid: Node, classes: Classes) -> np.ndarray:
    """A labelmap's values, or the class values of a segmentation, whose other segments give 0."""
    if not node.IsA("vtkMRMLSegmentationNode"):
        return labelmap_on(node, grid)
    shape = grid.GetImageData().GetDimensions()[::-1]
    labels, has_a_class = np.zeros(shape, np.min_scalar_type(max(classes))), False
    for key, segment, inside in segments_on(node, grid):
        if value := class_of(key, segment, classes):
            taken = inside & (labels != 0) & (labels != value)
            if taken.any():
                raise InputError(
                    f"{node.GetName()}: {classes[value]} overlaps {classes[labels[taken][0]]}. "
                    "Give each voxel one class in Segment Editor."
                )
            np.copyto(labels, value, where=inside)
            has_a_class = True
    if not has_a_class:
        raise InputError(
            f"{node.GetName()} has no segment named after a class. "
            f"Name its segments {', '.join(classes.values())}."
        )
    return labels
