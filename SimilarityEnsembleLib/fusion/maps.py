"""What is read off fused probabilities of shape (classes, voxels)."""

import numpy as np

from ..classes import Classes


def most_likely(probabilities: np.ndarray) -> np.ndarray:
    """`argmax(axis=0)`, which numpy is slow at along so short an axis."""
    best, top = np.zeros(probabilities.shape[1], np.uint8), probabilities[0]
    for index, probability in enumerate(probabilities[1:], 1):
        best = np.maximum(best, (probability > top) * np.uint8(index))
        top = np.maximum(top, probability)
    return best


def label_map(probabilities: np.ndarray, classes: Classes) -> tuple[np.ndarray, np.ndarray]:
    """Each voxel's label value, and each class's count of voxels."""
    best = most_likely(probabilities)
    values = np.array(list(classes), np.min_scalar_type(max(classes)))
    return values[best], np.bincount(best, minlength=len(classes))


def uncertainty(probabilities: np.ndarray) -> np.ndarray:
    """1 - the highest probability, scaled to reach 1 where all classes are equally likely."""
    count = len(probabilities)
    return np.clip((1 - probabilities.max(axis=0)) * (count / (count - 1)), 0, 1)
