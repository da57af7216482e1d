"""An output folder over many runs: the summaries are the record, and nothing of the user's goes."""

import csv
import hashlib
import io
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk
from command_line import contents, edit_labels, lock, run, summary, table, white_ml
from inputs.writers import nifti, voxels_and_affine
from phantoms import RELEASED, with_lesion, write_phantom

from SimilarityEnsembleLib import Ensemble, InputError
from SimilarityEnsembleLib.inputs.label_maps import read_label_map
from SimilarityEnsembleLib.outputs.files import write_result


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


def test_columns_that_the_user_added_in_a_spreadsheet_stay(segment, a_manifest, a_copy, capsys):
    rows = [row | {"Größe": "-1,5"} for row in table(a_copy).values()]
    rows[3]["scan"], rows[0]["notes"] = "mistyped", "Looked at it.\nFine."
    writer = csv.DictWriter(text := io.StringIO(), rows[0], delimiter=";")
    writer.writeheader()
    writer.writerows(rows)
    (a_copy / "volumes.csv").write_bytes(saved := text.getvalue().encode("cp1252"))
    assert segment(a_manifest, "-o", a_copy) == 0
    assert [row["Größe"] for row in table(a_copy).values()] == ["-1,5"] * 3 + [""]
    assert segment(a_manifest.parent / "s0.nii.gz", "-o", a_copy, "--invert") == 0
    assert contents(a_copy / "set-aside") == {"volumes.csv": saved}
    assert capsys.readouterr().out.count("set-aside") == 1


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
        assert list(rows["first"]) == [
            *before["first"],
            "edited",
            "contrast",
            "lesion_load_ml",
            "lesion_count",
        ]
        assert all(
            rows[name]
            == before[name]
            | {"edited": "no", "contrast": "", "lesion_load_ml": "", "lesion_count": ""}
            for name in ("first", "broken")
        )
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


def test_an_editor_that_rewrites_the_voxel_size_moves_no_volume(segment, place, tmp_path):
    voxels, affine = voxels_and_affine(sitk.ReadImage(place("s0", "plain.nii.gz")))
    scan = nifti(tmp_path / "a.nii", voxels, affine, qform_code=1, pixdim=[1, *[8.4] * 3, *[1] * 4])
    assert segment(scan, "-o", tmp_path) == 0
    before = summary(tmp_path, "a")["volumes_ml"]["WM"]
    edit_labels(tmp_path / "a_dseg.nii.gz")
    assert segment(scan, "-o", tmp_path) == 0
    assert summary(tmp_path, "a")["volumes_ml"]["WM"] == pytest.approx(before + 20 * 0.512)


def test_a_scan_has_one_row_whichever_namesakes_come_with_it(segment, place, tmp_path):
    first, second, out = (
        place("s0", "in/a/t1.nii.gz"),
        place("s1", "in/b/t1.nii.gz"),
        tmp_path / "o",
    )
    assert segment(first.parent, "-o", out) == 0
    edit_labels(out / "t1_dseg.nii.gz")
    assert segment(second.parent, "-o", out) == 2
    rows = table(out)
    assert (rows["b_t1"]["verdict"], "failed" in rows["t1"]["notes"]) == ("failed", False)
    for scans in (tmp_path / "in", second):
        assert segment(scans, "-o", out) == 0
        rows = [(name, row["edited"], bool(row["WM_ml"])) for name, row in table(out).items()]
        assert rows == [("t1", "yes", True), ("b_t1", "no", True)]


def test_a_subject_that_is_taken_out_of_the_manifest_leaves_the_folder(segment, a_manifest, a_copy):
    (manifest := a_copy.parent / "m.csv").write_text(f"image\n{a_manifest.parent / 's0.nii.gz'}")
    assert segment(manifest, "-o", a_copy) == 0
    assert not any(b"patient0" in content for content in contents(a_copy).values())


def test_two_writers_of_one_result_take_turns(coarse_models, a_manifest, a_copy):
    ensemble, scan = Ensemble.load(coarse_models), a_manifest.parent / "s0.nii.gz"
    results = [ensemble.segment(scan, invert=invert) for invert in (False, True)]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda result: write_result(result, a_copy, "s0"), results * 10))
    for name, checksum in summary(a_copy, "s0")["files"].items():
        assert hashlib.sha256((a_copy / name).read_bytes()).hexdigest() == checksum
    assert float(table(a_copy)["s0"]["WM_ml"]) == round(white_ml(a_copy / "s0_dseg.nii.gz"), 3)


def test_a_parts_tissue_goes_from_the_label_map_to_the_files_and_follows_edits(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    image, labels = write_phantom(tmp_path, "scan", spacing_mm=6)
    sitk.WriteImage(with_lesion(sitk.ReadImage(labels)), labels)
    Path("m.csv").write_text(f"image,labels\n{image.name},{labels.name}")
    Path("classes.csv").write_text("value,name,tissue\n1,CSF,\n2,GM,\n3,WM,\n4,lesion,WM")
    assert run("train", "m.csv", "-o", "models", "--label-map", "classes.csv") == 0
    assert run("segment", "m.csv", "-o", "out", "--models", "models", "--report") == 0
    assert read_label_map("out/dseg.tsv") == read_label_map("classes.csv")
    before, written = summary(Path("out"), "scan"), "out/scan_dseg.nii.gz"
    white, lesion = (before["volumes_ml"][name] for name in ("WM", "lesion"))
    assert (lesion > 20, before["tissues_ml"]["WM"]) == (True, white + lesion)
    assert float(table(Path("out"))["scan"]["WM total_ml"]) == pytest.approx(white + lesion)
    assert f"{white + lesion:.1f}" in Path("out/scan_report.html").read_text("utf-8")

    sitk.WriteImage(sitk.ChangeLabel(sitk.ReadImage(written), {2: 4}), written)
    assert run("segment", "m.csv", "-o", "out", "--models", "models") == 0
    after, grey = summary(Path("out"), "scan")["tissues_ml"], before["volumes_ml"]["GM"]
    assert (after["GM"], after["WM"]) == (0, pytest.approx(white + lesion + grey))
