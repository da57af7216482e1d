"""Where the scanner put a volume's slices.

Slicer's DICOM module loads every series on an even grid. If a slice lies over 0.001 mm from its
place on it, the module adds a grid transform with one vector at each corner of each slice. That
transform is part of the scan's geometry, unlike one that a user adds.
"""

import numpy as np
import slicer

from SimilarityEnsembleLib.errors import InputError
from SimilarityEnsembleLib.inputs.slice_positions import check_even, mean_step_mm

from .voxels import Node, ijk_to_ras


def _slice_positions(volume: Node) -> np.ndarray | None:
    """Those of each slice's first voxel, if the volume is under an acquisition transform."""
    parent, slices = volume.GetParentTransformNode(), volume.GetImageData().GetDimensions()[2]
    transform = parent and parent.GetTransformToParentAs("vtkOrientedGridTransform", False)
    if not transform or slices < 2:
        return None
    transform.Update()
    vectors = transform.GetDisplacementGrid()
    if not vectors or vectors.GetDimensions() != (2, 2, slices):
        return None
    step, origin = ijk_to_ras(volume)[:3, 2:].T
    return np.array([transform.TransformPoint(origin + k * step) for k in range(slices)])


def acquired_ijk_to_ras(volume: Node) -> np.ndarray:
    """The matrix that the command line reads from the same series. It may be sheared."""
    matrix = ijk_to_ras(volume)
    if (positions := _slice_positions(volume)) is not None:
        matrix[:3, 2], matrix[:3, 3] = mean_step_mm(positions), positions[0]
    return matrix


def check_acquisition(volume: Node) -> None:
    if (positions := _slice_positions(volume)) is not None:
        try:
            check_even(volume.GetName(), positions)
        except InputError as error:
            remedy = (
                "To use it as it is, with any gaps interpolated, harden its acquisition transform "
                "in the Data module."
                if slicer.util.mainWindow()
                else "Do not harden its acquisition transform: with no window, Slicer's DICOM "
                "module can leave that wrong. The folder script reads the files themselves."
            )
            raise InputError(f"{error} {remedy}") from error
