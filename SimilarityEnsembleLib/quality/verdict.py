"""The verdict on a result, with its reasons in plain words."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..classes import TISSUES
from ..errors import InputError
from ..grid.masked_scan import DescribedScan
from ..weighting.target import Target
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


def refuse_unless_brain(described: DescribedScan, target: Target) -> None:
    """Tissue volumes of something else would look as ordinary as a brain's, so give none."""
    findings, members = described.features.findings, target.members
    unlike = findings is not None and findings.likeness < BRAIN_LIKENESS
    if unlike and members[0].classes == TISSUES and remoteness(target) > 1.5:
        raise InputError(
            f"{described.scan.name}: this does not look like an MRI of a brain. Give a T1, T2, PD "
            "or FLAIR scan. If it is one, check its orientation and voxel size, and any mask."
        )


def judge(
    described: DescribedScan, target: Target, weights: np.ndarray, volumes_ml: dict[str, float]
) -> tuple[Quality, tuple[str, ...]]:
    """The quality of a result, and the notes that belong beside its volumes."""
    signals, findings = Signals.measure(described, target, weights), described.features.findings
    coverage = 1.0 if findings is None else min(findings.coverage, 1.0)
    cut_off = described.volume.grid.cut_off or coverage < WHOLE_COVERAGE
    partial = target.recipe.brain and cut_off
    reasons, notes = list(_ensemble_reasons(signals)), []
    reasons += [(CHECK, doubt) for doubt in described.scan.grid.doubts]
    if partial:
        reasons.append((CHECK, "The brain is cut off, so the volumes are of a part of it."))
        notes.append("The volumes are partial: the scan or its mask does not hold the whole brain.")
    if described.excluded_ml:
        notes.append(f"The volumes leave out {described.excluded_ml:.1f} mL that was excluded.")
    elif described.excluded_ml is not None:
        notes.append("Nothing was excluded: the region given is nowhere above 0.5 in the brain.")
    if target.members[0].classes == TISSUES:
        reasons += _tissue_reasons(described, signals, volumes_ml, partial)
        without_sulci = weights @ [member.rim_shares[0] < 0.03 for member in target.members]
        if 0.15 < without_sulci < 0.85:
            disputed = f"{without_sulci:.0%} of the weight calls only the ventricles CSF"
            reasons.append((CHECK, f"The members disagree on whether sulci are CSF: {disputed}."))
        if without_sulci > 0.5:
            notes.append("The members call only the ventricles CSF, and count the sulci as GM.")
        else:
            notes.append("Total CSF includes the sulci, and so depends on the brain mask.")
    reasons.sort(key=lambda reason: -VERDICTS.index(reason[0]))
    verdict = reasons[0][0] if reasons else OK
    score = _score(signals, coverage, max(described.volume.grid.spacing_mm))
    return Quality(verdict, tuple(text for _, text in reasons), score, partial), tuple(notes)


def _graded(value: float, check: float, unreliable: float, text: str) -> Iterator[Reason]:
    if value > check:
        yield UNRELIABLE if value > unreliable else CHECK, text


def _ensemble_reasons(signals: Signals) -> Iterator[Reason]:
    far = f"{signals.remoteness:.1f} times as far from the nearest as that member's own image"
    yield from _graded(signals.remoteness, 2.2, 4.0, f"The scan is unlike every member: {far}.")
    dissent = f"The members disagree on {signals.disagreement:.0%} of the voxels."
    yield from _graded(signals.disagreement, 0.15, 0.25, dissent)


def _tissue_reasons(
    described: DescribedScan, signals: Signals, volumes_ml: dict[str, float], partial: bool
) -> Iterator[Reason]:
    tissue = volumes_ml["GM"] + volumes_ml["WM"]
    size = f"Grey and white matter add up to {tissue:.0f} mL, which is implausible for an adult."
    yield from _graded(tissue, 1850, 2300, size)
    yield from _graded(-tissue, *((-100, -100) if partial else (-700, -400)), size)
    white = volumes_ml["WM"] / max(tissue, 1e-9)
    balance = f"White matter is {white:.0%} of the tissue, which is implausible."
    yield from _graded(abs(white - 0.42), 0.15, 0.25, balance)
    fluid = volumes_ml["CSF"] / sum(volumes_ml.values())
    yield from _graded(fluid, 0.4, 0.55, f"CSF is {fluid:.0%} of the mask. Check the mask.")

    found = signals.anomalies
    if found.solid_ml > 3 or found.one_sided_ml > 1:
        yield CHECK, "A region looks unlike normal brain, as a mass would. Consider excluding it."
    if found.enhancing_ml > 5:
        bright = f"{found.enhancing_ml:.0f} mL is much brighter than white matter"
        yield CHECK, f"{bright}, as with contrast enhancement."
    if (findings := described.features.findings) is not None:
        if findings.likeness < 1.3 * BRAIN_LIKENESS:
            yield CHECK, "The atlas fits this scan poorly. Check the mask and the orientation."
        if findings.uneven_slices:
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
