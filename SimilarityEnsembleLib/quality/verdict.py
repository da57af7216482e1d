"""The verdict on a result, with its reasons in plain words."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..classes import CSF, GM, TISSUES, WM
from ..errors import InputError
from ..members.pool import Pool
from ..recipes.features import Features
from ..threads import serial_blas
from ..weighting.target import Target
from .anomalies import Anomalies
from .atlas_fit import AtlasFit
from .signals import Signals, remoteness

OK, CHECK, UNRELIABLE = VERDICTS = ("ok", "check", "unreliable")

Reason = tuple[str, str]
"""A verdict, and the sentence that explains it."""

WHOLE_COVERAGE = 0.9
BRAIN_LIKENESS = 0.2


@dataclass(frozen=True)
class Quality:
    verdict: str
    """`ok`, `check` or `unreliable`."""
    reasons: tuple[str, ...]
    score: float
    """From 0 to 1, for ranking scans that one ensemble segmented. Higher is better."""
    partial: bool
    """Whether the brain is cut off, so that the volumes are of a part of it."""


class Judge:
    """Judges every result that one ensemble gives for one scan."""

    def __init__(self, features: Features, target: Target) -> None:
        self._features, self._masked = features, features.survey.masked
        self._target, self._pool = target, target.pool
        with serial_blas():
            self._fit = AtlasFit.of(features.survey.model) if self._pool.recipe.uses_atlas else None

    def refuse_unless_brain(self) -> None:
        """Volumes of something else would look as ordinary as a brain's, so give none."""
        if self._fit and self._fit.likeness < BRAIN_LIKENESS and remoteness(self._target) > 1.5:
            raise InputError(
                f"{self._masked.scan.name}: this does not look like an MRI of a brain. Give a T1, "
                "T2, PD or FLAIR scan. If it is one, check its orientation and voxel size, and any "
                "mask."
            )

    def judge(
        self, weights: np.ndarray, volumes_ml: dict[str, float]
    ) -> tuple[Quality, tuple[str, ...]]:
        """The quality of a result, and the notes that belong beside its volumes."""
        masked, pool, signals = self._masked, self._pool, Signals.measure(self._target, weights)
        coverage = min(self._fit.coverage, 1.0) if self._fit else 1.0
        cut_off = masked.volume.grid.cut_off or coverage < WHOLE_COVERAGE
        partial = pool.recipe.finds_brain and cut_off
        reasons = [*_ensemble_reasons(signals), *((CHECK, d) for d in masked.scan.grid.doubts)]
        if partial:
            reasons.append((CHECK, "The brain is cut off, so the volumes are of a part of it."))
        # In another task, an unusual region may be the very thing to find.
        if pool.classes.cover_brain:
            reasons += _volume_reasons(pool.classes.tissues_ml(volumes_ml), partial)
            with serial_blas():
                found = Anomalies.find(self._features, self._fit, pool, weights)
            reasons += [*_anomaly_reasons(found), *_fit_reasons(self._fit)]
            if 0.15 < (share := _weight_without_sulci(pool, weights)) < 0.85:
                disputed = f"{share:.0%} of the weight calls only the ventricles CSF"
                reasons.append(
                    (CHECK, f"The members disagree on whether sulci are CSF: {disputed}.")
                )
        reasons.sort(key=lambda reason: -VERDICTS.index(reason[0]))
        verdict = reasons[0][0] if reasons else OK
        score = _score(signals, coverage, max(masked.volume.grid.spacing_mm))
        quality = Quality(verdict, tuple(text for _, text in reasons), score, partial)
        return quality, tuple(self._notes(weights, partial))

    def _notes(self, weights: np.ndarray, partial: bool) -> Iterator[str]:
        excluded_ml, classes = self._masked.excluded_ml, self._pool.classes
        if partial:
            yield "The volumes are partial: the scan or its mask does not hold the whole brain."
        if excluded_ml:
            yield f"The volumes leave out {excluded_ml:.1f} mL that was excluded."
        elif excluded_ml is not None:
            yield "Nothing was excluded: the region given is nowhere above 0.5 in the brain."
        if classes.cover_brain and _weight_without_sulci(self._pool, weights) > 0.5:
            yield "The members call only the ventricles CSF, and count the sulci as GM."
        elif classes.cover_brain:
            yield "Total CSF includes the sulci, and so depends on the brain mask."
        elif self._pool.recipe.finds_brain:
            yield (
                "The classes do not make up CSF, GM and WM, so the verdict does not check the "
                "volumes, or look for a mass."
            )
        for tissue in TISSUES:
            if parts := [name for name, parent in classes.parents.items() if parent == tissue]:
                yield f"{tissue} total includes {', '.join(parts)}."
        strays = [row.name for row in classes.rows if row.value and not row.tissue]
        if strays and classes.cover_brain:
            yield f"In no tissue, and so left out of the checks on volumes: {', '.join(strays)}."


def _weight_without_sulci(pool: Pool, weights: np.ndarray) -> float:
    rims = [pool.classes.tissue_totals(member.rim_shares)[CSF] for member in pool.members]
    return float(weights @ np.less(rims, 0.03))


def _graded(value: float, check: float, unreliable: float, text: str) -> Iterator[Reason]:
    if value > check:
        yield UNRELIABLE if value > unreliable else CHECK, text


def _ensemble_reasons(signals: Signals) -> Iterator[Reason]:
    far = f"{signals.remoteness:.1f} times as far from the nearest as that member's own image"
    yield from _graded(signals.remoteness, 2.2, 4.0, f"The scan is unlike every member: {far}.")
    dissent = f"The members disagree on {signals.disagreement:.0%} of the voxels."
    yield from _graded(signals.disagreement, 0.15, 0.25, dissent)


def _volume_reasons(tissues_ml: dict[str, float], partial: bool) -> Iterator[Reason]:
    tissue = tissues_ml[GM] + tissues_ml[WM]
    size = f"Grey and white matter add up to {tissue:.0f} mL, which is implausible for an adult."
    yield from _graded(tissue, 1850, 2300, size)
    yield from _graded(-tissue, *((-100, -100) if partial else (-700, -400)), size)
    white = tissues_ml[WM] / max(tissue, 1e-9)
    balance = f"White matter is {white:.0%} of the tissue, which is implausible."
    yield from _graded(abs(white - 0.42), 0.15, 0.25, balance)
    fluid = tissues_ml[CSF] / max(tissue + tissues_ml[CSF], 1e-9)
    yield from _graded(fluid, 0.4, 0.55, f"CSF is {fluid:.0%} of the mask. Check the mask.")


def _anomaly_reasons(found: Anomalies) -> Iterator[Reason]:
    if found.solid_ml > 3 or found.one_sided_ml > 1:
        yield CHECK, "A region looks unlike normal brain, as a mass would. Consider excluding it."
    if found.enhancing_ml > 5:
        bright = f"{found.enhancing_ml:.0f} mL is much brighter than white matter"
        yield CHECK, f"{bright}, as with contrast enhancement."


def _fit_reasons(fit: AtlasFit | None) -> Iterator[Reason]:
    if fit and fit.likeness < 1.3 * BRAIN_LIKENESS:
        yield CHECK, "The atlas fits this scan poorly. Check the mask and the orientation."
    if fit and fit.uneven_slices:
        yield CHECK, "The brightness jumps between slices, and was evened out only in part."


def _score(signals: Signals, coverage: float, thickness_mm: float) -> float:
    risks = (
        signals.doubt,
        signals.disagreement,
        0.1 * np.log(max(signals.remoteness, 1)),
        0.1 * np.log(max(thickness_mm, 1)),
        0.2 * (1 - coverage),
    )
    return round(float(np.exp(-sum(risks))), 4)
