"""An output folder over many runs: the summaries are the record, and nothing of the user's goes."""

import csv
import io
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk
from command_line import contents, edit_labels, lock, summary, table, white_ml

from SimilarityEnsembleLib import Ensemble, InputError
from SimilarityEnsembleLib.outputs.files import write_result

RELEASED = Path(__file__).parents[1] / "released"


def page(out):
    return (out / "overview.html").read_text("utf-8")


@pytest.mark.parametrize("options", [(), ("--invert",)])
@pytest.mark.parametrize("alone", [False, True])
def test_edited_labels_are_kept_counted_and_marked(
    alone, options, segment, a_manifest, a_copy, capsys
):
    before, edit = table(a_copy), edit_labels(a_copy / "s1_dseg.nii.gz")
    scans = a_manifest.parent / "s1.nii.gz" if alone else a_manifest
    for _ in range(2):
        assert segment(scans, "-o", a_copy, *options) == 0
        assert (a_copy / "s1_dseg.nii.gz").read_bytes() == edit
        assert ("--overwrite" in capsys.readouterr().out) == bool(options)
        rows, wanted = table(a_copy), white_ml(a_copy / "s1_dseg.nii.gz")
        assert float(rows["s1"]["WM_ml"]) == pytest.approx(wanted, abs=1e-3)
        assert summary(a_copy, "s1")["volumes_ml"]["WM"] == pytest.approx(wanted)
        assert wanted > float(before["s1"]["WM_ml"]) + 1
        assert [row["edited"] for row in rows.values()] == ["no", "yes", "no", "no"]
        assert page(a_copy).count(">edited<") == 1
    assert segment(scans, "-o", a_copy, "--overwrite") == 0
    assert table(a_copy)["s1"] | {"image": ""} == before["s1"] | {"image": ""}


def test_an_edit_that_is_taken_back_is_forgotten(segment, a_manifest, a_copy, finished_cohort):
    edit_labels(a_copy / "s1_dseg.nii.gz")
    assert segment(a_manifest, "-o", a_copy) == 0
    shutil.copy(finished_cohort / "s1_dseg.nii.gz", a_copy)
    assert segment(a_manifest, "-o", a_copy) == 0
    assert table(a_copy) == table(finished_cohort)
    assert summary(a_copy, "s1") == summary(finished_cohort, "s1")


@pytest.mark.parametrize("name", ["s0_mask.nii.gz", "s0_dseg.nii.gz"])
def test_any_changed_file_is_the_users_even_if_it_cannot_be_read(name, segment, a_manifest, a_copy):
    (a_copy / name).write_bytes(b"saved in some other way")
    assert segment(a_manifest, "-o", a_copy, "--invert") == 0
    assert (a_copy / name).read_bytes() == b"saved in some other way"
    row = table(a_copy)["s0"]
    assert (row["edited"], row["WM_ml"] == "") == ("yes", "dseg" in name)


def test_edits_of_a_scan_that_has_since_changed_are_kept_and_reported(segment, place, tmp_path):
    scans, out = (place("s0", "a.nii.gz"), place("s1", "b.nii.gz")), tmp_path / "out"
    assert segment(*scans, "-o", out) == 0
    edit = edit_labels(out / "a_dseg.nii.gz")
    place("s2", "a.nii.gz")
    assert segment(*scans, "-o", out) == 1
    assert (out / "a_dseg.nii.gz").read_bytes() == edit
    assert "has changed since" in table(out)["a"]["notes"]


def test_python_keeps_edits_too_and_updates_the_table(coarse_models, a_manifest, a_copy):
    result = Ensemble.load(coarse_models).segment(a_manifest.parent / "s0.nii.gz", invert=True)
    edit = edit_labels(a_copy / "s0_dseg.nii.gz")
    with pytest.raises(InputError, match=r"s0_dseg\.nii\.gz was edited"):
        write_result(result, a_copy, "s0")
    assert (a_copy / "s0_dseg.nii.gz").read_bytes() == edit
    write_result(result, a_copy, "s0", overwrite=True)
    row = table(a_copy)["s0"]
    assert (float(row["WM_ml"]), row["subject"]) == (round(result.volumes_ml["WM"], 3), "patient0")


def test_an_edit_is_safe_even_when_its_summary_is_gone(segment, a_manifest, a_copy):
    edit = edit_labels(a_copy / "s0_dseg.nii.gz")
    (a_copy / "s0_summary.json").unlink()
    assert segment(a_manifest, "-o", a_copy, "--overwrite") == 1
    assert (a_copy / "s0_dseg.nii.gz").read_bytes() == edit


def test_the_table_lists_every_scan_of_every_run(segment, place, a_manifest, a_copy, tmp_path):
    before = table(a_copy)
    (tmp_path / "bad.nii").write_text("not an image")
    assert segment(place("s0", "new.nii.gz"), tmp_path / "bad.nii", "-o", a_copy) == 1
    assert segment(a_manifest.parent / "s2.nii.gz", "-o", a_copy, "--invert") == 0
    rows = table(a_copy)
    assert list(rows) == ["s0", "s1", "s2", "s3", "new", "bad"]
    assert (rows["s0"], rows["bad"]["verdict"]) == (before["s0"], "failed")
    assert rows["s2"]["subject"] == "patient2"
    assert float(rows["s2"]["WM_ml"]) == round(summary(a_copy, "s2")["volumes_ml"]["WM"], 3)
    assert "Overview of 6 scans" in page(a_copy)

    (a_copy / "volumes.csv").unlink()
    assert segment(tmp_path / "new.nii.gz", "-o", a_copy) == 0
    assert table(a_copy) == rows
    assert segment(place("s3", "bad.nii.gz"), "-o", a_copy) == 0
    assert table(a_copy)["bad"]["WM_ml"] == rows["s3"]["WM_ml"]
    assert ">failed<" not in page(a_copy)


def test_columns_that_the_user_added_in_a_spreadsheet_stay(segment, a_manifest, a_copy):
    rows = [row | {"Größe": "-1,5"} for row in table(a_copy).values()]
    rows[3]["scan"] = "mistyped"
    writer = csv.DictWriter(text := io.StringIO(), rows[0], delimiter=";")
    writer.writeheader()
    writer.writerows(rows)
    (a_copy / "volumes.csv").write_bytes(saved := text.getvalue().encode("cp1252"))
    assert segment(a_manifest, "-o", a_copy) == 0
    assert [row["Größe"] for row in table(a_copy).values()] == ["-1,5"] * 3 + [""]
    assert contents(a_copy / "set-aside") == {"volumes.csv": saved}


def test_a_folder_of_version_0_1_keeps_its_rows_and_columns(segment, place, tmp_path):
    with zipfile.ZipFile(RELEASED / "results-0.1.0.zip") as archive:
        archive.extractall(out := tmp_path / "out")
    before, files = table(out), contents(out, "*.gz")
    assert [row["verdict"] == "failed" for row in before.values()] == [False, True, False]
    edit_labels(out / "second_dseg.nii.gz")
    for _ in range(2):
        assert segment(place("s0", "new.nii.gz"), "-o", out) == 0
        rows = table(out)
        assert list(rows) == [*before, "new"]
        assert list(rows["first"]) == [*before["first"], "edited"]
        assert all(rows[name] == before[name] | {"edited": "no"} for name in ("first", "broken"))
        assert (rows["second"]["subject"], rows["second"]["edited"]) == ("p3", "yes")
    assert (out / "first_dseg.nii.gz").read_bytes() == files["first_dseg.nii.gz"]


def test_a_locked_table_costs_only_a_message(segment, a_manifest, a_copy, monkeypatch, capsys):
    scan, before = a_manifest.parent / "s0.nii.gz", table(a_copy)
    with monkeypatch.context() as excel:
        lock(excel, {a_copy / "volumes.csv"})
        assert segment(scan, "-o", a_copy, "--invert") == 1
    assert "volumes.csv is out of date (Permission denied). Close" in capsys.readouterr().err
    assert (summary(a_copy, "s0")["settings"]["invert"], table(a_copy)) == (True, before)
    assert segment(a_manifest.parent / "s1.nii.gz", "-o", a_copy) == 0
    assert float(table(a_copy)["s0"]["WM_ml"]) == round(white_ml(a_copy / "s0_dseg.nii.gz"), 3)


@pytest.mark.parametrize("name", ["s0_summary.json", "s0_dseg.nii.gz", "s0_mask.nii.gz"])
def test_a_locked_file_of_a_result_leaves_it_whole(
    name, segment, a_manifest, a_copy, monkeypatch, capsys
):
    before = contents(a_copy, "s0_*")
    lock(monkeypatch, {a_copy / name})
    assert segment(a_manifest.parent / "s0.nii.gz", "-o", a_copy, "--invert") == 1
    assert f"{name}: Permission denied" in capsys.readouterr().err
    assert contents(a_copy, "s0_*") == before


@pytest.mark.skipif(not Path("/sys").is_dir(), reason="needs a folder that even root cannot write")
def test_an_unwritable_folder_is_reported_before_any_work(segment, a_manifest, monkeypatch, capsys):
    monkeypatch.setattr(Ensemble, "load", None)
    assert segment(a_manifest, "-o", "/sys/results") == 2
    assert "/sys cannot be written to" in capsys.readouterr().err


def test_a_manifests_exclude_is_used_and_two_masks_are_refused(segment, place, tmp_path, capsys):
    place("s0", "s.nii.gz")
    labels = sitk.ReadImage(place("s0_labels", "l.nii.gz"))
    sitk.WriteImage(labels == 3, tmp_path / "white.nrrd")
    (tmp_path / "m.csv").write_text("image,Exclude\ns.nii.gz,white.nrrd\ns.nii.gz,./white.nrrd")
    assert segment(tmp_path / "m.csv", "-o", tmp_path / "out") == 0
    used = sitk.GetArrayFromImage(sitk.ReadImage(tmp_path / "out" / "s_mask.nii.gz"))
    assert np.array_equal(used, np.isin(sitk.GetArrayFromImage(labels), (1, 2)))
    (tmp_path / "m.csv").write_text("image,mask\ns.nii.gz,l.nii.gz\ns.nii.gz,white.nrrd")
    assert segment(tmp_path / "m.csv", "-o", tmp_path / "new") == 2
    message = capsys.readouterr().err
    assert "line 3" in message
    assert "listed twice" in message
