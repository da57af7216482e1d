"""STAPLE (Warfield et al., 2004) as a baseline: it fuses labels, and judges the raters itself.

SimpleITK estimates each rater's confusion matrix on a sample. Bayes' rule then labels all voxels
block by block, which gives probabilities and never holds a label map for every member.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk

from ..grid.sampling import vectors_at
from ..members.forest import Forest
from ..threads import blocks, thread_map
from ..weighting.weigh import Blend

RATER_TREES = 12  # every rater labels every voxel, which whole forests would take minutes to do
LIGHTEST_RATER = 0.01  # of the heaviest member's weight
_MAX_ITERATIONS = 200
_LEAST_CHANCE = 1e-4  # a mistake that the sample lacks is rare, not impossible
_BLOCK_VOXELS = 2**16


def raters(blend: Blend) -> Blend:
    """Equal weights for the members that take part. Those of another contrast would outvote."""
    chosen = blend.overall >= LIGHTEST_RATER * blend.overall.max()
    return Blend(blend.distances, chosen / chosen.sum())


def ratings(forest: Forest, vectors: np.ndarray, trees: int | None = RATER_TREES) -> np.ndarray:
    """One member's class index for each row."""
    return forest.predict(vectors, trees).argmax(axis=1).astype(np.uint8)


@dataclass(frozen=True)
class Staple:
    log_prior: np.ndarray
    """(classes,)"""
    log_confusion: np.ndarray
    """(raters, class said, true class)"""

    @classmethod
    def fit(cls, said: np.ndarray, class_count: int) -> "Staple":
        """Estimate from class indices (raters, samples)."""
        # One unanimous sample of each class, so that a class too rare for the sample survives.
        every_class = np.tile(np.arange(class_count), (len(said), 1))
        said = np.hstack([said, every_class]).astype(np.uint8)
        prior = np.bincount(said.ravel()) / said.size
        method = sitk.MultiLabelSTAPLEImageFilter()
        method.SetPriorProbabilities(prior.tolist())
        method.SetMaximumNumberOfIterations(_MAX_ITERATIONS)
        method.Execute([sitk.GetImageFromArray(row[None]) for row in said])
        matrices = [method.GetConfusionMatrix(rater) for rater in range(len(said))]
        # ITK adds a last row, for a rater that declines to answer.
        confusion = np.reshape(matrices, (len(said), -1, class_count))[:, :class_count]
        return cls(np.log(prior), np.log(np.maximum(confusion, _LEAST_CHANCE)))

    def probabilities(self, said: Iterable[np.ndarray]) -> np.ndarray:
        """(rows, classes), from each rater's class indices."""
        pairs = zip(self.log_confusion, said, strict=True)
        logs = self.log_prior + sum(matrix.take(labels, axis=0) for matrix, labels in pairs)
        odds = np.exp(logs - logs.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)


def staple(
    maps: Sequence[np.ndarray],
    forests: Sequence[Forest],
    sample: np.ndarray,
    *,
    exact: bool = False,
    advance: Callable[[float], None] | None = None,
) -> np.ndarray:
    """Like `fuse`, with every forest as a rater. `sample` is (samples, features)."""
    trees, class_count = None if exact else RATER_TREES, forests[0].counts.shape[1]
    said = thread_map(lambda forest: ratings(forest, sample, trees), forests)
    model = Staple.fit(np.array(said), class_count)
    fused = np.empty((class_count, len(maps[0])), np.float32)

    def fuse_block(block: slice) -> None:
        if advance:
            advance(block.start / len(maps[0]))
        vectors = vectors_at(maps, block)
        order = forests[0].tree(0).walking_order(vectors)
        vectors = vectors[order]
        votes = (ratings(forest, vectors, trees) for forest in forests)
        fused[:, block][:, order] = model.probabilities(votes).T

    thread_map(fuse_block, blocks(len(maps[0]), _BLOCK_VOXELS))
    return fused
