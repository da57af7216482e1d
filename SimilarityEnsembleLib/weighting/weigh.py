"""From a target and the settings to one weight for each member."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..options import Settings
from ..recipes.recipe import Recipe
from .equations import weights_from
from .local import anchor_distances, anchor_shares
from .target import Target

Labelled = tuple[np.ndarray, np.ndarray]
"""Feature vectors and their class indices."""

OTHER_CONTRAST = 10  # times the nearest member's distance
STROKE_TRUST = 200  # this many painted voxels count as much as the bag distance


@dataclass(frozen=True)
class Blend:
    distances: np.ndarray | None
    """(members,), or None for uniform weights."""
    overall: np.ndarray
    """(members,), summing to 1. For local weights, their mean over the mask."""
    anchors: np.ndarray | None = None
    """(anchors, members), for local weights."""


def weigh(
    target: Target,
    settings: Settings,
    power: float,
    *,
    reference: Labelled | None = None,
    strokes: Labelled | None = None,
    disabled: Collection[int] = (),
) -> Blend:
    measure, recipe = settings.similarity, target.recipe
    enabled = np.array([index not in disabled for index in range(len(target.members))])
    if not enabled.any():
        raise InputError("Every member is switched off. Switch at least one on.")
    if strokes is not None and measure != "bag":
        raise InputError("Strokes are combined with the bag distance. Use the bag similarity.")
    factor = 1.0 if strokes is None else _stroke_factors(target, strokes, enabled)
    if measure in ("uniform", "clustering"):
        # Neither can tell T1 from T2, so the bag distance picks the contrast for them.
        contrast, alike = _contrast_found(target, enabled)
        enabled = alike if recipe.ignores_far_members else enabled
    if measure == "uniform":
        return Blend(None, enabled / enabled.sum())
    if measure == "clustering":
        distances = target.clustering_distances(contrast)
    elif measure == "supervised":
        if reference is None:
            raise InputError("The supervised similarity needs labels. Give a reference label map.")
        distances = target.errors(*reference).mean(axis=1)
    else:
        distances = target.distances(measure, settings.direction) * factor
    if not settings.local:
        return Blend(distances, recipe_weights(distances, enabled, power, recipe, measure))
    nearby = anchor_distances(target.terms(measure), target.positions) * factor
    anchors = np.array([recipe_weights(row, enabled, power, recipe, measure) for row in nearby])
    overall = anchor_shares(target.positions).mean(axis=0, dtype=float) @ anchors
    return Blend(distances, overall / overall.sum(), anchors)


def recipe_weights(
    distances: np.ndarray, enabled: np.ndarray, power: float, recipe: Recipe, measure: str
) -> np.ndarray:
    """Equation 1 among the enabled members, with the recipe's choice of d_max."""
    horizon = None
    if recipe.ignores_far_members:
        nearest = distances[enabled].min()
        # A divergence has no natural zero to double from, so its reach is one nat a feature.
        horizon = nearest + (recipe.feature_count if measure == "divergence" else nearest)
    weights = np.zeros(len(distances))
    weights[enabled] = weights_from(distances[enabled], power, horizon)
    return weights


def _contrast_found(target: Target, enabled: np.ndarray) -> tuple[tuple[int, ...], np.ndarray]:
    """The nearest member's order of class intensities, and the enabled members that share it."""
    contrasts = [member.contrast for member in target.members]
    candidates = np.flatnonzero(enabled)
    found = contrasts[candidates[0]]
    if all(contrasts[index] == found for index in candidates):
        return found, enabled
    distances = np.where(enabled, target.distances("bag"), np.inf)
    found = contrasts[distances.argmin()]
    # A member with hardly any contrast can share the order by chance, but is then far away.
    near = distances <= OTHER_CONTRAST * distances.min()
    return found, near & [contrast == found for contrast in contrasts]


def _stroke_factors(target: Target, strokes: Labelled, enabled: np.ndarray) -> np.ndarray:
    """What multiplies each member's bag distance, from its errors on painted voxels.

    Strokes of one tissue alone would favour members that predict it everywhere. So members are
    also scored on the rest of the scan, against the labels that the ensemble gives now, and
    every class counts equally, painted or not.
    """
    vectors, labels = strokes
    recipe = target.recipe
    weights = recipe_weights(target.distances("bag"), enabled, recipe.power, recipe, "bag")
    voters = [(w, m) for w, m in zip(weights, target.members, strict=True) if w > 0]
    consensus = np.argmax(sum(w * m.forest.predict(target.vectors) for w, m in voters), axis=1)
    painted, elsewhere = target.errors(vectors, labels), target.errors(target.vectors, consensus)
    by_class = [
        painted[:, labels == c].mean(axis=1)
        if c in labels
        else elsewhere[:, consensus == c].mean(1)
        for c in np.union1d(labels, consensus)
    ]
    errors = np.mean(by_class, axis=0) + 1e-3
    return (errors / (weights @ errors)) ** (2 * len(labels) / (len(labels) + STROKE_TRUST))
