"""From a target and the settings to one weight for each member."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..members.member import Member
from ..members.pool import Pool
from ..members.recognition import suits
from ..options import Settings
from .equations import weights_from
from .local import anchor_distances, anchor_shares
from .target import Target

Labelled = tuple[np.ndarray, np.ndarray]
"""Feature vectors and their class indices."""

OTHER_CONTRAST = 10  # times the nearest member's distance
STROKE_TRUST = 200  # this many painted voxels count as much as the bag distance


@dataclass(frozen=True)
class Blend:
    """How much each member counts in the fusion, as arrays."""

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
    disabled: Iterable[str] = (),
) -> Blend:
    """`disabled` names the members that are switched off."""
    measure, pool = settings.similarity, target.pool
    enabled = pool.enabled(disabled)
    if not enabled.any():
        raise InputError("Every member is switched off. Switch at least one on.")
    enabled = _of_contrast(target, readable(pool, target.companions, enabled))
    if strokes is not None and measure != "bag":
        raise InputError("Strokes are combined with the bag distance. Use the bag similarity.")
    factor = 1.0 if strokes is None else _stroke_factors(target, strokes, enabled)
    if measure in ("uniform", "clustering"):
        # Neither can tell T1 from T2, so the bag distance picks the contrast for them.
        nearest, ordered = _contrast_found(target, enabled)
        enabled = ordered if pool.recipe.ignores_far_members else enabled
    if measure == "uniform":
        return Blend(None, enabled / enabled.sum())
    if measure == "clustering":
        distances = target.clustering_distances(nearest)
    elif measure == "supervised":
        if reference is None:
            raise InputError("The supervised similarity needs labels. Give a reference label map.")
        distances = target.errors(*reference).mean(axis=1)
    else:
        distances = target.distances(measure, settings.direction) * factor
    if not settings.local:
        return Blend(distances, recipe_weights(distances, enabled, power, pool, measure))
    nearby = anchor_distances(target.terms(measure), target.positions) * factor
    anchors = np.array([recipe_weights(row, enabled, power, pool, measure) for row in nearby])
    overall = anchor_shares(target.positions).mean(axis=0, dtype=float) @ anchors
    return Blend(distances, overall / overall.sum(), anchors)


def recipe_weights(
    distances: np.ndarray, enabled: np.ndarray, power: float, pool: Pool, measure: str
) -> np.ndarray:
    """Equation 1 among the enabled members, with the recipe's choice of d_max."""
    horizon = None
    if pool.recipe.ignores_far_members:
        nearest = distances[enabled].min()
        # A divergence has no natural zero to double from, so its reach is one nat a feature.
        reach = len(pool.shared_features) if measure == "divergence" else nearest
        horizon = nearest + pool.recipe.reach * reach
    weights = np.zeros(len(distances))
    weights[enabled] = weights_from(distances[enabled], power, horizon)
    return weights


def readable(
    pool: Pool, companions: tuple[str, ...], enabled: np.ndarray | bool = True
) -> np.ndarray:
    """The enabled members that need no absent contrast. Raises InputError if there are none."""
    fits = enabled & np.array([set(m.contrasts[1:]) <= set(companions) for m in pool.members])
    if not fits.any():
        first = pool.members[int(np.argmax(enabled))]
        raise InputError(
            f"The members in use need more contrasts than were given, such as "
            f"{' with '.join(first.contrasts)}. Give those together, or add other members."
        )
    return fits


def _of_contrast(target: Target, enabled: np.ndarray) -> np.ndarray:
    """Without the members of other contrasts, unless there are no others."""
    if target.contrast is None:
        return enabled
    fitting = enabled & [suits(member, target.contrast) for member in target.pool.members]
    return fitting if fitting.any() else enabled


def _contrast_found(target: Target, enabled: np.ndarray) -> tuple[Member, np.ndarray]:
    """The nearest member, and the enabled members whose tissues have its order of brightness."""
    members, classes = target.pool.members, target.pool.classes
    levels = [m.tissue_levels(classes) if classes.cover_brain else m.levels for m in members]
    orders = np.argsort(levels, axis=1, kind="stable")
    distances = np.where(enabled, target.distances("bag"), np.inf)
    nearest = int(distances.argmin())
    stated = [target.contrast in member.contrasts for member in members]
    ordered = enabled & ((orders == orders[nearest]).all(axis=1) | stated)
    if (ordered != enabled).any():
        # A member with hardly any contrast can share the order by chance, but is then far away.
        ordered &= distances <= OTHER_CONTRAST * distances.min()
    return members[nearest], ordered


def _stroke_factors(target: Target, strokes: Labelled, enabled: np.ndarray) -> np.ndarray:
    """What multiplies each member's bag distance, from its errors on painted voxels.

    Strokes of one tissue alone would favour members that predict it everywhere. So members are
    also scored on the rest of the scan, against the labels that the ensemble gives now, and
    every class counts equally, painted or not.
    """
    vectors, labels = strokes
    pool = target.pool
    weights = recipe_weights(target.distances("bag"), enabled, pool.recipe.power, pool, "bag")
    voters = [(w, f) for w, f in zip(weights, pool.forests, strict=True) if w > 0]
    consensus = np.argmax(sum(w * f.predict(target.vectors) for w, f in voters), axis=1)
    painted, elsewhere = target.errors(vectors, labels), target.errors(target.vectors, consensus)
    by_class = [
        painted[:, labels == c].mean(axis=1)
        if c in labels
        else elsewhere[:, consensus == c].mean(1)
        for c in np.union1d(labels, consensus)
    ]
    errors = np.mean(by_class, axis=0) + 1e-3
    return (errors / (weights @ errors)) ** (2 * len(labels) / (len(labels) + STROKE_TRUST))
