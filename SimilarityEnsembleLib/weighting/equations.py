"""The paper's four equations. Rows are samples, and columns are features or classes."""

import numpy as np

from ..threads import blocks

KERNEL_CENTRES = 2000
_BLOCK_CELLS = 2**17  # a block of squared distances that stays in the processor's cache


def weights_from(distances: np.ndarray, power: float, d_max: float | None = None) -> np.ndarray:
    """Equation 1. Members at or beyond `d_max`, by default the largest distance, get nothing.

    Where that would leave no member, as with equal distances, the nearest share equally.
    """
    gaps = np.maximum((distances.max() if d_max is None else d_max) - distances, 0)
    if not gaps.any():
        gaps = (distances == distances.min()).astype(float)
    # Dividing by the largest gap first keeps a large p from overflowing.
    weights = (gaps / gaps.max()) ** power
    if d_max is not None:
        weights[gaps == 0] = 0  # also at p = 0
    return weights / weights.sum()


def squared_errors(probabilities: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The terms of equation 2: (1 - the probability of the true class) squared."""
    return (1 - probabilities[np.arange(len(labels)), labels]) ** 2


def negative_log_densities(points: np.ndarray, bag: np.ndarray) -> np.ndarray:
    """The terms of equation 3: -log P(x), with P a Gaussian kernel estimate from the bag."""
    bag = bag[:KERNEL_CENTRES]
    count, dimensions = bag.shape
    width = kernel_width(bag)
    left, right, lengths = _factors(points / width, bag / width)
    terms = np.empty(len(points))
    for block in blocks(len(points), max(_BLOCK_CELLS // count, 32)):
        exponents = left[block] @ right
        peak = exponents.max(axis=1, keepdims=True)
        exponents -= peak
        np.maximum(exponents, -60, out=exponents)  # denormal results are very slow
        terms[block] = -peak[:, 0] - np.log(np.exp(exponents, out=exponents).sum(axis=1))
    return terms + lengths / 2 + np.log(count) + dimensions * np.log(width * np.sqrt(2 * np.pi))


def kernel_width(bag: np.ndarray) -> float:
    """Silverman's rule, for one width on all features."""
    count, dimensions = bag.shape
    spread = max(float(np.sqrt(bag.var(axis=0, dtype=float).mean())), 1e-3)
    return spread * (4 / ((dimensions + 2) * count)) ** (1 / (dimensions + 4))


def nearest_squared_distances(points: np.ndarray, bag: np.ndarray) -> np.ndarray:
    """The terms of equation 4: each point's squared distance to its nearest in the bag."""
    left, right, lengths = _factors(points, bag)
    best = np.empty(len(points))
    for block in blocks(len(points), max(_BLOCK_CELLS // len(bag), 32)):
        best[block] = (left[block] @ right).max(axis=1)
    return np.maximum(lengths - 2 * best, 0)


def _factors(points: np.ndarray, bag: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Matrices whose product is x.y - |y|^2 / 2, and |x|^2: together they give |x - y|^2."""
    centre = bag.mean(axis=0, dtype=np.float32)
    x, y = (points - centre).astype(np.float32), (bag - centre).astype(np.float32)
    left = np.column_stack([x, np.ones(len(x), np.float32)])
    right = np.vstack([y.T, -0.5 * np.einsum("ij,ij->i", y, y)])
    return left, right, np.einsum("ij,ij->i", x, x)
