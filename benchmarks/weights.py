"""What bag weights gain over uniform ones with the starter, for each contrast.

    python -m benchmarks.weights DATA

Uniform weights are shared by the members of the scan's contrast.
"""

import argparse
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from SimilarityEnsembleLib import Settings
from SimilarityEnsembleLib.inputs.manifest import Row, read_manifest
from SimilarityEnsembleLib.options import SEQUENCE_NAMES
from SimilarityEnsembleLib.pipeline.prepared_scan import PreparedScan
from SimilarityEnsembleLib.simulation.patients import Visit, visits
from SimilarityEnsembleLib.simulation.series import scans_of
from SimilarityEnsembleLib.simulation.starter import TRAINING_ANATOMIES

from .clinic import one_thread, starter_without
from .starter import voxels, without_sulci

SAMPLES = 30_000
Errors = list[tuple[str, list[float]]]
"""For each scan its group, and the error under bag and under uniform weights."""


def errors(prepared: PreparedScan, truth: np.ndarray) -> list[float]:
    """In %, on a sample of the voxels where `truth` is not 0."""
    labels = prepared.masked.label_rows(truth.astype(np.int8) - 1)
    rows = np.sort(prepared.masked.sample(SAMPLES, 0, np.flatnonzero(labels >= 0)))
    found = []
    for settings in (Settings("bag"), Settings("uniform")):
        fused = prepared.probabilities(prepared.weigh(settings).blend, settings, rows)
        found.append(100 * np.mean(fused.argmax(axis=0) != labels[rows]))
    return found


def manual(row: Row) -> Errors:
    assert row.labels is not None
    truth = voxels(row.labels)
    if row.contrast is None:
        truth = truth * without_sulci(voxels(row.image), truth)
    group = f"{row.contrast}, SRI24" if row.contrast else "T1, manual labels"
    return [(group, errors(starter_without("nobody").prepare(row.image), truth))]


def simulated(number: int, path: Path) -> Errors:
    found = []
    for entry in scans_of(path, number, len(SEQUENCE_NAMES), SEQUENCE_NAMES, seed=2):
        prepared = starter_without("nobody").prepare(entry.scan.image)
        truth = sitk.GetArrayFromImage(entry.scan.labels)
        found.append((f"{entry.scan.family}, simulated", errors(prepared, truth)))
    return found


def patient(visit: Visit) -> Errors:
    if "T1" not in visit.rows:
        return []
    starter = starter_without(visit.rows["T1"]["person"])
    t1, found = starter.segment(visit.scan("T1")), []
    for contrast in visit.rows.keys() - {"T1"}:
        truth = sitk.GetArrayFromImage(visit.labels(t1, scan := visit.scan(contrast)))
        found.append((f"{contrast}, against the T1", errors(starter.prepare(scan), truth)))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    rows, template = read_manifest(data / "manifest.csv"), data / "contrasts"
    rows += [
        Row(template / f"sri24_{name}.nii.gz", template / "sri24_labels.nii.gz", contrast=name)
        for name in ("T1", "T2", "PD")
    ]
    anatomies = sorted((data / "anatomies").glob("*.nii.gz"))[TRAINING_ANATOMIES:]
    groups = defaultdict(list)
    with ProcessPoolExecutor(initializer=one_thread) as pool:
        for found in (
            *pool.map(manual, rows),
            *pool.map(simulated, range(len(anatomies)), anatomies),
            *pool.map(patient, visits(data / "clinic" / "cases.csv")),
        ):
            for group, pair in found:
                groups[group].append(pair)
    for group, pairs in sorted(groups.items()):
        bag, uniform = np.transpose(pairs)
        wins = f"bag is better on {np.sum(bag < uniform)} of {len(pairs)}"
        print(f"{group}: bag {bag.mean():.2f}%, uniform {uniform.mean():.2f}%, {wins}")


if __name__ == "__main__":
    main()
