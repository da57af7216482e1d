"""The weighted sum of the members' probabilities, in full or from as few trees as will do."""

from collections.abc import Callable, Sequence

import numpy as np

from ..members.forest import Forest
from ..threads import blocks, thread_map
from ..weighting.local import anchor_shares
from ..weighting.weigh import Weights
from .plan import Draw, every_tree, staged_draws

BLOCK_VOXELS = 2**17
CACHE_VOXELS = 2**13
MARGIN_ERRORS = 3.0  # a label is settled once its lead is this many standard errors
TOLERANCE = 0.075  # and the probabilities' standard error is no more than this


def fuse(
    values: np.ndarray,
    forests: Sequence[Forest],
    weights: Weights,
    *,
    exact: bool = False,
    positions: np.ndarray | None = None,
    advance: Callable[[float], None] | None = None,
) -> np.ndarray:
    """Probabilities (classes, voxels) from features (features, voxels).

    Local weights need `positions` (3, voxels). `advance` hears the share done, from any thread,
    and may raise to abandon the work.
    """
    sizes = [len(forest) for forest in forests]
    draws = [every_tree(weights.overall, sizes)] if exact else staged_draws(weights.overall, sizes)
    guide = forests[int(weights.overall.argmax())].tree(0)
    fused = np.empty((forests[0].counts.shape[1], values.shape[1]), np.float32)

    def fuse_block(block: slice) -> None:
        if advance:
            advance(block.start / values.shape[1])
        vectors = np.ascontiguousarray(values[:, block].T)
        # Voxels that share a leaf take similar paths in every tree, which the processor predicts.
        order = np.argsort(guide.leaves(vectors).astype(np.uint16), kind="stable")
        shares = None
        if weights.anchors is not None and positions is not None:
            shares = anchor_shares(positions[:, block].T[order])
        settled = _settle(vectors.take(order, axis=0), shares, forests, weights, draws)
        fused[:, block][:, order] = settled.T

    thread_map(fuse_block, blocks(values.shape[1], BLOCK_VOXELS))
    return fused


def _settle(
    vectors: np.ndarray,
    shares: np.ndarray | None,
    forests: Sequence[Forest],
    weights: Weights,
    draws: Sequence[Draw],
) -> np.ndarray:
    """Add stage after stage of trees, each for the voxels that are still in doubt."""
    lanes = forests[0].counts.shape[1] + 1
    answer = np.empty((len(vectors), lanes - 1), np.float32)
    active = np.arange(len(vectors))
    sums = np.zeros((len(vectors), lanes), np.float32)
    for draw in draws:
        if draw.total is None:
            sums[:] = 0
        for part in blocks(len(vectors), CACHE_VOXELS):
            for member, trees in draw.trees.items():
                votes = sum(_votes(forests[member], *tree, vectors[part]) for tree in trees)
                if shares is not None and weights.anchors is not None:
                    ratios = weights.anchors[:, member] / weights.overall[member]
                    votes *= (shares[part] @ ratios.astype(np.float32))[:, None]
                sums[part] += votes
        means = np.ascontiguousarray(sums.T)
        means /= np.maximum(means[:-1].sum(axis=0), 1e-30)
        answer[active] = means[:-1].T
        if draw.total is None:
            break
        open_ = np.flatnonzero(_in_doubt(means, draw.total))
        active, vectors, sums = active[open_], vectors.take(open_, 0), sums.take(open_, 0)
        shares = None if shares is None else shares[open_]
    return answer


def _votes(forest: Forest, tree: int, share: float, vectors: np.ndarray) -> np.ndarray:
    votes = forest.tree(tree).votes(vectors)
    if share != 1:
        votes *= share
    return votes


def _in_doubt(means: np.ndarray, trees: int) -> np.ndarray:
    """Which voxels need more trees. `means` holds the classes, then the mean sum of squares."""
    first, second = np.zeros_like(means[:2])
    for probability in means[:-1]:
        second = np.maximum(second, np.minimum(first, probability))
        first = np.maximum(first, probability)
    # The variance between trees, summed over classes. Twice it bounds that of the lead. A few
    # trees can agree by chance, so a little is added that fades as trees accumulate.
    variance = means[-1] - (means[:-1] ** 2).sum(axis=0) + 0.25 / trees
    close = (first - second) ** 2 * trees <= MARGIN_ERRORS**2 * 2 * variance
    return close | (variance > 2 * TOLERANCE**2 * trees)
