"""What each part of the default recipe is worth, leaving one study out.

    python -m benchmarks.ablation MANIFEST.csv

To be quick, forests have 8 trees and scans are scored on 10,000 voxels, so the errors differ a
little from those of `evaluate`.
"""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import SimpleITK as sitk

from SimilarityEnsembleLib import Settings
from SimilarityEnsembleLib.brain import model
from SimilarityEnsembleLib.inputs.manifest import Row, read_manifest
from SimilarityEnsembleLib.members.member import Member
from SimilarityEnsembleLib.members.pool import Pool
from SimilarityEnsembleLib.members.source import Source
from SimilarityEnsembleLib.members.training import fit_forest, fit_member, training_rows
from SimilarityEnsembleLib.recipes.recipe import BRAIN
from SimilarityEnsembleLib.threads import thread_map
from SimilarityEnsembleLib.weighting.target import Target
from SimilarityEnsembleLib.weighting.weigh import Labelled, weigh

QUICK = replace(BRAIN, flair_features=(), trees=8)
PRIORS = [name for name in BRAIN.features if name.endswith("prior")]
COORDINATES = [name for name in BRAIN.features if name.startswith("atlas")]
NEIGHBOURS = ["smoothed intensity", "gradient", "local contrast", "mask density"]


@dataclass(frozen=True)
class Case:
    member: Member
    training: Labelled
    sample: np.ndarray
    scoring: Labelled


def case_of(row: Row, spoil: Callable[[np.ndarray], np.ndarray] | None = None) -> Case:
    assert row.labels is not None
    source = replace(Source.read(row.image, row.labels, study=row.study), recipe=QUICK)
    if spoil is not None:
        voxels = sitk.GetArrayFromImage(source.scan.image)
        inside = voxels > 0
        voxels[inside] = spoil(voxels[inside])
        scan = replace(source.scan, image=source.scan.like(voxels))
        source = replace(source, scan=scan, mask=scan.like(inside))
    features = source.features()
    masked = features.survey.masked
    labels = masked.label_rows(source.labels.indices)
    training = training_rows(source, masked, labels)
    scoring = masked.sample(10_000, 1, np.flatnonzero(labels >= 0))
    return Case(
        fit_member(source, features),
        (features.vectors(BRAIN.features, training), labels[training]),
        features.vectors(BRAIN.features, masked.sample(BRAIN.target_samples, 2)),
        (features.vectors(BRAIN.features, scoring), labels[scoring]),
    )


def without(names: Sequence[str], case: Case) -> Case:
    """A feature that is 0 everywhere is never split on, and adds nothing to a distance."""
    kept = np.isin(BRAIN.features, names, invert=True).astype(np.float32)
    forest = fit_forest(case.training[0] * kept, case.training[1], 3, QUICK, 0)
    member = replace(case.member, forest=forest, bag=case.member.bag * kept)
    return replace(case, member=member, sample=case.sample * kept)


def error(
    case: Case,
    members: Sequence[Member],
    power: float = BRAIN.power,
    strokes: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None,
) -> float:
    """`strokes` takes the true labels and the ensemble's, and marks the voxels one could paint."""
    sources = [member for member in members if member.study != case.member.study]
    target = Target(Pool(sources), case.sample, np.empty((0, 3)), seed=0)
    vectors, truth = case.scoring
    votes = np.array([member.forest.predict(vectors) for member in sources])

    def labels(**painted: Any) -> np.ndarray:
        weights = weigh(target, Settings(), power, **painted).overall
        return np.einsum("m,msc->sc", weights, votes).argmax(axis=1)

    given = labels()
    if strokes is not None:
        rows = np.flatnonzero(strokes(case.training[1], _labels(case, sources, target)))[:200]
        given = labels(strokes=(case.training[0][rows], case.training[1][rows]))
    return 100 * float(np.mean(given != truth))


def _labels(case: Case, sources: Sequence[Member], target: Target) -> np.ndarray:
    pairs = zip(weigh(target, Settings(), BRAIN.power).overall, sources, strict=True)
    return np.argmax(sum(w * m.forest.predict(case.training[0], 2) for w, m in pairs), axis=1)


def report(name: str, cases: Sequence[Case], members: Sequence[Member] = (), **how: Any) -> None:
    members = members or [case.member for case in cases]
    errors = np.array(thread_map(lambda case: error(case, members, **how), cases))
    studies = np.array([case.member.study for case in cases])
    means = [errors[studies == study].mean() for study in dict.fromkeys(studies)]
    print(f"| {name} | {' | '.join(f'{m:.2f}' for m in (*means, errors.mean()))} |", flush=True)


def weighting_rows(rows: Sequence[Row], cases: Sequence[Case]) -> None:
    spoils: list[Any] = [lambda v: v.max() + 1 - v, np.random.default_rng(0).permutation] * 5
    spoilt = [case_of(row, spoil) for row, spoil in zip(rows[::5], spoils, strict=False)]
    good = [case.member for case in cases]
    more = [*good, *(replace(case.member, study="spoilt") for case in spoilt)]
    original = replace(QUICK, ignores_far_members=False)
    report("p = 0: equal weights within the horizon", cases, power=0)
    report("Ten inverted or shuffled members added", cases, more)
    for name, members in (("Equation 1 as published", good), ("The same, with those ten", more)):
        report(name, cases, [replace(member, recipe=original) for member in members], power=10)
    report("200 painted voxels, anywhere", cases, strokes=lambda truth, given: truth >= 0)
    report("200 painted voxels, on errors", cases, strokes=lambda truth, given: truth != given)
    report("200 painted voxels, WM only", cases, strokes=lambda truth, given: truth == 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    rows = read_manifest(parser.parse_args().manifest)
    studies = [*dict.fromkeys(row.study for row in rows), "All"]
    print(f"| Change | {' | '.join(studies)} |\n|---{'|---' * len(studies)}|")
    cases = thread_map(case_of, rows)
    report("None", cases)
    groups = {"priors": PRIORS, "atlas coordinates": COORDINATES, "neighbourhood": NEIGHBOURS}
    for name, names in (groups | {"priors or coordinates": PRIORS + COORDINATES}).items():
        report(f"No {name}", [without(names, case) for case in cases])
    weighting_rows(rows, cases)
    with patch.object(model, "even_slices", lambda volume: (volume.intensities, None)):
        report("No evening of slices", thread_map(case_of, rows))
    with patch.object(model, "refine_placement", lambda v, i, a, start, stripped: start):
        report("No warp", thread_map(case_of, rows))


if __name__ == "__main__":
    main()
