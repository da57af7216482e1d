"""The default fusion against the plain weighted sum of scikit-learn's `predict_proba`.

    python -m benchmarks.fusion MANIFEST.csv STUDY [--recipe paper] [--scans 2]

Members are trained on the other studies. The plain sum runs on the same number of threads.
"""

import argparse
import time
from pathlib import Path
from typing import Any

import numpy as np

from SimilarityEnsembleLib import Ensemble, Settings
from SimilarityEnsembleLib.fusion.fuse import fuse
from SimilarityEnsembleLib.inputs.manifest import Row, read_manifest
from SimilarityEnsembleLib.members.member import Member
from SimilarityEnsembleLib.members.source import Source
from SimilarityEnsembleLib.members.training import fit_member, fit_model, training_rows


def train(row: Row, recipe: str) -> tuple[Member, Any]:
    """A member, and the scikit-learn forest that it was converted from."""
    assert row.labels is not None
    source = Source.read(row.image, row.labels, recipe=recipe)
    features = source.features()
    masked = features.survey.masked
    labels = masked.label_rows(source.labels.indices)
    rows = training_rows(source, masked, labels)
    model = fit_model(
        features.vectors(source.recipe.features, rows), labels[rows], source.recipe, source.seed
    )
    return fit_member(source, features), model


def compare(ensemble: Ensemble, models: tuple[Any, ...], scan: Path) -> str:
    prepared = ensemble.prepare(scan)
    weights, values = (
        prepared.weigh(Settings()).blend,
        np.array(prepared.features.maps(ensemble.features)),
    )
    start = time.perf_counter()
    fused = fuse(list(values), ensemble.forests, weights).T
    default = time.perf_counter() - start
    vectors, start = np.ascontiguousarray(values.T), time.perf_counter()
    plain = np.zeros(fused.shape)
    for weight, model in zip(weights.overall, models, strict=True):
        plain[:, model.classes_] += weight * model.predict_proba(vectors)
    summed = time.perf_counter() - start
    ours, theirs = fused.argmax(axis=1), plain.argmax(axis=1)
    volumes = np.abs(np.bincount(ours) / np.bincount(theirs) - 1)[1:].max()
    return (
        f"| {scan.name} | {summed:.1f} | {default:.2f} | {summed / default:.0f} "
        f"| {np.mean(ours == theirs):.3%} | {np.abs(fused - plain).mean():.4f} | {volumes:.3%} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("study")
    parser.add_argument("--recipe", default="paper")
    parser.add_argument("--scans", type=int, default=2)
    arguments = parser.parse_args()
    rows = read_manifest(arguments.manifest)
    trained = [train(row, arguments.recipe) for row in rows if row.study != arguments.study]
    members, models = zip(*trained, strict=True)
    print(f"{len(members)} members\n")
    print(
        "| Scan | Plain sum (s) | Default (s) | Ratio | Same label | Mean probability difference "
        "| GM or WM volume difference |\n|---|---|---|---|---|---|---|"
    )
    for row in [row for row in rows if row.study == arguments.study][-arguments.scans :]:
        print(compare(Ensemble(members), models, row.image), flush=True)


if __name__ == "__main__":
    main()
