"""What a transform that the user put a volume under means for the engine.

A rotation says which way the head lies, and is followed. A scale may be a correction or a
registration to a template, so the volumes stay the scan's own and the verdict names the scale.
"""

import numpy as np
import slicer

from .acquisition import acquired_ijk_to_ras
from .voxels import Node

_SAME_VOLUME = 0.01


def _linear_part(volume: Node) -> np.ndarray:
    parent = volume.GetParentTransformNode()
    if parent is None or not parent.IsTransformToWorldLinear():
        return np.eye(3)
    return slicer.util.arrayFromTransformMatrix(parent, toWorld=True)[:3, :3]


def upright_ijk_to_ras(volume: Node) -> np.ndarray:
    left, _, right = np.linalg.svd(_linear_part(volume))
    matrix = acquired_ijk_to_ras(volume)
    matrix[:3] = left @ right @ matrix[:3]
    return matrix


def scale_doubts(volume: Node) -> list[str]:
    change = abs(np.linalg.det(_linear_part(volume))) - 1
    if abs(change) <= _SAME_VOLUME:
        return []
    return [
        f"The scan is under a transform that changes volumes by {change:+.0%}, and these are "
        "without it. If it corrects the voxel size, harden it and segment again."
    ]
