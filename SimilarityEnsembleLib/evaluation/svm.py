"""The weighted SVM: weigh the source images, then train one SVM for this target alone."""

from collections.abc import Callable
from itertools import combinations
from typing import Any

import numpy as np

from ..threads import blocks
from ..weighting.weigh import Labelled

SAMPLES = 5000
_TOLERANCE_NATS = 1e-3
_MAX_ITERATIONS = 2000
_BLOCK_ROWS = 128


def mixture_weights(negative_log_densities: np.ndarray) -> np.ndarray:
    """The weights of the mixture of sources with the least KL divergence from the target.

    The argument is (sources, target samples). That mixture gives the samples their highest
    likelihood, a concave problem which expectation maximisation solves.
    """
    densities = np.exp(np.maximum(negative_log_densities.min(axis=0) - negative_log_densities, -60))
    weights = np.full(len(densities), 1 / len(densities))
    for _ in range(_MAX_ITERATIONS):
        gradient = densities @ (1 / (weights @ densities)) / densities.shape[1]
        weights = np.maximum(weights * gradient, 1e-30)
        if gradient.max() - 1 < _TOLERANCE_NATS:  # this bounds what is left to gain
            break
    return weights / weights.sum()


def draw_samples(weights: np.ndarray, samples: Callable[[int], Labelled], seed: int) -> Labelled:
    """Samples from the sources in proportion to weight. Each source's are in random order."""
    counts = np.random.default_rng(seed).multinomial(SAMPLES, weights)
    drawn = [[part[:count] for part in samples(i)] for i, count in enumerate(counts) if count]
    vectors, labels = map(np.concatenate, zip(*drawn, strict=True))
    return vectors, labels


def svm_labels(training: Labelled, vectors: np.ndarray) -> np.ndarray:
    """Class indices from a Gaussian-kernel SVM on standardised features."""
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVC

    known, labels = training
    if len(np.unique(labels)) == 1:
        return np.full(len(vectors), labels[0])
    # A feature that only describes a whole scan would, once standardised, swamp the kernel.
    varying = np.ptp(vectors, axis=0) > 0
    known, vectors = known[:, varying], vectors[:, varying]
    scaler = StandardScaler().fit(known)
    model = SVC(C=1.0, gamma=1 / known.shape[1]).fit(scaler.transform(known), labels)
    return _predict(model, scaler.transform(vectors))


def _predict(model: Any, vectors: np.ndarray) -> np.ndarray:
    """`model.predict` as matrix products, which is many times quicker than libsvm's loop."""
    support, gamma = model.support_vectors_, model.gamma
    owner = np.repeat(np.arange(len(model.classes_)), model.n_support_)
    first, second = np.array(list(combinations(range(len(model.classes_)), 2))).T
    coefficients = (
        model.dual_coef_[second - 1] * (owner == first[:, None])
        + model.dual_coef_[first] * (owner == second[:, None])
    ).T.astype(np.float32)
    # -gamma |x - y|^2 as one product.
    left = np.column_stack([vectors, (vectors**2).sum(axis=1), np.ones(len(vectors))])
    right = gamma * np.vstack([2 * support.T, -np.ones(len(support)), -(support**2).sum(axis=1)])
    left, right = left.astype(np.float32), right.astype(np.float32)
    floor = np.full(len(support), -60, np.float32)  # denormal results are very slow
    decisions = np.empty((len(vectors), len(first)), np.float32)
    kernels = np.empty((_BLOCK_ROWS, len(support)), np.float32)
    for block in blocks(len(vectors), _BLOCK_ROWS):
        kernel = np.matmul(left[block], right, out=kernels[: block.stop - block.start])
        np.exp(np.maximum(kernel, floor, out=kernel), out=kernel)
        decisions[block] = kernel @ coefficients
    # scikit-learn turns the signs round where there are only two classes.
    first_wins = (decisions + model.intercept_ > 0) != (len(model.classes_) == 2)
    ballots = np.eye(len(model.classes_), dtype=np.float32)
    votes = first_wins @ ballots[first] + ~first_wins @ ballots[second]
    return model.classes_[votes.argmax(axis=1)]
