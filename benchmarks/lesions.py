"""The bundled lesion members on hospitals' scans, with each person's own members left out.

    python -m benchmarks.lesions DATA OUT

It also writes the manifest OUT/lesions.csv, with each person as a fold, for `evaluate`.
"""

import argparse
import csv
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import cache, partial
from itertools import compress
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from SimilarityEnsembleLib import Ensemble, InputError, Result
from SimilarityEnsembleLib.brain.pairing import head_motion
from SimilarityEnsembleLib.brain.survey import Survey, survey_scan
from SimilarityEnsembleLib.inputs.scan import read_scan
from SimilarityEnsembleLib.outputs.csv_text import write_csv
from SimilarityEnsembleLib.outputs.files import write_result
from SimilarityEnsembleLib.pipeline.lesion_table import lesions_in, pieces_of
from SimilarityEnsembleLib.simulation.lesion_members import simulated_visit
from SimilarityEnsembleLib.simulation.starter import TRAINING_ANATOMIES

from .clinic import Case, one_thread, starter_without
from .starter import WM, dice, voxels

CUTS = np.arange(0.3, 0.61, 0.05)
HEALTHY = range(100, 116)  # numbers of simulated visits that no member has
Figures = dict[str, float | np.ndarray]


def moved(image: sitk.Image) -> sitk.Image:
    """The head turned by 6 degrees and shifted by 5 mm, with the slices following it."""
    centre = image.TransformContinuousIndexToPhysicalPoint([size / 2 for size in image.GetSize()])
    motion = sitk.VersorRigid3DTransform((0.6, 0.48, 0.64), np.radians(6), (3, -2.4, 3.2), centre)
    return sitk.TransformGeometry(image, motion)


def lesions_of(result: Result) -> np.ndarray:
    assert result.lesions
    return sitk.GetArrayFromImage(result.lesions.mask) > 0


def cut_at(chances: np.ndarray, spacing_mm: np.ndarray, cut: float) -> np.ndarray:
    mask = np.zeros(chances.shape, bool)
    for piece in lesions_in(chances, spacing_mm, cut):
        mask[tuple(piece)] = True
    return mask


def as_white(result: Result, truth: np.ndarray) -> float:
    return float(np.mean(sitk.GetArrayViewFromImage(result.labels)[truth] == WM))


def alone(folder: Path, out: Path, row: Case) -> Figures:
    truth, starter = voxels(folder / row["lesions"]) > 0, starter_without(row["person"])
    prepared = starter.prepare(folder / row["scan"])
    result = starter.segment(prepared)
    write_result(result, out, row["person"], report=True, overwrite=True)
    assert result.lesions
    guess, chances = lesions_of(result), sitk.GetArrayFromImage(result.lesions.probability)
    spacing = result.scan.grid.spacing_mm[::-1]
    true_pieces, found = (pieces_of(mask, spacing) for mask in (truth, guess))
    strangers = [m for m in starter.lesion_members if m.study.lower() != row["study"]]
    return {
        "true mL": truth.sum() * result.scan.voxel_ml,
        "mL": result.lesions.ml,
        "Dice": dice(truth, guess),
        "Dice, uniform": dice(truth, lesions_of(starter.segment(prepared, similarity="uniform"))),
        "Dice, study left out": dice(truth, lesions_of(Ensemble(strangers).segment(prepared))),
        "lesions found": np.mean([guess[tuple(piece)].any() for piece in true_pieces]),
        "false lesions": sum(not truth[tuple(piece)].any() for piece in found),
        "share of false lesions": np.mean([not truth[tuple(piece)].any() for piece in found]),
        "labelled WM": as_white(result, truth),
        "by cut": np.array([dice(truth, cut_at(chances, spacing, cut)) for cut in CUTS]),
    }


def together(folder: Path, out: Path, row: Case) -> Figures:
    truth, starter = voxels(folder / row["lesions"]) > 0, starter_without(row["person"])
    flair = folder / row["scan"]
    t1 = flair.with_name(flair.name.replace("FLAIR", "T1"))
    first, second = (starter.segment(a, others=[b]) for a, b in ((t1, flair), (flair, t1)))
    write_result(first, out, f"{row['person']}_both", report=True, overwrite=True)
    shifted = starter.segment(t1, others=[moved(sitk.ReadImage(flair))])
    return {
        "Dice, T1 with FLAIR": dice(truth, lesions_of(first)),
        "Dice, FLAIR with T1": dice(truth, lesions_of(second)),
        "Dice, T1 with the FLAIR moved": dice(truth, lesions_of(shifted)),
        "labelled WM, both": as_white(first, truth),
        "labelled WM, T1 alone": as_white(starter.segment(t1), truth),
        "GM by order, %": 100 * abs(first.volumes_ml["GM"] / second.volumes_ml["GM"] - 1),
    }


def healthy(anatomies: list[Path], number: int) -> Figures:
    flair, _, t1 = simulated_visit(anatomies[number // 4 % len(anatomies)], None, number)
    starter = starter_without("nobody")
    results = (starter.segment(flair, others=others, contrast="FLAIR") for others in ([], [t1]))
    loads = [result.lesions.ml for result in results if result.lesions]
    return {"healthy, mL": loads[0], "healthy with T1, mL": loads[1]}


def mass(folder: Path, row: Case) -> Figures:
    result = starter_without(row["person"]).segment(folder / row["scan"])
    inside = voxels(folder / row["mass"]) > 0
    return {"share of a glioma counted": np.mean(lesions_of(result)[inside])}


def accepted(flairs: list[Path], t1: Path) -> Figures:
    """How many other people's FLAIRs pass for this person's."""
    own, count = surveyed(t1), 0
    for flair in (path for path in flairs if path.name.split("_")[0] != t1.name.split("_")[0]):
        with suppress(InputError):
            head_motion(own, surveyed(flair), has_flair=True)
            count += 1
    return {"other people's FLAIRs accepted": count}


@cache
def surveyed(path: Path) -> Survey:
    return survey_scan(read_scan(path))


def show(rows: list[Figures]) -> dict[str, np.ndarray]:
    columns = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    for name, values in columns.items():
        if values.ndim == 1:
            print(f"{name}: {values.mean():.3f}", np.round(values, 2).tolist(), flush=True)
    return columns


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--strangers", action="store_true", help="also try to pair two people")
    arguments = parser.parse_args()
    folder, out = arguments.data.absolute() / "clinic", arguments.out
    with (folder / "cases.csv").open(newline="") as file:
        cases = list(csv.DictReader(file))
    flairs = [case for case in cases if case["contrast"] == "FLAIR"]
    labelled = [case for case in flairs if case["lesions"]]
    t1s = {case["person"]: folder / case["scan"] for case in cases if case["contrast"] == "T1"}
    anatomies = sorted(arguments.data.glob("anatomies/*.nii.gz"))[TRAINING_ANATOMIES:]
    with ProcessPoolExecutor(initializer=one_thread) as pool:
        found = show(list(pool.map(partial(alone, folder, out), labelled)))
        print(f"load: r {np.corrcoef(found['true mL'], found['mL'])[0, 1]:.3f}")
        by_cut = found["by cut"]
        chosen = (by_cut.sum(axis=0) - by_cut).argmax(axis=1)
        print(
            f"Dice, with the other scans' best cut: {by_cut[range(len(by_cut)), chosen].mean():.3f}"
        )
        print(
            "Dice by cut:",
            dict(zip(CUTS.round(2).tolist(), by_cut.mean(axis=0).round(3).tolist(), strict=True)),
        )
        paired = np.array([case["person"] in t1s for case in labelled])
        print(f"Dice of those with a T1: {found['Dice'][paired].mean():.3f}")
        show(list(pool.map(partial(together, folder, out), compress(labelled, paired))))
        show(list(pool.map(partial(healthy, anatomies), HEALTHY)))
        show(list(pool.map(partial(mass, folder), (case for case in flairs if case["mass"]))))
        if arguments.strangers:
            ordinary = [case for case in flairs if case["expect"] == "ordinary"]
            others = [folder / case["scan"] for case in ordinary]
            people = dict.fromkeys(case["person"] for case in ordinary if case["person"] in t1s)
            show(list(pool.map(partial(accepted, others), (t1s[person] for person in people))))
    manifest = [
        {"image": folder / c["scan"], "labels": folder / c["lesions"], "study": c["person"]}
        for c in labelled
    ]
    write_csv(out / "lesions.csv", manifest)


if __name__ == "__main__":
    main()
