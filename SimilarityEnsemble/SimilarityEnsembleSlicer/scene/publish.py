"""Putting the child's arrays into the scene."""

from contextlib import suppress
from typing import Any

import numpy as np
import slicer

from SimilarityEnsembleLib.classes import LESION_COLOUR, Classes
from SimilarityEnsembleLib.errors import InputError

from . import colours, table_nodes
from .request import MADE_HERE, Request
from .result_nodes import PREFIX, RESULT_ROLE, ResultNodes
from .segments import add_class_segments, digest, fill_class_segments, labels_on
from .voxels import Node, array_from, ijk_to_ras, image_from, is_in_scene, oriented

VIEWS_OF_ONE_WEIGHTING = ("novelty", "member", "disagreement")
CLEAR_BELOW = 0.15  # of an overlay's scale, so that the scan shows through


def publish(
    request: Request,
    into: ResultNodes | None,
    images: dict[str, Any],
    classes: Classes,
    **record: Any,
) -> ResultNodes:
    """In one step, so the scene never holds half a result. An edited `into` is left alone."""
    volume = request.volume
    nodes = into if into and _is_replaceable(into, volume, classes) else _new(volume, classes)
    for role in VIEWS_OF_ONE_WEIGHTING:
        remove(nodes.node(role))
    segmentation = nodes.segmentation
    segmentation.SetAndObserveTransformNodeID(volume.GetTransformNodeID())
    segmentation.SetReferenceImageGeometryParameterFromVolumeNode(volume)

    labelmap = place_labels(nodes, "labels", "labels", images["labels"], volume, classes)
    place_region(nodes, "mask", "mask", images["mask"], volume, "#FFFFFF")
    place_map(nodes, "uncertainty", "uncertainty", images["uncertainty"], volume)
    if "suspect" in images:
        place_map(nodes, "suspect", "suspect", images["suspect"], volume)
    else:
        remove(nodes.suspect)
    if "lesions" in images:
        place_region(nodes, "lesions", "lesions", images["lesions"], volume, LESION_COLOUR)
        place_map(
            nodes, "lesionProbability", "lesion probability", images["lesionProbability"], volume
        )
    else:
        remove(nodes.lesions)
        remove(nodes.lesion_probability)
    for value, name in classes.items():
        role = f"probability{value}"
        place_map(nodes, role, f"{name} probability", images[role], volume)
    layer = oriented(image_from(array_from(images["labels"])), volume)
    fill_class_segments(segmentation, classes, layer)

    nodes.remember(request, digest=digest(segmentation, labelmap), **record)
    for node in (segmentation, labelmap):
        node.SetAttribute(f"{PREFIX}Verdict", nodes.quality["verdict"])
    table_nodes.write_weights(nodes)
    if record["lesion_rows"]:
        table_nodes.write_lesions(nodes, record["lesion_rows"])
    elif table := nodes.lesions_table:
        slicer.mrmlScene.RemoveNode(table)
    table_nodes.write_volumes(nodes, nodes.summary["volumes_ml"], edited=False)
    return nodes


def _is_replaceable(nodes: ResultNodes, volume: Node, classes: Classes) -> bool:
    return (
        is_in_scene(nodes.segmentation)
        and nodes.volume is volume
        and nodes.labelmap is not None
        and nodes.classes == classes
        and not nodes.is_edited
    )


def new_segmentation(node: Node, volume: Node, classes: Classes) -> None:
    node.CreateDefaultDisplayNodes()
    node.SetAndObserveTransformNodeID(volume.GetTransformNodeID())
    node.SetReferenceImageGeometryParameterFromVolumeNode(volume)
    add_class_segments(node, classes)


def _new(volume: Node, classes: Classes) -> ResultNodes:
    node = slicer.vtkMRMLSegmentationNode()
    node.SetName(slicer.mrmlScene.GenerateUniqueName(f"{volume.GetName()} segmentation"))
    node.SetAttribute(MADE_HERE, RESULT_ROLE)
    slicer.mrmlScene.AddNode(node)
    new_segmentation(node, volume, classes)
    return ResultNodes(node)


def remove(node: Node) -> None:
    if node is not None:
        shown_by = [node.GetNthDisplayNode(i) for i in range(node.GetNumberOfDisplayNodes())]
        for part in (*reversed(shown_by), node.GetStorageNode(), node):
            if is_in_scene(part):
                slicer.mrmlScene.RemoveNode(part)


def _place(node: Node, image: Any, grid: Node) -> Node:
    with slicer.util.NodeModify(node):
        node.CopyOrientation(grid)
        node.SetAndObserveTransformNodeID(grid.GetTransformNodeID())
        node.SetAndObserveImageData(image)
    return node


def _labelmap(nodes: ResultNodes, role: str, title: str, table: Node) -> Node:
    node = nodes.node(role) or nodes.add(role, "LabelMapVolume", title)
    node.CreateDefaultDisplayNodes()
    node.GetDisplayNode().SetAndObserveColorNodeID(table.GetID())
    return node


def place_labels(
    nodes: ResultNodes, role: str, title: str, image: Any, grid: Node, classes: Classes
) -> Node:
    if (table := nodes.node("colours")) is None:
        table = nodes.add("colours", "ColorTable", "colours")
        colours.fill_class_table(table, classes)
    return _place(_labelmap(nodes, role, title, table), image, grid)


def place_region(
    nodes: ResultNodes, role: str, title: str, image: Any, grid: Node, colour: str
) -> Node:
    if (table := nodes.node(f"{role}.colours")) is None:
        table = nodes.add(f"{role}.colours", "ColorTable", f"{title} colour")
        colours.fill_table(table, {1: (title, colour)})
    return _place(_labelmap(nodes, role, title, table), image, grid)


def place_map(
    nodes: ResultNodes, role: str, title: str, image: Any, grid: Node, top: float = 1.0
) -> Node:
    """A volume that is drawn on a ramp from 0 to `top`, and is transparent near 0."""
    if (ramp := nodes.node("ramp")) is None:
        ramp = nodes.add("ramp", "ProceduralColor", "ramp")
        colours.fill_ramp(ramp)
    if (node := nodes.node(role)) is None:
        node = nodes.add(role, "ScalarVolume", title)
        node.CreateDefaultDisplayNodes()
        display = node.GetDisplayNode()
        with slicer.util.NodeModify(display):
            display.SetAndObserveColorNodeID(ramp.GetID())
            display.AutoWindowLevelOff()
            display.SetWindowLevelMinMax(0, top)
            display.SetThreshold(CLEAR_BELOW * top, float(np.finfo(np.float32).max))
            display.ApplyThresholdOn()
    return _place(node, image, grid)


def follow_edits(nodes: ResultNodes) -> tuple[dict[str, float], bool]:
    """Bring the labelmap and the table up to date. Returns the volumes, and whether edited."""
    volumes_ml, edited = nodes.volumes_ml, nodes.is_edited
    table_nodes.write_volumes(nodes, volumes_ml, edited)
    if labelmap := nodes.labelmap:
        with suppress(InputError):  # overlapping classes have no labelmap; an export says so
            labels = labels_on(nodes.segmentation, labelmap, nodes.classes)
            if not np.array_equal(labels, slicer.util.arrayFromVolume(labelmap)):
                slicer.util.updateVolumeFromArray(labelmap, labels)
    return volumes_ml, edited


def follow_transform(nodes: ResultNodes) -> None:
    """Move the result under its volume's parent transform."""
    volume = nodes.volume
    # A hardened volume has moved and left its transform. The result is in place by staying there.
    if volume and np.allclose(ijk_to_ras(volume), ijk_to_ras(nodes.grid), atol=1e-4):
        for node in (nodes.segmentation, *nodes.parts()):
            if node.IsA("vtkMRMLTransformableNode"):
                node.SetAndObserveTransformNodeID(volume.GetTransformNodeID())
