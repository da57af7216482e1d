"""Lesion against background, with the commands that docs/training.md gives."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk
from phantoms import phantom

from SimilarityEnsembleLib.cli import main

TASK = ["--recipe", "general", "--label-map", "classes.csv"]


def write_lesioned(stem, seed, gain):
    """A FLAIR with three bright lesions, about 2% of the brain, and their mask."""
    image, tissues = phantom(seed, "FLAIR", spacing_mm=6)
    voxels, white = sitk.GetArrayFromImage(image), sitk.GetArrayFromImage(tissues) == 3
    rng, places = np.random.default_rng(seed), np.moveaxis(np.indices(voxels.shape), 0, -1)
    lesion = np.zeros(voxels.shape, bool)
    for centre in rng.choice(np.argwhere(white), 3):
        lesion |= (np.linalg.norm(places - centre, axis=-1) < 2.4) & white
    for array, name in (((voxels + 70 * lesion) * gain, stem), (lesion * 1, f"{stem}_lesion")):
        written = sitk.GetImageFromArray(array.astype(np.float32))
        written.CopyInformation(image)
        sitk.WriteImage(written, f"{name}.nii.gz")
    return lesion


@pytest.fixture(autouse=True)
def _in_a_folder_of_labelled_scans(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = ["image,labels,study"]
    for seed, (study, gain) in enumerate([("north", 1), ("north", 1), ("south", 30)]):
        write_lesioned(f"s{seed}", seed, gain)
        lines.append(f"s{seed}.nii.gz,s{seed}_lesion.nii.gz,{study}")
    Path("manifest.csv").write_text("\n".join(lines))
    Path("classes.csv").write_text("value,name\n0,background\n1,MS plaque\n")


def test_lesions_are_learnt_and_segmented_under_the_user_s_own_name():
    truth = write_lesioned("new", seed=9, gain=0.1)
    assert main(["train", "manifest.csv", "-o", "models", *TASK]) == 0
    assert main(["segment", "new.nii.gz", "-o", "out", "--models", "models", "--report"]) == 0
    found = sitk.GetArrayFromImage(sitk.ReadImage("out/new_dseg.nii.gz")) == 1
    volumes_ml = json.loads(Path("out/new_summary.json").read_text())["volumes_ml"]
    assert 2 * (found & truth).sum() / (found.sum() + truth.sum()) > 0.85
    assert volumes_ml["MS plaque"] == pytest.approx(found.sum() * 0.216)
    assert "MS plaque" in Path("out/new_report.html").read_text(encoding="utf-8")


def test_every_method_is_scored_on_the_user_s_own_classes():
    assert main(["evaluate", "manifest.csv", "-o", "study", *TASK]) == 0
    with Path("study/scores.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 3 * 15
    assert min(float(row["dice_MS plaque"]) for row in rows) > 0.7
    assert all(row["hd95_mm_MS plaque"] for row in rows if row["method"] == "segment")
