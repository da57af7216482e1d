"""A target's distances to the members, under each of the five measures."""

from collections.abc import Callable

import numpy as np

from ..members.forest import Forest
from ..members.member import Member
from ..members.pool import Pool
from ..threads import thread_map
from . import equations

_TERMS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "bag": equations.nearest_squared_distances,
    "divergence": equations.negative_log_densities,
}


class Target:
    """A sample of one scan's feature vectors, which remembers each distance that it measures."""

    def __init__(
        self,
        pool: Pool,
        vectors: np.ndarray,
        positions: np.ndarray,
        seed: int,
        contrast: str | None = None,
        companions: tuple[str, ...] = (),
    ) -> None:
        """`vectors` is (samples, the pool's features), and `positions` (samples, 3) from 0 to 1."""
        self.pool, self.contrast, self.companions = pool, contrast, companions
        self.vectors = vectors
        self.positions = positions
        self._shared = np.ascontiguousarray(vectors[:, : len(pool.shared_features)])
        self._seed = seed
        self._terms: dict[tuple[str, str], np.ndarray] = {}
        self._clustering: dict[tuple, np.ndarray] = {}

    def terms(self, measure: str, direction: str = "t2s") -> np.ndarray:
        """(members, samples): what equation 3 or 4 averages, in one direction."""

        def terms_of(member: int) -> np.ndarray:
            pair = self._shared, self.pool.bag(member)
            return _TERMS[measure](*(pair if direction == "t2s" else pair[::-1]))

        if (measure, direction) not in self._terms:
            rows = thread_map(terms_of, range(len(self.pool.members)))
            self._terms[measure, direction] = np.array(rows)
        return self._terms[measure, direction]

    def distances(self, measure: str, direction: str = "t2s") -> np.ndarray:
        """The bag distance or the divergence to each member."""
        if direction == "symmetric":
            return (self.distances(measure, "t2s") + self.distances(measure, "s2t")) / 2
        return self.terms(measure, direction).mean(axis=1)

    def errors(self, vectors: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """(members, samples): the terms of equation 2 on labelled vectors."""

        def terms(forest: Forest) -> np.ndarray:
            return equations.squared_errors(forest.predict(vectors), labels)

        return np.array(thread_map(terms, self.pool.forests), float)

    def clustering_distances(self, like: Member) -> np.ndarray:
        """Equation 2 on k-means clusters, named by the order of one member's class levels."""
        intensity, order = like.features[0], tuple(np.argsort(like.levels, kind="stable"))
        if (intensity, order) not in self._clustering:
            labels = np.take(order, self._ranked_clusters(len(order), intensity))
            self._clustering[intensity, order] = self.errors(self.vectors, labels).mean(axis=1)
        return self._clustering[intensity, order]

    def _ranked_clusters(self, count: int, feature: str) -> np.ndarray:
        from sklearn.cluster import KMeans
        from threadpoolctl import threadpool_limits

        with threadpool_limits(1):  # its sums depend on the thread count
            model = KMeans(count, n_init=3, random_state=self._seed % 2**32)
            model.fit(self.vectors)
        centres = model.cluster_centers_[:, self.pool.features.index(feature)]
        return np.argsort(np.argsort(centres))[model.labels_]
