import csv
import re
import shutil

import numpy as np
import pytest
import SimpleITK as sitk
from command_line import write_times
from phantoms import agreement, write_phantom

from SimilarityEnsembleLib import Ensemble, InputError, train_member
from SimilarityEnsembleLib.cohort import executor
from SimilarityEnsembleLib.evaluation import figures, methods
from SimilarityEnsembleLib.evaluation.findings import Column
from SimilarityEnsembleLib.evaluation.study import WORK_FOLDER, evaluate
from SimilarityEnsembleLib.members.file import read_member

ODD = "=<b>脑$\\x$"
# Scan, contrast, study and subject. One person was scanned in two studies.
SCANS = [
    ("a", "T1", "north", "traveller"),
    ("b", "T2", "north", "b"),
    ("c", "T1", ODD, "Traveller"),
    ("d", "T1", ODD, ""),
    ("e", "T2", ODD, ""),
]


def write_manifest(folder, scans):
    lines = [f"{n}.nii.gz,{n}_labels.nii.gz,{study},{subject}" for n, _, study, subject in scans]
    path = folder / "manifest.csv"
    path.write_text("\n".join(["image,labels,study,subject", *lines]), encoding="utf-8")
    return path


def relabel(source, target, changes):
    sitk.WriteImage(sitk.ChangeLabel(sitk.ReadImage(source), changes), target)


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def run(folder, **options):
    options = {"recipe": "paper", "others": {"tool": folder / "tool"}} | options
    return evaluate(folder / "manifest.csv", folder / "out", **options)


@pytest.fixture(scope="module", autouse=True)
def _a_small_embedding():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(figures, "EMBEDDED_SAMPLES", 20)
        yield


@pytest.fixture(scope="module")
def a_folder(tmp_path_factory):
    """The scans, and a tool that labels scan a perfectly and calls the CSF of scan b grey."""
    folder = tmp_path_factory.mktemp("study")
    for seed, (name, contrast, *_) in enumerate(SCANS):
        write_phantom(folder, name, seed=seed, contrast=contrast, spacing_mm=9, noise=8)
    write_manifest(folder, SCANS)
    (folder / "tool").mkdir()
    relabel(folder / "a_labels.nii.gz", folder / "tool" / "a_dseg.nii.gz", {})
    relabel(folder / "b_labels.nii.gz", folder / "tool" / "b.nrrd", {1: 2})
    return folder


@pytest.fixture(scope="module")
def an_evaluation(a_folder):
    return run(a_folder)


@pytest.fixture
def a_copy(a_folder, an_evaluation, tmp_path):
    """The folder, moved elsewhere with its finished evaluation."""
    return shutil.copytree(a_folder, tmp_path / "copy")


def test_no_study_and_no_subject_is_on_both_sides(a_folder, an_evaluation):
    pairs = {row["target"] + row["source"] for row in read_rows(a_folder / "out" / "weights.csv")}
    assert pairs == {"ad", "ae", "bc", "bd", "be", "cb", "da", "db", "ea", "eb"}


@pytest.mark.parametrize("method", [methods.BAG, "divergence t2s", "supervised", methods.SVM])
def test_the_weights_find_the_source_of_the_target_s_contrast(an_evaluation, method):
    findings = an_evaluation.findings
    measured = findings.measured["paper"][1]
    heaviest = findings.source_indices("paper", measured)[np.argmax(measured.weights[method])]
    errors = {m: findings.errors[Column("paper", m)][1] for m in (method, methods.UNIFORM)}
    assert findings.scans[heaviest].case.name == "e"
    assert errors[method] < errors[methods.UNIFORM] / 2


def test_the_errors_are_those_of_training_and_segmenting_apart(a_folder, an_evaluation):
    files = {
        name: (a_folder / f"{name}.nii.gz", a_folder / f"{name}_labels.nii.gz") for name in "bcde"
    }
    members = [train_member(*files[name], recipe="paper") for name in "cde"]
    ensemble = Ensemble(sorted(members, key=lambda member: member.id))
    for method, options, tolerance in (
        (methods.WHOLE, {}, 1e-9),
        ("divergence s2t", {"similarity": "divergence", "direction": "s2t", "exact": True}, 0.2),
        (methods.LOCAL, {"local": True, "exact": True}, 0.2),
        (methods.STAPLE, {"similarity": "uniform", "fusion": "staple"}, 0.2),
    ):
        labels = ensemble.segment(files["b"][0], **options).labels
        expected = 100 * (1 - agreement(labels, sitk.ReadImage(files["b"][1])))
        found = an_evaluation.findings.errors[Column("paper", method)][1]
        assert found == pytest.approx(expected, abs=tolerance), method


def test_only_the_supervised_weights_see_the_target_s_labels(a_copy, an_evaluation):
    labels = sitk.ReadImage(a_copy / "b_labels.nii.gz")
    labels[:, :8, :] = 0
    sitk.WriteImage(labels, a_copy / "b_labels.nii.gz")
    before, after = (e.findings.measured["paper"][1] for e in (an_evaluation, run(a_copy)))
    assert {m for m in before.distances if before.distances[m] != after.distances[m]} == {
        "supervised"
    }
    assert {m for m in before.weights if before.weights[m] != after.weights[m]} <= {"supervised"}


def test_a_tool_is_scored_on_the_scans_that_it_has(a_folder, an_evaluation):
    truth = sitk.GetArrayFromImage(sitk.ReadImage(a_folder / "b_labels.nii.gz"))
    a, b = (row for row in read_rows(a_folder / "out" / "scores.csv") if row["method"] == "tool")
    assert [float(a[key]) for key in ("error_percent", "dice_WM", "hd95_mm_GM")] == [0, 1, 0]
    assert float(b["error_percent"]) == pytest.approx(
        100 * np.mean(truth[truth > 0] == 1), abs=1e-3
    )
    assert (b["volume_difference_percent_CSF"], b["hd95_mm_CSF"]) == ("-100.0", "")
    table = [row for row in read_rows(a_folder / "out" / "table1.csv") if row["method"] == "tool"]
    assert [row["scans"] for row in table] == ["2", "0", "2"]
    assert table[-1]["best"] == "False"


def test_the_page_holds_its_figures_and_names_stay_text(a_folder, an_evaluation):
    page = an_evaluation.page.read_text(encoding="utf-8")
    assert re.findall(r'(?:src|href)="([^;"]*)', page) == ["data:image/svg+xml"] * 3
    assert "<b>" not in page
    assert "=&lt;b&gt;脑$\\x$" in (a_folder / "out" / "figure2.svg").read_text(encoding="utf-8")
    assert f"'{ODD}" in {row["study"] for row in read_rows(a_folder / "out" / "table1.csv")}
    assert "supervised" not in str(an_evaluation)


def test_an_interrupted_run_does_only_what_is_left_and_ends_the_same(a_copy):
    scores = a_copy / "out" / "scores.csv"
    expected, work = scores.read_bytes(), a_copy / "out" / WORK_FOLDER
    for path in work.glob("*.json"):
        path.unlink()
    members = write_times(work, "*.member")

    def interrupt(stage, fraction):
        if stage == "Scoring the targets" and fraction > 0.7:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(a_copy, progress=interrupt)
    scores.unlink()
    done = write_times(work, "*.json")
    run(a_copy)
    assert done.items() < write_times(work, "*.json").items()
    assert len(write_times(work, "*.json")) == len(done) + 2
    assert write_times(work, "*.member") == members
    assert scores.read_bytes() == expected


def test_dask_workers_give_the_local_scores(a_copy, monkeypatch):
    distributed = pytest.importorskip("distributed")
    write_manifest(a_copy, [SCANS[0], SCANS[3]])
    monkeypatch.chdir(a_copy)
    options = {"recipe": "paper", "others": {"tool": "tool"}}
    evaluate("manifest.csv", "out", **options)
    monkeypatch.setattr(executor, "_here", None)  # so that only Dask can do the work
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster:
        evaluate("manifest.csv", "dask", scheduler=cluster.scheduler_address, **options)
    for name in ("scores.csv", "weights.csv"):
        assert read_rows(a_copy / "dask" / name) == read_rows(a_copy / "out" / name)


def test_a_second_recipe_joins_table_1_and_each_member_is_trained_once(a_copy):
    write_manifest(a_copy, [SCANS[0], SCANS[3]])
    run(a_copy, recipe=["paper", "general"])
    rows = [row for row in read_rows(a_copy / "out" / "table1.csv") if row["study"] == "all"]
    members = [read_member(path) for path in (a_copy / "out" / WORK_FOLDER).glob("*.member")]
    assert [row["method"] for row in rows if row["recipe"] == "general"] == list(methods.HEADLINE)
    assert sorted(member.recipe.name for member in members) == ["general"] * 2 + ["paper"] * 5


@pytest.mark.parametrize(
    ("scans", "cause"),
    [
        (SCANS[:2], "at least two studies"),
        ([*SCANS[:3], ("d", "T1", "", "")], "a study for every scan"),
        ([SCANS[0], SCANS[2]], "same subject"),
        ([SCANS[0], ("a", "T1", ODD, "renamed")], "same subject"),
        ([*SCANS, SCANS[3]], "count twice"),
    ],
)
def test_a_manifest_that_allows_no_fair_test_is_refused(a_copy, scans, cause):
    write_manifest(a_copy, scans)
    with pytest.raises(InputError, match=cause):
        run(a_copy, others={})


def test_every_bad_scan_is_named_and_no_table_is_written(a_copy):
    (a_copy / "out" / "table1.csv").unlink()
    for name in "bd":
        (a_copy / f"{name}.nii.gz").write_bytes(b"not an image")
    with pytest.raises(InputError, match=r"(?s)b\.nii\.gz.*d\.nii\.gz"):
        run(a_copy)
    assert not (a_copy / "out" / "table1.csv").exists()


def test_a_tool_s_maps_in_another_numbering_are_refused(a_copy):
    for name in ("a_dseg.nii.gz", "b.nrrd"):
        relabel(a_copy / "tool" / name, a_copy / "tool" / name, {1: 3, 2: 1, 3: 2})
    with pytest.raises(InputError, match="Renumber them as 1 CSF, 2 GM, 3 WM"):
        run(a_copy)


def test_a_tool_s_folder_without_a_fitting_name_is_refused(a_copy):
    with pytest.raises(InputError, match=r"as in a_dseg\.nii\.gz"):
        run(a_copy, others={"tool": a_copy / "out"})


def test_a_user_s_own_table_is_not_overwritten(a_folder, tmp_path):
    (tmp_path / "scores.csv").write_text("mine")
    with pytest.raises(InputError, match="would be overwritten"):
        evaluate(a_folder / "manifest.csv", tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
