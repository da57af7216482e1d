"""What the slice and 3D views show. With no window there are no views, and little happens."""

from collections.abc import Sequence

import slicer
import vtk
from slicer.i18n import tr as _

from SimilarityEnsembleLib.classes import CSF
from SimilarityEnsembleLib.errors import InputError

from .result_nodes import ResultNodes
from .segments import class_of
from .voxels import Node

LABEL_STYLES = ("outline", "filled", "hidden")
OWN_OVERLAYS = ("uncertainty", "novelty", "suspect")  # beside the classes' probabilities
LEFT, RIGHT = "Red", "Yellow"  # the views of Slicer's own side-by-side layout
SURFACE = "Closed surface"
_FILL_OPACITY = 0.6


def overlay_node(nodes: ResultNodes, overlay: str | None) -> Node:
    if overlay is None:
        return None
    maps = {role: nodes.node(role) for role in OWN_OVERLAYS} | nodes.probabilities
    if overlay not in maps:
        raise InputError(f"Unknown overlay {overlay!r}. Use {', '.join(maps)}.")
    return maps[overlay]


def show(
    nodes: ResultNodes,
    *,
    labels: str = LABEL_STYLES[0],
    overlay: str | None = None,
    opacity: float = 0.5,
    member: bool = False,
) -> None:
    """Draw the labels and one overlay on the scan: a class's name, or one of OWN_OVERLAYS.

    `member` draws the member that was last segmented alone instead, with its disagreement.
    Side by side, the labels are on the left, and the overlay or the member is on the right.
    """
    if labels not in LABEL_STYLES:
        raise InputError(f"Unknown label style {labels!r}. Use {', '.join(LABEL_STYLES)}.")
    foreground, label = overlay_node(nodes, overlay), None
    if member:
        foreground, label, opacity = nodes.node("member"), nodes.node("disagreement"), _FILL_OPACITY
    elif foreground:
        titles = {
            "uncertainty": _("Uncertainty"),
            "novelty": _("Unfamiliar"),
            "suspect": _("Suspect"),
        }
        _add_legend(foreground, titles.get(str(overlay), f"P({overlay})"))
    split = is_side_by_side()
    for composite in slicer.util.getNodesByClass("vtkMRMLSliceCompositeNode"):
        is_bare = split and composite.GetLayoutName() == LEFT
        with slicer.util.NodeModify(composite):
            composite.SetBackgroundVolumeID(_id(nodes.volume))
            composite.SetForegroundVolumeID(None if is_bare else _id(foreground))
            composite.SetForegroundOpacity(opacity)
            composite.SetLabelVolumeID(None if is_bare else _id(label))
            composite.SetLabelOpacity(1.0)
    # By itself, a legend notices a change of layers only when the view's own controls make it.
    for legend in slicer.util.getNodesByClass("vtkMRMLColorLegendDisplayNode"):
        legend.Modified()

    for other in ResultNodes.all():
        other.segmentation.SetDisplayVisibility(other == nodes)
        if other != nodes and (strokes := other.node("strokes")):
            strokes.SetDisplayVisibility(False)
    display = nodes.segmentation.GetDisplayNode()
    with slicer.util.NodeModify(display):
        display.SetVisibility2D(labels != "hidden" and (split or not member))
        display.SetVisibility2DFill(labels == "filled")
        display.SetVisibility2DOutline(labels != "filled")  # Slicer warns if both are off
        display.SetOpacity2DFill(_FILL_OPACITY)
        display.RemoveAllViewNodeIDs()
        if split:
            for view in slicer.util.getNodesByClass("vtkMRMLAbstractViewNode"):
                if view.GetLayoutName() != RIGHT:
                    display.AddViewNodeID(view.GetID())


def _id(node: Node) -> str | None:
    return node.GetID() if node else None


def _add_legend(volume: Node, title: str) -> None:
    colours = slicer.modules.colors.logic()
    if colours.GetColorLegendDisplayNode(volume) is None:
        legend = colours.AddDefaultColorLegendDisplayNode(volume)
        legend.SetTitleText(title)
        legend.SetNumberOfLabels(3)
        legend.SetLabelFormat("%.2g")
        legend.SetSize(0.1, 0.35)
        legend.SetPosition(0.99, 0.03)
        legend.GetTitleTextProperty().SetFontSize(10)
        legend.GetLabelTextProperty().SetFontSize(10)


def is_side_by_side() -> bool:
    layouts = slicer.app.layoutManager()
    return bool(layouts) and layouts.layout == slicer.vtkMRMLLayoutNode.SlicerLayoutSideBySideView


def set_side_by_side(on: bool) -> None:
    """Two linked views of one slice, or back to the four usual views. Call `show` afterwards."""
    if not (layouts := slicer.app.layoutManager()):
        return
    kinds = slicer.vtkMRMLLayoutNode
    layouts.setLayout(kinds.SlicerLayoutSideBySideView if on else kinds.SlicerLayoutFourUpView)
    logics = {logic.GetSliceNode().GetLayoutName(): logic for logic in layouts.mrmlSliceLogics()}
    left, right = logics[LEFT].GetSliceNode(), logics[RIGHT].GetSliceNode()
    if on:
        right.GetSliceToRAS().DeepCopy(left.GetSliceToRAS())
        height = left.GetFieldOfView()[1]
        width = height * right.GetDimensions()[0] / right.GetDimensions()[1]
        right.SetFieldOfView(width, height, left.GetFieldOfView()[2])
        right.SetXYZOrigin(*left.GetXYZOrigin())
        right.UpdateMatrices()
    else:
        right.SetOrientationToDefault()
        logics[RIGHT].FitSliceToBackground()
    for name in (LEFT, RIGHT):
        logics[name].GetSliceCompositeNode().SetLinkedControl(on)
        logics[name].GetSliceCompositeNode().SetHotLinkedControl(on)


def has_surface(nodes: ResultNodes) -> bool:
    return nodes.segmentation.GetSegmentation().ContainsRepresentation(SURFACE)


def set_surface(nodes: ResultNodes, on: bool) -> None:
    node = nodes.segmentation
    if not on:
        node.RemoveClosedSurfaceRepresentation()
        return
    segmentation = node.GetSegmentation()
    # Surface nets are several times quicker than the default on a whole cortex.
    segmentation.SetConversionParameter("Conversion method", "1")
    segmentation.SetConversionParameter("SurfaceNets smoothing", "1")
    classes = nodes.classes
    fluids = [row.value for row in classes.rows if row.tissue == CSF]
    for key in segmentation.GetSegmentIDs():
        if class_of(key, segmentation.GetSegment(key), classes) in fluids:
            node.GetDisplayNode().SetSegmentVisibility3D(key, False)  # it would hide the cortex
    node.CreateClosedSurfaceRepresentation()
    if layouts := slicer.app.layoutManager():
        if is_side_by_side():
            set_side_by_side(False)
        elif not any(v.IsA("vtkMRMLViewNode") for v in layouts.layoutLogic().GetViewNodes()):
            layouts.setLayout(slicer.vtkMRMLLayoutNode.SlicerLayoutFourUpView)
        layouts.resetThreeDViews()


def probabilities_at(nodes: ResultNodes, ras: Sequence[float]) -> dict[str, float]:
    """At a point in world space. Empty outside the mask."""
    found = {}
    for name, volume in nodes.probabilities.items():
        if volume is None:
            continue
        to_volume, to_ijk = vtk.vtkGeneralTransform(), vtk.vtkMatrix4x4()
        parent = volume.GetParentTransformNode()
        slicer.vtkMRMLTransformNode.GetTransformBetweenNodes(None, parent, to_volume)
        volume.GetRASToIJKMatrix(to_ijk)
        ijk = [round(x) for x in to_ijk.MultiplyPoint([*to_volume.TransformPoint(ras), 1])[:3]]
        image = volume.GetImageData()
        if all(0 <= i < size for i, size in zip(ijk, image.GetDimensions(), strict=True)):
            found[name] = image.GetScalarComponentAsDouble(*ijk, 0)
    return found if any(found.values()) else {}
