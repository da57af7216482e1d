"""A random forest as plain arrays, which scikit-learn's compiled code walks."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any

import numpy as np

LEAF = -1
MAX_FEATURES = 128  # what an int8 can name


@dataclass(frozen=True)
class Forest:
    """Trees end to end, each in depth-first order: a split's left child is the next node."""

    sizes: np.ndarray
    """(trees,) nodes in each tree."""
    feature: np.ndarray
    """(nodes,) the feature that a split tests, or LEAF."""
    threshold: np.ndarray
    """(splits,) values up to this go left."""
    skip: np.ndarray
    """(splits,) how many nodes further on the right child lies."""
    counts: np.ndarray
    """(leaves, classes) training samples in each leaf."""
    _built: dict[int, "Tree"] = field(default_factory=dict, init=False, repr=False, compare=False)

    @classmethod
    def from_sklearn(cls, model: Any, class_count: int) -> "Forest":
        """Convert a fitted RandomForestClassifier whose classes are indices below `class_count`."""
        trees = [estimator.tree_ for estimator in model.estimators_]
        feature = np.concatenate([np.maximum(tree.feature, LEAF) for tree in trees])
        split = feature != LEAF
        exact = np.concatenate([tree.threshold for tree in trees])[split]
        # Rounding down keeps every comparison with a float32 feature as it was.
        threshold = exact.astype(np.float32)
        threshold = np.where(threshold > exact, np.nextafter(threshold, -np.inf), threshold)
        skip = np.concatenate([tree.children_right - np.arange(tree.node_count) for tree in trees])
        seen = np.concatenate([t.value[:, 0] * t.weighted_n_node_samples[:, None] for t in trees])
        counts = np.zeros((np.count_nonzero(~split), class_count), np.uint32)
        counts[:, model.classes_] = np.rint(seen[~split])
        sizes = np.array([tree.node_count for tree in trees], np.int32)
        return cls(sizes, feature.astype(np.int8), threshold, skip[split].astype(np.int32), counts)

    def __len__(self) -> int:
        return len(self.sizes)

    def __reduce__(self) -> tuple[type, tuple[np.ndarray, ...]]:
        """Workers are sent the arrays alone, and build their own trees."""
        return Forest, (self.sizes, self.feature, self.threshold, self.skip, self.counts)

    def check(self, feature_count: int, class_count: int) -> None:
        """Raise ValueError unless every walk stays inside its tree and ends at a leaf."""
        sizes = self.sizes.astype(np.int64)
        if not len(sizes) or sizes.min() < 1 or sizes.sum() != len(self.feature):
            raise ValueError("its tree sizes do not match its nodes")
        if self.feature.min() < LEAF or self.feature.max() >= feature_count:
            raise ValueError("a split tests a feature that the member does not name")
        splits = np.flatnonzero(self.feature != LEAF)
        if not len(splits) == len(self.threshold) == len(self.skip):
            raise ValueError("its splits are incomplete")
        ends = np.repeat(np.cumsum(sizes), sizes)[splits]
        if np.any(self.skip < 2) or np.any(splits + self.skip >= ends):
            raise ValueError("a split points backwards or out of its tree")
        if not np.isfinite(self.threshold).all():
            raise ValueError("a threshold is not a number")
        if self.counts.shape != (len(self.feature) - len(splits), class_count):
            raise ValueError("its leaves do not match its classes")
        if not (self.counts @ np.ones(class_count)).all():
            raise ValueError("a leaf is empty")

    def reading(self, columns: Sequence[int]) -> "Forest":
        """The same forest, for vectors that hold its feature i in `columns[i]`."""
        if list(columns) == list(range(len(columns))):
            return self
        return replace(self, feature=np.array([*columns, LEAF], np.int8)[self.feature])

    def tree(self, index: int) -> "Tree":
        """One tree, built on first use: most trees of a large ensemble are never walked."""
        if index not in self._built:
            node, split = self._starts[:, index]
            node_end, split_end = self._starts[:, index + 1]
            self._built[index] = Tree(
                self.feature[node:node_end],
                self.threshold[split:split_end],
                self.skip[split:split_end],
                self.counts[node - split : node_end - split_end],
            )
        return self._built[index]

    def predict(self, vectors: np.ndarray, trees: int | None = None) -> np.ndarray:
        """(rows, classes) probabilities: the mean over all trees, or over the first `trees`."""
        count = min(trees or len(self), len(self))
        order = self.tree(0).walking_order(vectors)
        ordered = vectors.take(order, axis=0)
        total = self.tree(0).votes(ordered)
        for index in range(1, count):
            total += self.tree(index).votes(ordered)
        total[order] = total / count
        return total[:, :-1]

    @cached_property
    def _starts(self) -> np.ndarray:
        nodes = np.concatenate([[0], np.cumsum(self.sizes)])
        return np.stack([nodes, np.searchsorted(np.flatnonzero(self.feature != LEAF), nodes)])


class Tree:
    """One tree, ready to walk."""

    def __init__(
        self, feature: np.ndarray, threshold: np.ndarray, skip: np.ndarray, counts: np.ndarray
    ) -> None:
        kind, arguments, state = _stump()
        splits = np.flatnonzero(feature != LEAF)
        # Copies of the stump's split and leaf, as bytes, which is quicker than field by field.
        stump = state["nodes"]
        nodes = stump.view(f"V{stump.itemsize}").take(feature == LEAF).view(stump.dtype)
        nodes["left_child"][splits] = splits + 1
        nodes["right_child"][splits] = splits + skip
        nodes["feature"][splits] = feature[splits]
        nodes["threshold"][splits] = threshold
        values = np.zeros((len(nodes), 1, 1))
        self._walker = kind(*arguments)
        self._walker.__setstate__(
            state | {"node_count": len(nodes), "nodes": nodes, "values": values}
        )
        shares = counts / np.einsum("lc->l", counts, dtype=float)[:, None]
        self._votes = np.zeros((len(nodes), counts.shape[1] + 1), np.float32)
        self._votes[feature == LEAF] = np.c_[shares, np.einsum("lc,lc->l", shares, shares)]

    def walking_order(self, vectors: np.ndarray) -> np.ndarray:
        """The float32 rows sorted by leaf, an order in which any tree walks them faster.

        Rows that share a leaf take similar paths in other trees too, which the processor predicts.
        """
        return np.argsort(self._walker.apply(vectors).astype(np.uint16), kind="stable")

    def votes(self, vectors: np.ndarray) -> np.ndarray:
        """(rows, classes + 1): probabilities, then their sum of squares, for the variance."""
        return self._votes.take(self._walker.apply(vectors), axis=0, mode="clip")


@cache
def _stump() -> tuple[Any, tuple[Any, ...], dict[str, Any]]:
    """How the installed scikit-learn rebuilds a tree with one split.

    Its constructor's arguments and its nodes' fields change between versions, so they are
    borrowed from a tree that it grew itself.
    """
    from sklearn.tree import DecisionTreeRegressor

    return DecisionTreeRegressor().fit(np.eye(2, MAX_FEATURES), [0, 1]).tree_.__reduce__()
