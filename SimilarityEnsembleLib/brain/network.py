"""The survey's small neural networks, as plain arrays. They have seen simulated heads only."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from ..threads import blocks


@dataclass(frozen=True)
class Network:
    """Fully connected layers with rectifiers between them, and one probability at the end."""

    layers: tuple[np.ndarray, ...]
    """Each is float32 (outputs, inputs + 1), with the offsets in its last column."""

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        """(n,) from float32 (inputs, n)."""
        odds = np.empty(inputs.shape[1], np.float32)
        for block in blocks(len(odds), 4096):
            values = inputs[:, block]
            for depth, layer in enumerate(self.layers):
                values = layer[:, :-1] @ (np.maximum(values, 0) if depth else values)
                values += layer[:, -1:]
            odds[block] = values[0]
        return 0.5 + 0.5 * np.tanh(odds / 2)


Chain = Sequence[Network]
"""Passes, each of which also reads what the one before made of a cell's surroundings.

Chains that start from other random weights differ on real scans, so several are averaged.
"""


def save_chains(path: Path, chains: Sequence[Chain]) -> None:
    """Their networks must all have the same shapes."""
    depths = range(len(chains[0][0].layers))
    arrays = [
        [[network.layers[depth] for network in chain] for chain in chains] for depth in depths
    ]
    np.savez_compressed(path, *arrays)
    load_chains.cache_clear()


@cache
def load_chains(path: Path) -> list[Chain]:
    with np.load(path) as file:
        chains = zip(*file.values(), strict=True)
        return [[Network(layers) for layers in zip(*chain, strict=True)] for chain in chains]
