import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest
import SimpleITK as sitk
from command_line import contents, edit_labels, run, write_times

from SimilarityEnsembleLib import Ensemble
from SimilarityEnsembleLib.members import file as member_file
from SimilarityEnsembleLib.members.folder import add_member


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
    assert len((models / "set-aside" / damaged.name).read_bytes()) == 1000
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


def test_a_member_of_a_newer_format_is_left_alone(data, models, monkeypatch, capsys):
    path = max(models.iterdir())
    member = member_file.read_member(path)
    with monkeypatch.context() as future:
        future.setattr(member_file, "FORMAT_VERSION", member_file.FORMAT_VERSION + 1)
        path.write_bytes(member_file.member_bytes(member))
    before = contents(models)
    assert train(data, models) == 2
    assert "too new" in capsys.readouterr().err
    assert contents(models) == before


def test_corrected_labels_set_the_old_member_aside(data, models, capsys):
    before = contents(models)
    edit_labels(data / "s1_labels.nii.gz")
    (data / "manifest.csv").write_text("image,labels\ns1.nii.gz,s1_labels.nii.gz")
    assert train(data, models) == 0
    [(name, content)] = contents(models / "set-aside").items()
    assert before.pop(name) == content
    assert name in capsys.readouterr().out
    assert before.items() < contents(models).items()
    assert len(Ensemble.load(models).members) == 4


@pytest.mark.parametrize("is_readable", [True, False])
def test_both_members_stay_while_the_manifest_lists_both_labels(is_readable, data, models):
    edit_labels(Path(shutil.copy(data / "s1_labels.nii.gz", data / "second.nii.gz")))
    if not is_readable:
        (data / "s1_labels.nii.gz").write_bytes(b"")
    rows = "image,labels\ns1.nii.gz,s1_labels.nii.gz\ns1.nii.gz,second.nii.gz"
    (data / "manifest.csv").write_text(rows)
    assert train(data, models) == (0 if is_readable else 1)
    assert len(Ensemble.load(models).members) == 5


def texts_in(models):
    headers = (zipfile.Path(path, "member.json") for path in models.rglob("*.member"))
    return " ".join(header.read_text() for header in headers)


def test_a_name_column_never_reaches_a_member(data, tmp_path, capsys):
    (data / "manifest.csv").write_text(
        "Name,image,labels,Member name\n"
        "Jane Doe,s0.nii.gz,s0_labels.nii.gz,\nJohn Doe,s1.nii.gz,s1_labels.nii.gz,our 3 T"
    )
    assert train(data, tmp_path / "new") == 0
    assert "column name was ignored" in capsys.readouterr().out
    assert "Doe" not in texts_in(tmp_path / "new")
    assert "our 3 T" in Ensemble.load(tmp_path / "new").names
    for member in Ensemble.load(tmp_path / "new").members:  # as 0.1.0 named them
        add_member(replace(member, name="Jane Doe"), tmp_path / "new")
    assert train(data, tmp_path / "new") == 0
    assert "--reset-names" in capsys.readouterr().out


def test_names_can_be_reset_with_no_manifest(models, coarse_models):
    for member in Ensemble.load(models).members:
        for folder in (models, models / "set-aside"):
            add_member(replace(member, name="Jane Doe"), folder)
    assert run("train", "-o", models) == 2
    assert texts_in(models).count("Doe") == 8
    assert run("train", "-o", models, "--reset-names") == 0
    assert contents(models) == contents(models / "set-aside") == contents(coarse_models)


def test_an_excluded_region_is_not_trained_on(data, tmp_path):
    sitk.WriteImage(sitk.ReadImage(data / "s0_labels.nii.gz") == 1, data / "fluid.nrrd")
    (data / "manifest.csv").write_text(
        "image,labels,exclude\ns0.nii.gz,s0_labels.nii.gz,fluid.nrrd"
    )
    assert train(data, tmp_path / "new") == 0
    assert Ensemble.load(tmp_path / "new").members[0].shares[0] == 0
