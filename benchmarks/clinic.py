"""The starter on hospitals' scans, with each person's own members left out.

    python -m benchmarks.clinic DATA OUT

It writes every result into OUT, and prints how contrasts, verdicts and volumes came out.
"""

import argparse
import csv
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk

from SimilarityEnsembleLib import Ensemble, InputError
from SimilarityEnsembleLib.outputs.files import write_result

from .starter import WM, dice, voxels

Case = dict[str, Any]
_starter = cache(Ensemble.load)


def one_thread() -> None:
    sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(1)


def starter_without(person: str) -> Ensemble:
    members = *_starter().members, *_starter().lesion_members
    return Ensemble(member for member in members if f", {person}" not in member.name)


def segment(folder: Path, out: Path, row: Case) -> Case:
    stem = row["scan"].removesuffix(".nii.gz")
    try:
        result = starter_without(row["person"]).segment(folder / row["scan"])
    except InputError:
        return row | {"verdict": "refused", "found": None}
    write_result(result, out, stem, report=True, overwrite=True)
    case = row | {"verdict": result.quality.verdict, "found": result.contrast} | result.volumes_ml
    if row["mass"]:
        suspect = False if result.suspect is None else sitk.GetArrayFromImage(result.suspect) > 0
        case["suspect"] = dice(voxels(folder / row["mass"]) > 0, np.asarray(suspect))
    return case | {"labels": out / f"{stem}_dseg.nii.gz"}


def against_t1(cases: list[Case]) -> dict[str, list[float]]:
    figures = defaultdict(list)
    t1s = {(c["person"], c["visit"]): c for c in cases if c["contrast"] == "T1"}
    for case in cases:
        if (t1 := t1s.get((case["person"], case["visit"]), case)) is case:
            continue
        for tissues in (("GM", "WM"), ("GM",)):
            pair = [sum(one[name] for name in tissues) for one in (t1, case)]
            name = f"{case['contrast']} against T1: {' + '.join(tissues)} differs, %"
            figures[name].append(100 * np.ptp(pair) / np.mean(pair))
        if case["study"] != "followup":  # whose contrasts are not aligned
            white = (voxels(one["labels"]) == WM for one in (t1, case))
            figures[f"{case['contrast']} against T1: WM Dice"].append(dice(*white))
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    folder = arguments.data / "clinic"
    with (folder / "cases.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    with ProcessPoolExecutor(initializer=one_thread) as pool:
        cases = list(pool.map(partial(segment, folder, arguments.out), rows))
    brains = [case for case in cases if case["expect"] in ("ordinary", "mass")]
    print(f"contrast right: {sum(c['found'] == c['contrast'] for c in brains)} of {len(brains)}")
    for kind in dict.fromkeys(case["expect"] for case in cases):
        verdicts = [case["verdict"] for case in cases if case["expect"] == kind]
        print(f"{kind}:", ", ".join(f"{verdicts.count(v)} {v}" for v in sorted(set(verdicts))))
    figures = against_t1([case for case in cases if case["expect"] == "ordinary"])
    figures["suspect region: Dice"] = [case.get("suspect", 0) for case in cases if case["mass"]]
    for name, values in sorted(figures.items()):
        print(f"{name}: {np.mean(values):.3f} ({min(values):.2f} to {max(values):.2f})")


if __name__ == "__main__":
    main()
