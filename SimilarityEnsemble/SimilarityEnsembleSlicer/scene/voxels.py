"""Volume nodes and segments as arrays on one volume's grid. Arrays are zyx."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import slicer
import vtk
from vtk.util.numpy_support import numpy_to_vtk, vtk_to_numpy

Node = Any
BINARY_LABELMAP = "Binary labelmap"


def is_in_scene(node: Node) -> bool:
    return node is not None and bool(slicer.mrmlScene.IsNodePresent(node))


def ijk_to_ras(volume: Node) -> np.ndarray:
    matrix = vtk.vtkMatrix4x4()
    volume.GetIJKToRASMatrix(matrix)
    return slicer.util.arrayFromVTKMatrix(matrix)


def image_from(array: np.ndarray) -> Any:
    image = vtk.vtkImageData()
    image.SetDimensions(array.shape[::-1])
    image.GetPointData().SetScalars(numpy_to_vtk(array.ravel(), deep=True))
    return image


def array_from(image: Any) -> np.ndarray:
    """A view, not a copy."""
    return vtk_to_numpy(image.GetPointData().GetScalars()).reshape(image.GetDimensions()[::-1])


def oriented(image: Any, volume: Node) -> Any:
    """The same voxels, placed as the volume's are."""
    placed = slicer.vtkOrientedImageData()
    placed.ShallowCopy(image)
    placed.SetImageToWorldMatrix(slicer.util.vtkMatrixFromArray(ijk_to_ras(volume)))
    return placed


def _resampled(image: Any, owner: Node, grid: Node) -> np.ndarray:
    """An oriented image of `owner` on a volume's grid, through both nodes' transforms."""
    transform = vtk.vtkGeneralTransform()
    slicer.vtkMRMLTransformNode.GetTransformBetweenNodes(
        owner.GetParentTransformNode(), grid.GetParentTransformNode(), transform
    )
    output, reference = slicer.vtkOrientedImageData(), oriented(grid.GetImageData(), grid)
    if not slicer.vtkOrientedImageDataResample.ResampleOrientedImageToReferenceOrientedImage(
        image, reference, output, False, False, transform
    ):
        raise RuntimeError(f"{owner.GetName()} could not be resampled onto {grid.GetName()}.")
    return array_from(output)


def labelmap_on(labelmap: Node, grid: Node) -> np.ndarray:
    return _resampled(oriented(labelmap.GetImageData(), labelmap), labelmap, grid)


def segments_on(node: Node, grid: Node) -> Iterator[tuple[str, Any, np.ndarray]]:
    """Each segment's id, the segment, and its voxels on a volume's grid."""
    segmentation, layer, values = node.GetSegmentation(), None, np.empty(0)
    if not segmentation.ContainsRepresentation(BINARY_LABELMAP):  # one imported from surfaces
        node.CreateBinaryLabelmapRepresentation()
    for segment_id in segmentation.GetSegmentIDs():
        segment = segmentation.GetSegment(segment_id)
        own_layer = segment.GetRepresentation(BINARY_LABELMAP)
        if own_layer is not layer:
            layer, values = own_layer, _resampled(own_layer, node, grid)
        yield segment_id, segment, values == segment.GetLabelValue()


def stamp(node: Node, grid: Node) -> Any:
    """A value that changes whenever the node's voxels on the grid could have changed."""
    if node is None:
        return None
    if node.IsA("vtkMRMLSegmentationNode"):
        segmentation = node.GetSegmentation()
        source = segmentation.GetSourceRepresentationName()
        segments = map(segmentation.GetSegment, segmentation.GetSegmentIDs())
        content = [(s.GetName(), s.GetRepresentation(source).GetMTime()) for s in segments]
    else:
        content = [node.GetImageData().GetMTime(), ijk_to_ras(node).tolist()]
    parents = [node.GetParentTransformNode(), grid.GetParentTransformNode()]
    if parents[0] is parents[1]:
        return node.GetID(), content
    return node.GetID(), content, [p and (p.GetID(), p.GetTransformToWorldMTime()) for p in parents]
