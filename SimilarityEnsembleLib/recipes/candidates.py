"""The voxels of a FLAIR that the lesion forests are asked about. The rest are no lesion."""

import numpy as np

from ..grid.sampling import draw
from .features import Features
from .lesion_features import UNIT


def candidates(features: Features) -> np.ndarray:
    """The rows that are a little bright, and near white matter. About a fifth are."""
    names = ("brightness", "brightness at 1 mm", "white matter nearby", "depth in the mask")
    own, smoothed, white, depth = features.maps(names)
    fits = (UNIT * own > 0.3) & (UNIT * smoothed > 0.4) & (white > 0.1) & (depth > 0.1)
    usable = features.survey.masked.usable
    return usable[fits[usable]]


def likely_sample(features: Features, rows: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Some of the rows, in random order. The more one looks like a lesion, the likelier it is."""
    own, white = (one[rows] for one in features.maps(("brightness", "white matter prior")))
    odds = np.clip(UNIT * own, 0.5, 3) ** 2 * (0.2 + white)
    shuffled = draw(features.survey.masked.volume.voxels[rows], len(rows), seed)
    chosen = np.argsort(np.arange(1, len(rows) + 1) / odds[shuffled], kind="stable")[:count]
    return rows[shuffled[np.random.default_rng(seed).permutation(chosen)]]
