import shutil
from pathlib import Path

import pytest
import SimpleITK as sitk
from command_line import contents, run, write_times

from SimilarityEnsembleLib import Ensemble


@pytest.fixture
def data(a_manifest, tmp_path):
    return Path(shutil.copytree(a_manifest.parent, tmp_path / "data"))


@pytest.fixture
def models(coarse_models, tmp_path):
    return Path(shutil.copytree(coarse_models, tmp_path / "models"))


def train(data, models, *options):
    return run("train", data / "manifest.csv", "-o", models, "--recipe", "paper", *options)


def relabel(path, changes):
    sitk.WriteImage(sitk.ChangeLabel(sitk.ReadImage(path), changes), path)


def test_only_missing_or_damaged_members_are_trained(data, models, coarse_models):
    gone, damaged, *kept = sorted(models.iterdir())
    gone.unlink()
    damaged.write_bytes(damaged.read_bytes()[:1000])
    before = write_times(models)
    assert train(data, models) == 0
    assert contents(models) == contents(coarse_models)
    assert all(write_times(models)[path.name] == before[path.name] for path in kept)


def test_members_hold_the_study_but_no_subject_or_file_name(coarse_models):
    description = repr(Ensemble.load(coarse_models).describe())
    assert "site 1" in description
    assert "patient" not in description
    assert "s0" not in description


def test_a_corrected_study_reaches_its_members(data, models):
    manifest = data / "manifest.csv"
    manifest.write_text(manifest.read_text().replace("site 1", "Basel"))
    assert train(data, models) == 0
    assert sorted(m.study for m in Ensemble.load(models).members) == ["Basel"] * 2 + ["site 0"] * 2


def test_a_row_with_swapped_tissues_fails_alone(data, tmp_path, capsys):
    relabel(data / "s0_labels.nii.gz", {2: 3, 3: 2})
    (data / "manifest.csv").write_text(
        "image,labels\ns0.nii.gz,s0_labels.nii.gz\ns1.nii.gz,s1_labels.nii.gz"
    )
    assert train(data, tmp_path / "new") == 1
    assert "s0_labels.nii.gz is not numbered" in capsys.readouterr().err
    assert len(Ensemble.load(tmp_path / "new").members) == 1


def test_rows_with_different_classes_are_refused_before_any_training(data, tmp_path, capsys):
    relabel(data / "s3_labels.nii.gz", {1: 0})
    assert train(data, tmp_path / "new") == 2
    assert "s3_labels.nii.gz" in capsys.readouterr().err
    assert not (tmp_path / "new").exists()


def test_a_label_map_gives_the_members_of_standard_labels(data, models, capsys):
    for path in data.glob("*_labels.nii.gz"):
        relabel(path, {1: 3, 2: 1, 3: 2})
    assert train(data, models) == 2
    assert train(data, models, "--label-map", "fmriprep") == 0
    assert "0 added, 4 already there" in capsys.readouterr().out


def test_a_folder_of_another_recipe_is_left_alone(data, models, coarse_models):
    assert train(data, models, "--recipe", "general") == 2
    assert contents(models) == contents(coarse_models)


def test_a_tuned_power_becomes_the_folders_default(data, models, capsys):
    assert train(data, models, "--tune-power") == 0
    assert (models / "ensemble.json").exists()
    assert f"Tuned power: {Ensemble.load(models).power:g}\n" in capsys.readouterr().out
