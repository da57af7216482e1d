"""Weights that vary smoothly over the mask.

Equation 1 is solved at each anchor of a small lattice, from the target samples around it. A
voxel's weights are a Gaussian blend of the anchors' weights.
"""

from itertools import product

import numpy as np

_ANCHORS = np.array(list(product((0.2, 0.5, 0.8), repeat=3)), np.float32)
_WIDTH = 0.17


def anchor_shares(positions: np.ndarray) -> np.ndarray:
    """(rows, anchors), summing to 1 in each row, for positions (rows, 3) from 0 to 1."""
    closeness = np.exp(
        (np.einsum("rd,ad->ra", positions, _ANCHORS) - 0.5 * (_ANCHORS**2).sum(axis=1)) / _WIDTH**2
    )
    return closeness / closeness.sum(axis=1, keepdims=True)


def anchor_distances(terms: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """(anchors, members): the mean of each member's terms (members, samples) near each anchor."""
    shares = anchor_shares(positions).astype(float)
    return np.einsum("ms,sa->am", terms, shares / shares.sum(axis=0))
