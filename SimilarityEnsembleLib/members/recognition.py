"""A scan's contrast: that of the members whose images look most like it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np

from ..brain.tissues import RANKS
from ..options import CONTRASTS, STARTER
from .file import read_header
from .folder import member_files
from .member import Member

# The rim, the ventricles, the cortex, the nuclei, the WM, and the ratios. Small parts count less.
HISTOGRAM_WEIGHTS = (1, 0.5, 2, 1, 2, 3)

NEAR_TIE = 1.3  # a contrast that is no more than this times as far as the nearest is possible too

Signed = tuple[Sequence[str], Sequence[float]]
"""A member's contrasts and its signature."""


def contrast_distances(signature: Sequence[float], members: Iterable[Member]) -> dict[str, float]:
    """For each contrast, the distance to its nearest member: from 0 to 1, and nearest first.

    The starter's members stand in for the contrasts that these lack.
    """
    return _distances(signature, _known(members))


def recognised_contrast(
    signature: Sequence[float], members: Sequence[Member], expected: str | None = None
) -> str:
    """The nearest one, unless `expected` is nearly as near.

    T2 and PD differ only in how much of the brain is far above its median.
    """
    known, own = _known(members), _tails(np.array([signature]))
    distances = _distances(signature, known)
    candidates = [c for c in alike(next(iter(distances))) if c in known]
    best = min(candidates, key=lambda c: np.abs(_tails(known[c] ** 2) - own).sum(axis=1).min())
    return expected if expected and distances[expected] < NEAR_TIE * distances[best] else best


def _distances(signature: Sequence[float], known: dict[str, np.ndarray]) -> dict[str, float]:
    own = np.sqrt(signature)
    weights = np.repeat(HISTOGRAM_WEIGHTS, RANKS) / (2 * sum(HISTOGRAM_WEIGHTS))
    # Hellinger's distance, as a weighted root mean square over the histograms.
    found = {
        c: float(np.sqrt(((rows - own) ** 2 * weights).sum(axis=1).min()))
        for c, rows in known.items()
    }
    return dict(sorted(found.items(), key=lambda pair: pair[1]))


def _tails(signatures: np.ndarray) -> np.ndarray:
    """The roots of the shares of voxels beyond each of the highest ratios."""
    return np.sqrt(signatures[:, : -RANKS // 2 - 1 : -1].cumsum(axis=1))


def _known(members: Iterable[Member]) -> dict[str, np.ndarray]:
    """For each contrast, the roots of its members' signatures."""
    known = _by_contrast((member.contrasts, member.signature) for member in members)
    return known if len(known) == len(CONTRASTS) else _bundled() | known


def alike(contrast: str) -> tuple[str, ...]:
    """Whose members can segment it. T2 and PD shade into each other."""
    return ("T2", "PD") if contrast in ("T2", "PD") else (contrast,)


def suits(member: Member, contrast: str) -> bool:
    """A member that names no contrast may suit any."""
    return not member.contrasts or member.contrasts[0] in alike(contrast)


def _by_contrast(members: Iterable[Signed]) -> dict[str, np.ndarray]:
    signatures = defaultdict(list)
    for contrasts, signature in members:
        if signature and contrasts:
            signatures[contrasts[0]].append(signature)
    return {contrast: np.sqrt(rows) for contrast, rows in signatures.items()}


@cache
def _bundled() -> dict[str, np.ndarray]:
    headers = map(read_header, member_files(STARTER))
    return _by_contrast((header["contrasts"], header["signature"]) for header in headers)
