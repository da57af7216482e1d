from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk
from command_line import contents, summary, table, work_in_this_process, write_times
from hypothesis import given
from hypothesis import strategies as st
from inputs.writers import dicom, voxels_and_affine

from SimilarityEnsembleLib import Ensemble
from SimilarityEnsembleLib.cohort.naming import unique_stems


def test_the_table_has_each_scans_volumes_beside_its_verdict(finished_cohort):
    rows = table(finished_cohort)
    assert list(rows) == ["s0", "s1", "s2", "s3"]
    assert (rows["s1"]["study"], rows["s1"]["subject"]) == ("site 1", "patient1")
    for stem, row in rows.items():
        labels = sitk.GetArrayFromImage(sitk.ReadImage(finished_cohort / f"{stem}_dseg.nii.gz"))
        assert float(row["WM_ml"]) == pytest.approx(np.sum(labels == 3) * 0.8**3, abs=1e-3)
        assert row["verdict"] == summary(finished_cohort, stem)["quality"]["verdict"]
        assert row["notes"] == " ".join(summary(finished_cohort, stem)["notes"])


def test_a_folder_is_searched_and_a_bad_scan_stops_no_other(segment, place, tmp_path, monkeypatch):
    place("s0", "in/a/t1.nii.gz")
    place("s1", "in/b/T1.nii.gz")
    place("s0_labels", "in/a/t1_labels.nii.gz")
    voxels, affine = voxels_and_affine(sitk.ReadImage(place("s2", "in/.hidden.nii.gz")))
    dicom(tmp_path / "in" / "b" / "series 5", voxels, affine)
    (tmp_path / "in" / "zz.nii").write_text("not an image")
    (tmp_path / "in" / "0.nii").write_text("not an image")
    work_in_this_process(monkeypatch)  # or loads by the worker would go uncounted
    loads, load = [], Ensemble.load
    monkeypatch.setattr(Ensemble, "load", lambda *folders: loads.append(1) or load(*folders))
    out = tmp_path / "in" / "out"
    assert segment(tmp_path / "in", "-o", out) == 1
    rows = table(out)
    assert list(rows) == ["0", "a_t1", "b_T1", "series 5", "zz"]
    assert (rows["zz"]["verdict"], rows["zz"]["WM_ml"]) == ("failed", "")
    assert "zz.nii cannot be read" in rows["zz"]["reasons"]
    assert rows["a_t1"]["WM_ml"] != rows["b_T1"]["WM_ml"]
    assert not list(out.glob("*zz*"))
    assert len(loads) == 1
    page = (out / "overview.html").read_text(encoding="utf-8")
    assert page.index("zz.nii") < page.index("a_t1")
    segment(tmp_path / "in", "-o", out)
    assert table(out) == rows  # its own results are not taken for scans


def test_a_cohort_with_no_usable_scan_is_refused(segment, tmp_path):
    assert segment(tmp_path / "a.nii", tmp_path / "b.nii", "-o", tmp_path / "out") == 2
    assert not (tmp_path / "out").exists()


def test_names_stay_text_in_the_table_and_the_page(segment, place, tmp_path):
    place("s0", "=1+1 é&.nii.gz")
    (tmp_path / "m.csv").write_text("image,subject\n=1+1 é&.nii.gz,@<script>x", encoding="utf-8")
    assert segment(tmp_path / "m.csv", "-o", tmp_path / "out") == 0
    assert table(tmp_path / "out")["'=1+1 é&"]["subject"] == "'@<script>x"
    page = (tmp_path / "out" / "overview.html").read_text(encoding="utf-8")
    assert "é&amp;" in page
    assert "<script>x" not in page


@given(
    st.lists(st.lists(st.sampled_from(["a", "A", "b", "a_a"]), min_size=1, max_size=5), max_size=7)
)
def test_scans_never_share_a_name_in_any_order(parts):
    paths = list({"/".join(p): Path("/data", *p[:-1], f"{p[-1]}.nii") for p in parts}.values())
    stems = unique_stems(paths)
    assert len({stem.lower() for stem in stems}) == len(paths)
    assert unique_stems(paths[::-1]) == stems[::-1]


def test_a_later_run_cannot_overwrite_a_namesakes_result(segment, place, a_copy, capsys):
    before = contents(a_copy)
    assert segment(place("s1", "other/s0.nii.gz"), "-o", a_copy) == 2
    assert "another scan called s0" in capsys.readouterr().err
    assert contents(a_copy) == before


@pytest.mark.parametrize("as_option", [True, False])
def test_a_users_own_mask_is_never_overwritten(segment, place, tmp_path, as_option):
    scan, mask = place("s0", "t1.nii.gz"), place("s0_labels", "t1_mask.nii.gz")
    before = contents(tmp_path)
    assert segment(scan, "-o", tmp_path, *(["--mask", mask] if as_option else [])) == 2
    assert contents(tmp_path) == before


def test_an_earlier_result_used_as_an_input_is_not_overwritten(segment, a_manifest, a_copy):
    scan = a_manifest.parent / "s0.nii.gz"
    assert segment(scan, "-o", a_copy, "--mask", a_copy / "s0_mask.nii.gz") == 2


def test_a_users_own_table_is_never_overwritten(segment, a_manifest, tmp_path):
    (tmp_path / "volumes.csv").write_text("mine")
    assert segment(a_manifest, "-o", tmp_path) == 2
    assert contents(tmp_path) == {"volumes.csv": b"mine"}


def test_one_mask_for_many_scans_is_refused(segment, a_manifest, tmp_path):
    assert (
        segment(a_manifest, "-o", tmp_path, "--mask", a_manifest.parent / "s0_labels.nii.gz") == 2
    )


def test_a_manifests_mask_and_labels_are_used(segment, place, tmp_path):
    place("s0", "s.nii.gz")
    labels = sitk.ReadImage(place("s0_labels", "l.nii.gz"))
    sitk.WriteImage(labels > 1, tmp_path / "m.nrrd")
    (tmp_path / "m.csv").write_text("image,labels,mask\ns.nii.gz,l.nii.gz,m.nrrd")
    assert segment(tmp_path / "m.csv", "-o", tmp_path / "out", "--similarity", "supervised") == 0
    used = sitk.GetArrayFromImage(sitk.ReadImage(tmp_path / "out" / "s_mask.nii.gz"))
    assert np.array_equal(used, sitk.GetArrayFromImage(labels) > 1)


def test_resuming_redoes_only_what_is_damaged_or_unfinished(segment, a_manifest, a_copy):
    expected, before = contents(a_copy, "*.gz"), write_times(a_copy, "*.json")
    (a_copy / "s1_label-GM_probseg.nii.gz").write_bytes(
        expected["s1_label-GM_probseg.nii.gz"][:900]
    )
    (a_copy / "s2_summary.json").write_text('{"volumes_ml": ')
    assert segment(a_manifest, "-o", a_copy) == 0
    after = write_times(a_copy, "*.json")
    assert sorted(name[:2] for name in before if after[name] != before[name]) == ["s1", "s2"]
    assert contents(a_copy, "*.gz") == expected
    assert sorted(map(len, contents(a_copy / "set-aside").values())) == [15, 900]


@pytest.mark.parametrize("change", ["settings", "models", "scan", "mask", "report", "nothing"])
def test_a_result_is_trusted_only_if_made_alike(change, segment, place, tmp_path, a_models_folder):
    place("s0", "s.nii.gz")
    labels = sitk.ReadImage(place("s0_labels", "mask.nii.gz"))
    (tmp_path / "m.csv").write_text("image,mask\ns.nii.gz,mask.nii.gz")
    command = (tmp_path / "m.csv", "-o", tmp_path / "out")
    assert segment(*command) == 0
    before = write_times(tmp_path / "out", "*.json")
    if change == "scan":
        place("s1", "s.nii.gz")
    if change == "mask":
        sitk.WriteImage(labels > 1, tmp_path / "mask.nii.gz")
    more = {
        "settings": ["--power", 2],
        "models": ["--models", a_models_folder],
        "report": ["--report"],
    }
    assert segment(*command, *more.get(change, [])) == 0
    assert (write_times(tmp_path / "out", "*.json") == before) == (change == "nothing")
