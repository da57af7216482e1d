"""Fitting the survey's networks."""

import warnings
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from ..brain.network import Chain, Network
from ..threads import serial_blas, thread_map

PASSES = 2
EPOCHS = 12
JITTER = 0.3  # standard deviations
LEAST_SPREAD = 0.03  # or an input that never varied in training would rule the answer when it does

Example = TypeVar("Example")
Samples = tuple[np.ndarray, np.ndarray]
"""(samples, inputs), and a boolean for each sample."""


def fit_chains(
    example: Callable[[int], Example],
    count: int,
    draws: Sequence[Callable[[Example, Chain, np.random.Generator], Samples]],
) -> list[Chain]:
    """One chain for each of `draws`, which takes samples from an example, given the chain so far.

    Each pass gets `count` new examples, so it learns from mistakes on scans that were never seen.
    """
    chains: list[Chain] = [[] for _ in draws]

    def samples_of(index: int) -> list[Samples]:
        one, rng = example(index), np.random.default_rng(index)
        return [draw(one, chain, rng) for draw, chain in zip(draws, chains, strict=True)]

    def longer(number: int, samples: Sequence[Samples]) -> Chain:
        seed = number * PASSES + len(chains[number])
        return [*chains[number], _fit_network(samples, seed)]

    for first in range(0, PASSES * count, count):
        by_chain = zip(*thread_map(samples_of, range(first, first + count)), strict=True)
        chains = thread_map(lambda job: longer(*job), list(enumerate(by_chain)))
    return chains


@serial_blas()
def _fit_network(samples: Sequence[Samples], seed: int) -> Network:
    from sklearn.neural_network import MLPClassifier

    scans, truths = zip(*samples, strict=True)
    inputs, truth = np.vstack(scans), np.concatenate(truths)
    mean, spread = inputs.mean(axis=0, dtype=float), inputs.std(axis=0, dtype=float) + LEAST_SPREAD
    scaled = (inputs - mean.astype(np.float32)) / spread.astype(np.float32)
    # Inputs that are the same all over a scan would let the network learn each scan by heart.
    of_scan = np.flatnonzero(np.all([np.ptp(scan, axis=0) == 0 for scan in scans], axis=0))
    jitter = np.random.default_rng(seed).standard_normal((len(scaled), len(of_scan)), np.float32)
    scaled[:, of_scan] += JITTER * jitter
    model = MLPClassifier((64, 32), alpha=0.01, batch_size=1024, random_state=seed, warm_start=True)
    warnings.filterwarnings("ignore", message=".*Maximum iterations")  # the epochs are fixed
    for rate, share in ((3e-3, 0.6), (6e-4, 0.25), (1e-4, 0.15)):
        model.set_params(learning_rate_init=rate, max_iter=max(round(EPOCHS * share), 1))
        model.fit(scaled, truth)
    weights, offsets = [one.T for one in model.coefs_], list(model.intercepts_)
    weights[0] = weights[0] / spread
    offsets[0] = offsets[0] - weights[0] @ mean
    layers = (np.column_stack(pair) for pair in zip(weights, offsets, strict=True))
    return Network(tuple(layer.astype(np.float32) for layer in layers))
