"""A target's distances to the members, under each of the five measures."""

from collections.abc import Callable, Sequence

import numpy as np

from ..members.member import Member
from ..threads import thread_map
from . import equations

_TERMS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "bag": equations.nearest_squared_distances,
    "divergence": equations.negative_log_densities,
}


class Target:
    """A sample of one scan's feature vectors, which remembers each distance that it measures."""

    def __init__(
        self, members: Sequence[Member], vectors: np.ndarray, positions: np.ndarray, seed: int
    ) -> None:
        """`vectors` is (samples, features), and `positions` (samples, 3) from 0 to 1."""
        self.members = members
        self.recipe = members[0].recipe
        self.vectors = vectors
        self.positions = positions
        self._seed = seed
        # A larger bag has nearer neighbours, so all are cut to the same size.
        self._bag_size = min(self.recipe.bag_size, *(len(member.bag) for member in members))
        self._terms: dict[tuple[str, str], np.ndarray] = {}
        self._clustering: dict[tuple[int, ...], np.ndarray] = {}

    def bag(self, member: Member) -> np.ndarray:
        return member.bag[: self._bag_size].astype(np.float32)

    def terms(self, measure: str, direction: str = "t2s") -> np.ndarray:
        """(members, samples): what equation 3 or 4 averages, in one direction."""
        if (measure, direction) not in self._terms:
            own, step = self.vectors, 1 if direction == "t2s" else -1
            rows = thread_map(lambda m: _TERMS[measure](*(own, self.bag(m))[::step]), self.members)
            self._terms[measure, direction] = np.array(rows)
        return self._terms[measure, direction]

    def distances(self, measure: str, direction: str = "t2s") -> np.ndarray:
        """The bag distance or the divergence to each member."""
        if direction == "symmetric":
            return (self.distances(measure, "t2s") + self.distances(measure, "s2t")) / 2
        return self.terms(measure, direction).mean(axis=1)

    def errors(self, vectors: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """(members, samples): the terms of equation 2 on labelled vectors."""

        def terms(member: Member) -> np.ndarray:
            return equations.squared_errors(member.forest.predict(vectors), labels)

        return np.array(thread_map(terms, self.members), float)

    def clustering_distances(self, contrast: tuple[int, ...]) -> np.ndarray:
        """Equation 2 on k-means clusters. `contrast` names them, from darkest to brightest."""
        if contrast not in self._clustering:
            labels = np.take(contrast, self._clusters_by_intensity(len(contrast)))
            self._clustering[contrast] = self.errors(self.vectors, labels).mean(axis=1)
        return self._clustering[contrast]

    def _clusters_by_intensity(self, count: int) -> np.ndarray:
        from sklearn.cluster import KMeans
        from threadpoolctl import threadpool_limits

        with threadpool_limits(1):  # its sums depend on the thread count
            model = KMeans(count, n_init=3, random_state=self._seed % 2**32)
            model.fit(self.vectors)
        return np.argsort(np.argsort(model.cluster_centers_[:, 0]))[model.labels_]
