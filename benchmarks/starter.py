"""The starter's accuracy, with no mask and default settings.

    python -m benchmarks.starter DATA OUT

DATA holds the public sets in the layout that docs/benchmarks.md lists. Results are written into
OUT by the command line, and a second run resumes.
"""

import argparse
import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk
from scipy.stats import spearmanr

from SimilarityEnsembleLib import Ensemble
from SimilarityEnsembleLib.brain.pairing import head_motion
from SimilarityEnsembleLib.brain.survey import survey_scan
from SimilarityEnsembleLib.grid.frame import as_transform
from SimilarityEnsembleLib.inputs.manifest import read_manifest
from SimilarityEnsembleLib.inputs.presets import ASEG
from SimilarityEnsembleLib.inputs.scan import read_scan
from SimilarityEnsembleLib.simulation.anatomy import Anatomy
from SimilarityEnsembleLib.simulation.scanner import simulate_scan
from SimilarityEnsembleLib.simulation.series import series
from SimilarityEnsembleLib.simulation.starter import TRAINING_ANATOMIES

from .processes import PROGRAM

CSF, GM, WM = 1, 2, 3


class Results:
    def __init__(self, scans: list[Path], out: Path) -> None:
        self.out = out
        command = [*PROGRAM, "segment", *map(str, scans)]
        done = subprocess.run([*command, "-o", str(out)], capture_output=True, text=True)
        if done.returncode not in (0, 3):
            sys.exit(done.stderr)

    def path(self, scan: Path, suffix: str = "dseg.nii.gz") -> Path:
        return self.out / scan.name.replace(".nii.gz", f"_{suffix}")

    def summary(self, scan: Path) -> dict[str, Any]:
        return json.loads(self.path(scan, "summary.json").read_bytes())


def voxels(path: Path, like: Path | None = None, moved: Any = None) -> np.ndarray:
    image = sitk.ReadImage(path)
    if like is not None:
        transform = moved or sitk.Transform()
        image = sitk.Resample(image, sitk.ReadImage(like), transform, sitk.sitkNearestNeighbor)
    return sitk.GetArrayFromImage(image)


def dice(first: np.ndarray, second: np.ndarray) -> float:
    return float(2 * np.sum(first & second) / (first.sum() + second.sum()))


def without_sulci(image: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """The manual labels call sulci grey, so grey voxels that are nearer to CSF are not scored."""
    scored = (truth > 0) & (image > 0)
    middle = np.mean([np.median(image[scored & (truth == tissue)]) for tissue in (CSF, GM)])
    return scored & ((truth != GM) | (image >= middle))


def manual_studies(data: Path, out: Path) -> None:
    rows = read_manifest(data / "manifest.csv")
    results, studies = Results([row.image for row in rows], out), defaultdict(list)
    subjects = defaultdict(list)
    for row in rows:
        assert row.labels is not None
        image, truth, ours = (voxels(p) for p in (row.image, row.labels, results.path(row.image)))
        scored = without_sulci(image, truth)
        summary = results.summary(row.image)
        truth, ours, quality = truth[scored], ours[scored], summary["quality"]
        figures = 100 * np.mean(truth != ours), dice(truth == WM, ours == WM), quality["score"]
        for study in (row.study, "all"):
            studies[study].append((*figures, quality["verdict"] == "ok"))
        subjects[row.subject].append([summary["volumes_ml"][name] for name in ("GM", "WM")])
    for study, table in studies.items():
        error, white, score, ok = np.array(table).T
        print(
            f"{study}: tissue error {error.mean():.2f}%, WM Dice {white.mean():.3f}, ok "
            f"{ok.sum():.0f} of {len(ok)}, score against error {spearmanr(score, error)[0]:.2f}"
        )
    for subject, volumes in subjects.items():
        if len(volumes) > 1:
            change = 100 * np.ptp(volumes, axis=0) / np.mean(volumes, axis=0)
            print(f"rescans of {subject}: GM {change[0]:.2f}%, WM {change[1]:.2f}%")


def other_scans(data: Path, out: Path) -> None:
    templates = [data / "contrasts" / f"sri24_{name}.nii.gz" for name in ("T1", "T2", "PD")]
    t1, pd = (data / "unlabelled" / f"head_{name}.nii.gz" for name in ("T1", "PD"))
    head = data / "heads" / "aomic_0001.nii.gz"
    results = Results([*templates, t1, pd, head], out)
    truth = voxels(data / "contrasts" / "sri24_labels.nii.gz")
    for scan in templates:
        print(f"{scan.name}: error {np.mean((voxels(results.path(scan)) != truth)[truth > 0]):.2%}")

    ours = voxels(results.path(head))
    aseg, mask, dseg = (
        voxels(head.with_name(f"aomic_0001_{name}.nii.gz"), head)
        for name in ("aseg", "mask", "fmriprep_dseg")
    )
    grey, white = (np.isin(aseg, [n for n in ASEG if ASEG[n] == name]) for name in ("GM", "WM"))
    print(
        f"AOMIC: WM Dice {dice(ours == WM, white):.3f}, CSF Dice "
        f"{dice((ours == CSF) & (mask > 0), (dseg == 3) & (mask > 0)):.3f}, mask Dice "
        f"{dice(ours > 0, mask > 0):.3f}, tissue in the mask {np.mean(ours[grey | white] > 0):.2%}"
    )
    moved = as_transform(head_motion(survey_scan(read_scan(pd)), survey_scan(read_scan(t1)), False))
    aligned = voxels(results.path(t1), pd, moved)
    print(f"T1 against PD: WM Dice {dice(aligned == WM, voxels(results.path(pd)) == WM):.3f}")


def left_out_flair(data: Path) -> None:
    starter = Ensemble.load()
    anatomies = sorted((data / "anatomies").glob("*.nii.gz"))[TRAINING_ANATOMIES:]
    errors = []
    for entry in series(anatomies, 2, ["FLAIR"], seed=1):
        truth = sitk.GetArrayFromImage(entry.scan.labels)
        ours = sitk.GetArrayFromImage(starter.segment(entry.scan.image).labels)
        errors.append(np.mean((ours != truth)[truth > 0]))
    print(f"simulated FLAIR: error {np.mean(errors):.2%}, worst of {len(errors)} {max(errors):.2%}")


def left_out_heads(data: Path) -> None:
    anatomies = sorted((data / "anatomies").glob("*.nii.gz"))[TRAINING_ANATOMIES:]
    for seed, (path, contrast) in enumerate(zip(anatomies, ("T2", "PD", "FLAIR"), strict=False)):
        rng = np.random.default_rng(seed)
        head = simulate_scan(Anatomy.read(path), contrast, rng, thickness_mm=3, stripped=False)
        mask, truth = (
            survey_scan(read_scan(head.image)).masked.mask,
            sitk.GetArrayFromImage(head.labels),
        )
        inside = mask[truth > CSF].mean()
        print(
            f"simulated {contrast} head: mask Dice {dice(mask, truth > 0):.3f}, {inside:.2%} inside"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    other_scans(arguments.data, arguments.out / "others")
    left_out_flair(arguments.data)
    left_out_heads(arguments.data)
    manual_studies(arguments.data, arguments.out / "studies")


if __name__ == "__main__":
    main()
