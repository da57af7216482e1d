"""Every weighting's labels for one sample, from one walk through each member."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..fusion.staple import RATER_TREES
from ..members.forest import Forest
from ..threads import blocks, thread_map
from ..weighting.local import anchor_shares
from ..weighting.weigh import Blend

_BLOCK_ROWS = 25_000
MARGIN_ERRORS = 3.0  # stricter than the default fusion, since methods differ by little


def vote(
    forests: Sequence[Forest],
    weightings: Mapping[str, Blend],
    vectors: np.ndarray,
    positions: np.ndarray,
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Class indices under each weighting, and (members, rows) as each rates them for STAPLE.

    Trees are added in stages, for the rows that any weighting leaves in doubt.
    """
    labels = np.empty((len(weightings), len(vectors)), np.uint8)
    said = np.empty((len(forests), len(vectors)), np.uint8)
    order = forests[0].tree(0).walking_order(vectors)
    most = len(forests[0])
    stages = sorted({min(trees, most) for trees in (RATER_TREES, 3 * RATER_TREES, most)})

    def vote_block(block: slice) -> None:
        rows = order[block]
        sums = np.zeros((len(forests), len(rows), forests[0].counts.shape[1] + 1), np.float32)
        for walked, trees in zip((0, *stages), stages, strict=False):
            active = vectors[rows]
            for forest, total in zip(forests, sums, strict=True):
                for tree in range(walked, trees):
                    total += forest.tree(tree).votes(active)
            means = sums[..., :-1] / trees
            if not walked:
                said[:, rows] = means.argmax(axis=2)
            # As in `fuse`: twice the variance between trees bounds that of a class's lead.
            spread = sums[..., -1] / trees - np.einsum("mrc,mrc->mr", means, means) + 0.25 / trees
            in_doubt = np.zeros(len(rows), bool)
            for index, weights in enumerate(weightings.values()):
                fused, variance = _weighted(weights, positions[rows], means, 2 * spread / trees)
                labels[index, rows] = fused.argmax(axis=1)
                second, first = np.sort(fused, axis=1)[:, -2:].T
                in_doubt |= (first - second) ** 2 <= MARGIN_ERRORS**2 * variance
            rows, sums = rows[in_doubt], sums.compress(in_doubt, axis=1)
            if not len(rows):
                break

    thread_map(vote_block, blocks(len(vectors), _BLOCK_ROWS))
    return dict(zip(weightings, labels, strict=True)), said


def _weighted(
    weights: Blend, positions: np.ndarray, means: np.ndarray, variances: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The weighted mean of the members' probabilities, and its variance."""
    if weights.anchors is None:
        overall = weights.overall.astype(np.float32)
        return np.tensordot(overall, means, 1), overall**2 @ variances
    local = (anchor_shares(positions) @ weights.anchors).T.astype(np.float32)
    return np.einsum("mr,mrc->rc", local, means), (local**2 * variances).sum(axis=0)
