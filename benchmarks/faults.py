"""The verdict against known errors: its limits fitted on some faults, and tested on the others.

    python -m benchmarks.faults DATA OUT.json

A spoiled scan's error is the larger change of GM and WM from the scan as it was. A second run
reads OUT.json instead of segmenting again.
"""

import argparse
import json
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk

from SimilarityEnsembleLib import InputError
from SimilarityEnsembleLib.inputs.scan import read_scan
from SimilarityEnsembleLib.quality.limits import LIMITS

from .clinic import one_thread, starter_without
from .spoiling import FAULTS, Good

SCANS = (
    "heads/aomic_0001",
    "unlabelled/head_T1",
    "clinic/ljubljana07_FLAIR",
    *(f"clinic/followup01_visit2_{contrast}" for contrast in ("T1", "T2", "FLAIR")),
    *("clinic/tabriz02_T1", "clinic/tabriz05_T2", "clinic/tabriz04_FLAIR"),
)
THIN_SCANS = (*SCANS[:3], "clinic/ljubljana07_T2", "oasis/oasis_1001", "oasis/oasis_1010")
THICK_MM = (3, 7)
CHECK_FROM, UNRELIABLE_FROM = 0.05, 0.15
Case = dict[str, Any]


def spoiled_cases(path: Path) -> list[Case]:
    starter = starter_without(path.name.split("_")[0])
    image = sitk.DICOMOrient(read_scan(path).image, "LPS")
    clean = starter.segment(image)
    good, cases = Good(image, sitk.GetArrayFromImage(clean.mask) > 0), []
    for name, fault in FAULTS.items():
        for strength in fault.strengths:
            scan, mask = fault.spoil(good, strength)
            case: Case = {"scan": path.name, "fault": name, "strength": strength}
            try:
                result = starter.segment(scan, mask=mask)
            except InputError:
                cases.append(case | {"error": 1.0, "verdict": "unreliable", "signals": {}})
                continue
            changes = [result.volumes_ml[t] / clean.volumes_ml[t] - 1 for t in ("GM", "WM")]
            case |= {"error": max(map(abs, changes)), "changes": changes}
            cases.append(
                case | {"verdict": result.quality.verdict, "signals": result.quality.signals}
            )
    return cases


def thick_slices(path: Path) -> list[float]:
    """The error after a 1 mm scan is averaged into slices of each of THICK_MM."""
    starter = starter_without(path.name.split("_")[0])
    image = sitk.DICOMOrient(read_scan(path).image, "LPS")
    steps = [round(mm / image.GetSpacing()[2]) for mm in (1, *THICK_MM)]
    results = [starter.segment(sitk.BinShrink(image, (1, 1, step))) for step in steps]
    volumes = np.array([[result.volumes_ml[t] for t in ("GM", "WM")] for result in results])
    return np.abs(volumes[1:] / volumes[0] - 1).max(axis=1).tolist()


def best_limit(cases: list[Case], signal: str, fault: str, error: float) -> float:
    """The limit with the fewest misses on its own fault, and false alarms on any fitted fault."""
    measured = [case for case in cases if signal in case["signals"]]
    bad = np.array(
        [c["signals"][signal] for c in measured if c["fault"] == fault and c["error"] > error]
    )
    fine = np.array([c["signals"][signal] for c in measured if c["error"] <= error])
    values = np.unique([*bad, *fine])
    limits = (values[1:] + values[:-1]) / 2
    costs = np.array([np.sum(bad <= limit) + np.sum(fine > limit) for limit in limits])
    return float(np.median(limits[costs == costs.min()]))


def report(cases: list[Case]) -> None:
    fitted = [case for case in cases if FAULTS[case["fault"]].signal]
    for name, fault in FAULTS.items():
        if fault.signal:
            used = next(limit for limit in LIMITS if limit.signal == fault.signal)
            found = (
                best_limit(fitted, used.signal, name, e) for e in (CHECK_FROM, UNRELIABLE_FROM)
            )
            print(
                f"{used.signal}: fitted",
                *map("{:.3f}".format, found),
                "in use",
                used.check,
                used.unreliable,
            )
    groups = {name: [case for case in cases if case["fault"] == name] for name in FAULTS}
    for name, left_out in (("all in view", False), ("all left out", True)):
        groups[name] = [case for case in cases if FAULTS[case["fault"]].is_left_out == left_out]
    print("not ok, of those with an error of up to 5%, 5 to 10%, and more")
    for name, group in groups.items():
        band = np.digitize([case["error"] for case in group], (CHECK_FROM, 2 * CHECK_FROM))
        alarm = np.array([case["verdict"] != "ok" for case in group])
        print(
            f"{name:14}",
            *(f"{alarm[band == i].sum():4} of {np.sum(band == i):2}" for i in range(3)),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    if not arguments.out.exists():
        with ProcessPoolExecutor(initializer=one_thread) as pool:
            found = pool.map(spoiled_cases, [arguments.data / f"{name}.nii.gz" for name in SCANS])
            arguments.out.write_text(json.dumps([case for cases in found for case in cases]))
            paths = [arguments.data / f"{name}.nii.gz" for name in THIN_SCANS]
            errors = np.array(list(pool.map(thick_slices, paths)))
        for mm, column in zip(THICK_MM, errors.T, strict=True):
            print(f"slices of {mm} mm: error {column.mean():.1%}, at most {column.max():.1%}")
    report(json.loads(arguments.out.read_text()))


if __name__ == "__main__":
    main()
