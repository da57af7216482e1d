"""The verdict on a result: can these volumes be used?"""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from functools import cached_property

import numpy as np

from ..brain.search import FAIR_FIT
from ..classes import CSF
from ..errors import InputError
from ..members.pool import Pool
from ..members.recognition import NEAR_TIE, alike, contrast_distances, suits
from ..recipes.features import Features
from ..threads import serial_blas
from ..weighting.target import Target
from .atlas_fit import AtlasFit
from .findings import Examination, Findings, of_volumes
from .limits import CHECK, LIMITS, OK, UNRELIABLE, VERDICTS
from .notes import class_notes, ensemble_notes, scan_notes
from .places import describe, region_ml
from .signals import Signals, remoteness
from .unfamiliar import unfamiliar_region

BRAIN_LIKENESS = 0.03  # nats
FAMILIAR = 1.5  # a scan that is no more remote than this is what the members were trained on
NO_BRAIN = (
    "this does not look like an MRI of a brain. Give a T1, T2, PD or FLAIR scan. If it is one, "
    "check its orientation and voxel size, and any mask"
)


@dataclass(frozen=True)
class Quality:
    verdict: str
    """`ok`, `check` or `unreliable`."""
    reasons: tuple[str, ...]
    score: float
    """From 0 to 1, for ranking scans. Each verdict has a third of the range, and `ok` the top."""
    partial: bool
    """Whether so much of the brain is missing that the volumes are of a part of it."""
    signals: dict[str, float] = field(default_factory=dict)
    """What was measured."""


@dataclass(frozen=True)
class Reason:
    verdict: str
    text: str
    signal: str = ""


@dataclass(frozen=True)
class Judgement:
    quality: Quality
    notes: tuple[str, ...]
    suspect: np.ndarray | None
    """Booleans on the input's grid, where the first reason that has a place points."""


class Judge:
    """Judges every result that one ensemble gives for one scan."""

    def __init__(self, features: Features, target: Target, force: bool = False) -> None:
        """Volumes of something else would look as ordinary as a brain's, so that is refused."""
        self._features, self._survey = features, features.survey
        self._target, self._pool = target, target.pool
        with serial_blas():
            self._fit = AtlasFit.of(self._survey.model) if self._pool.recipe.uses_atlas else None
        self._is_brain = self._looks_like_a_brain()
        if not (self._is_brain or force):
            name = self._survey.masked.scan.name
            raise InputError(f"{name}: {NO_BRAIN}. To segment it anyway, use force.")

    def _looks_like_a_brain(self) -> bool:
        if self._fit is None:
            return True
        fits = self._survey.model.placement.information > FAIR_FIT
        return (fits and self._fit.likeness > BRAIN_LIKENESS) or remoteness(self._target) < FAMILIAR

    @cached_property
    def _examination(self) -> Examination | None:
        # In another task, an unusual region may be the very thing to find.
        if self._fit and self._features.contrast and self._pool.classes.cover_brain:
            return Examination(self._survey, self._features.contrast)
        return None

    @serial_blas()
    def mass(self) -> np.ndarray | None:
        """Booleans on the working grid, if masses are looked for."""
        return self._examination.mass if self._examination else None

    @serial_blas()
    def judge(
        self,
        weights: np.ndarray,
        indices: np.ndarray,
        volumes_ml: dict[str, float],
        further: Findings,
    ) -> Judgement:
        """`indices` holds the class of each row. `further` is of lesions and other scans."""
        pool, masked = self._pool, self._survey.masked
        found = self._findings(weights, indices, volumes_ml) | further
        without_sulci = _weight_without_sulci(pool, weights) if pool.classes.cover_brain else 0.0
        reasons = [Reason(UNRELIABLE, f"{NO_BRAIN[0].upper()}{NO_BRAIN[1:]}.")]
        if self._is_brain:
            reasons = [*self._contrast_reasons(weights), *self._plain_reasons(without_sulci)]
            reasons += self._measured_reasons(found)
        reasons.sort(key=lambda reason: -VERDICTS.index(reason.verdict))
        verdict = reasons[0].verdict if reasons else OK
        partial = any(reason.signal in ("missing", "beyond") for reason in reasons)
        score = score_of(verdict, found.signals, max(masked.volume.grid.spacing_mm))
        signals = {name: round(float(value), 4) for name, value in found.signals.items()}
        quality = Quality(verdict, tuple(r.text for r in reasons), score, partial, signals)
        return Judgement(
            quality, tuple(self._notes(partial, without_sulci)), self._suspect(reasons, found)
        )

    def _findings(
        self, weights: np.ndarray, indices: np.ndarray, volumes_ml: dict[str, float]
    ) -> Findings:
        classes = self._pool.classes
        found = Findings(asdict(Signals.measure(self._target, weights)))
        missing = self._fit.missing if self._fit else 0.0
        if self._fit:
            found |= Findings({"missing": missing, "likeness": self._fit.likeness})
        if classes.cover_brain:
            found |= of_volumes(classes.tissues_ml(volumes_ml), missing)
            if self._is_cut_by_unknown_amount:
                del found.signals["whole tissue"]
        if self._examination:
            found |= self._examination.of_tissues(np.take(classes.tissue_indices, indices))
        elif classes.cover_brain:
            region = unfamiliar_region(self._features, self._pool, weights)
            found |= Findings(
                {"unfamiliar": region_ml(self._survey, region)}, {"unfamiliar": lambda: region}
            )
        return found

    @property
    def _is_cut_by_unknown_amount(self) -> bool:
        cut_off = self._survey.masked.volume.grid.cut_off
        return self._fit is None and self._pool.recipe.finds_brain and cut_off

    def _plain_reasons(self, without_sulci: float) -> Iterator[Reason]:
        if self._fit and self._fit.reversed_axes:
            yield Reason(
                CHECK,
                f"The header seems to have {', and '.join(self._fit.reversed_axes)} reversed, so "
                "left and right may be too. Convert the scan again, or correct its orientation.",
            )
        yield from (Reason(CHECK, doubt) for doubt in self._survey.masked.scan.grid.doubts)
        if self._is_cut_by_unknown_amount:
            cut = "The brain is cut off, so the volumes are of a part of it. Use a whole scan."
            yield Reason(CHECK, cut, "missing")
        if 0.15 < without_sulci < 0.85:
            yield Reason(
                CHECK,
                f"The members disagree on whether sulci are CSF: {without_sulci:.0%} of the weight "
                "calls only the ventricles CSF. Use members of one kind.",
            )

    def _contrast_reasons(self, weights: np.ndarray) -> Iterator[Reason]:
        if not (self._fit and (used := self._target.contrast)):
            return
        members = self._pool.members
        distances = contrast_distances(self._survey.model.tissues.signature, members)
        nearest = next(iter(distances))
        if nearest not in alike(used) and distances[used] > NEAR_TIE * distances[nearest]:
            verdict = UNRELIABLE if distances[used] > 2 * distances[nearest] else CHECK
            text = f"The scan was segmented as {used}, but looks like {nearest}."
            yield Reason(verdict, f"{text} Check its contrast.")
        if not any(suits(members[index], used) for index in np.flatnonzero(weights)):
            text = f"No member in use was trained on {used}. Add such members, or the starter."
            yield Reason(UNRELIABLE, text)

    def _measured_reasons(self, found: Findings) -> Iterator[Reason]:
        for limit in LIMITS:
            value = found.signals.get(limit.signal)
            if value is not None and (verdict := limit.verdict(value)) != OK:
                words = {"end": self._fit.missing_end if self._fit else ""}
                if "{place}" in limit.text or "{side}" in limit.text:
                    has_sides = self._fit is not None and not self._fit.reversed_axes
                    words |= describe(self._survey, found.places[limit.signal](), has_sides)
                yield Reason(verdict, limit.text.format_map(found.signals | words), limit.signal)

    def _suspect(self, reasons: list[Reason], found: Findings) -> np.ndarray | None:
        masked = self._survey.masked
        place = next((found.places[r.signal] for r in reasons if r.signal in found.places), None)
        if place is None:
            return None
        region = (masked.volume.grid.to_input(place()) > 0.5) & masked.mask
        return region if region.any() else None

    def _notes(self, partial: bool, without_sulci: float) -> Iterator[str]:
        excluded_ml = self._survey.masked.excluded_ml
        if partial:
            yield "The volumes are partial: the scan or its mask does not hold the whole brain."
        if excluded_ml:
            yield f"The volumes leave out {excluded_ml:.1f} mL that was excluded."
        elif excluded_ml is not None:
            yield "Nothing was excluded: the region given is nowhere above 0.5 in the brain."
        yield from ensemble_notes(self._pool, without_sulci)
        if self._fit and self._examination and self._is_brain:
            missing = 0.0 if partial else self._fit.missing
            yield from scan_notes(self._features, missing, self._fit.missing_end)
        yield from class_notes(self._pool)


def _weight_without_sulci(pool: Pool, weights: np.ndarray) -> float:
    rims = [pool.classes.tissue_totals(member.rim_shares)[CSF] for member in pool.members]
    return float(weights @ np.less(rims, 0.03))


def score_of(verdict: str, signals: dict[str, float], thickness_mm: float) -> float:
    risks = (
        signals["doubt"],
        signals["disagreement"],
        0.1 * np.log(max(signals["remoteness"] / FAMILIAR, 1)),
        0.4 * signals.get("grain", 0),
        signals.get("unevenness", 0),
        0.1 * np.log(max(thickness_mm, 1)),
        0.2 * signals.get("missing", 0),
    )
    within = float(np.clip(np.exp(-sum(risks)), 0.01, 0.99))
    return round((2 - VERDICTS.index(verdict) + within) / 3, 4)
