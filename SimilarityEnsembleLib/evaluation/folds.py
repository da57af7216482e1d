"""Who may teach whom, and what is fitted once for each set of sources."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import lru_cache

import numpy as np

from ..errors import InputError
from ..members.forest import Forest
from ..members.pool import Pool
from ..members.training import fit_forest
from ..pipeline.ensemble import Ensemble
from ..recipes.recipe import Recipe
from ..threads import thread_map
from ..weighting.tuning import best_power
from .sources import Experiment, Trained
from .work import key_of

POOLED_SAMPLES_PER_TREE = 100_000
_FOREST_ARRAYS = [field.name for field in fields(Forest) if field.init]


@dataclass(frozen=True)
class Fold:
    recipe: str
    sources: tuple[str, ...]
    """Their keys, sorted, so that the manifest's order changes nothing."""

    @property
    def key(self) -> str:
        return key_of(self.sources)


@dataclass(frozen=True)
class Models:
    ensemble: Ensemble
    """Its members are in the order of `keys`."""
    keys: tuple[str, ...]
    pooled: Forest
    tuned_power: float

    @property
    def pool(self) -> Pool:
        """The members that were trained."""
        return self.ensemble.lesion_pool if self.ensemble.lesion_members else self.ensemble


def sources_for(target: Trained, scans: Sequence[Trained]) -> list[Trained]:
    """The other studies' scans, without any of the target's subject or with its very voxels."""
    row = target.case.row
    sources = [
        scan
        for scan in scans
        if scan.case.row.study != row.study
        and scan.image_hash != target.image_hash
        and not (row.subject and scan.case.row.subject.casefold() == row.subject.casefold())
    ]
    if not sources:
        raise InputError(
            f"{row.image}: every scan of the other studies shows the same subject, so nothing is "
            "left to train on. Add other subjects, or give different people different ids."
        )
    return sources


def fit_fold(experiment: Experiment, fold: Fold) -> None:
    """The pooled forest and the tuned p, from the sources alone."""
    if experiment.work.path(fold.key, "npz").exists():
        return
    members = thread_map(experiment.member, fold.sources)
    recipe, class_count = members[0].recipe, len(members[0].classes)
    tunable = len({member.image_hash for member in members}) > 1
    power = best_power(members) if tunable else recipe.power
    del members
    vectors, labels = map(np.concatenate, zip(*map(experiment.samples, fold.sources), strict=True))
    forest = pooled_forest(vectors, labels, class_count, recipe, experiment.seed)
    arrays = {name: getattr(forest, name) for name in _FOREST_ARRAYS}
    experiment.work.write_arrays(fold.key, power=power, **arrays)


def pooled_forest(
    vectors: np.ndarray, labels: np.ndarray, class_count: int, recipe: Recipe, seed: int
) -> Forest:
    """One forest on all samples. A large pool is dealt out among the trees, to bound the time."""
    count = min(-(-len(labels) // POOLED_SAMPLES_PER_TREE), recipe.trees)
    hands = np.array_split(np.random.default_rng(seed).permutation(len(labels)), count)
    trees = map(len, np.array_split(range(recipe.trees), count))
    parts = [
        fit_forest(vectors[rows], labels[rows], class_count, replace(recipe, trees=size), seed + i)
        for i, (rows, size) in enumerate(zip(hands, trees, strict=True))
    ]
    return Forest(*(np.concatenate([getattr(p, name) for p in parts]) for name in _FOREST_ARRAYS))


@lru_cache(maxsize=1)  # a study's scans come one after another, and building trees is slow
def load_models(experiment: Experiment, fold: Fold) -> Models:
    members = dict(zip(fold.sources, thread_map(experiment.member, fold.sources), strict=True))
    keys = tuple(sorted(members, key=lambda key: members[key].id))  # as `Ensemble.load` has them
    arrays = experiment.work.arrays(fold.key)
    power = float(arrays.pop("power"))
    return Models(Ensemble([members[key] for key in keys]), keys, Forest(**arrays), power)
