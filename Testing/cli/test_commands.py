import json
import shutil
import subprocess
import sys
from dataclasses import asdict, replace

import numpy as np
import pytest
import SimpleITK as sitk
from command_line import ENVIRONMENT, run, start, summary, table
from phantoms import write_phantom
from PIL import Image

from SimilarityEnsembleLib import Ensemble, Settings
from SimilarityEnsembleLib.classes import Classes
from SimilarityEnsembleLib.cli import build_parser
from SimilarityEnsembleLib.cli.common import progress_bar, say, settings_from
from SimilarityEnsembleLib.members.folder import add_member
from SimilarityEnsembleLib.outputs.files import write_result
from SimilarityEnsembleLib.quality.verdict import Quality


def voxels(image):
    return sitk.GetArrayFromImage(image if isinstance(image, sitk.Image) else sitk.ReadImage(image))


def test_the_parser_loads_no_heavy_library():
    code = "import sys, SimilarityEnsembleLib.cli as c; c.build_parser(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], env=ENVIRONMENT, text=True)
    assert not {"numpy", "SimpleITK", "sklearn", "tqdm"} & set(loaded.split())


def test_every_setting_is_an_option_with_the_same_default():
    def parsed(options=""):
        return settings_from(build_parser().parse_args(f"segment a -o b {options}".split()))

    assert parsed() == Settings()
    assert parsed("--similarity divergence --power 2.5 --local --invert --exact --seed 4") == (
        Settings("divergence", "t2s", 2.5, local=True, invert=True, exact=True, seed=4)
    )


def test_segment_writes_what_python_returns(a_scan_and_labels, a_models_folder, a_result, tmp_path):
    status = run("segment", a_scan_and_labels[0], "-o", tmp_path, "--models", a_models_folder)
    assert status == (3 if a_result.quality.verdict == "unreliable" else 0)
    images = {f"label-{name}_probseg": image for name, image in a_result.probabilities.items()}
    images |= {"dseg": a_result.labels, "mask": a_result.mask, "uncertainty": a_result.uncertainty}
    names = {f"scan_{name}.nii.gz" for name in images} | {"scan_summary.json", "dseg.tsv"}
    assert {path.name for path in tmp_path.iterdir()} == names
    for name, image in images.items():
        written = sitk.ReadImage(tmp_path / f"scan_{name}.nii.gz")
        assert np.array_equal(voxels(written), voxels(image))
        assert written.IsSameImageGeometryAs(sitk.ReadImage(a_scan_and_labels[0]))
    assert summary(tmp_path, "scan")["volumes_ml"] == a_result.volumes_ml
    assert summary(tmp_path, "scan")["members"] == list(map(asdict, a_result.weighting.members))
    lines = (tmp_path / "dseg.tsv").read_text().splitlines()
    assert [line.split("\t")[:2] for line in lines[1:]] == [["1", "CSF"], ["2", "GM"], ["3", "WM"]]


def test_other_classes_get_safe_file_names_and_their_own_table(a_result, tmp_path):
    write_result(a_result, tmp_path, "first")
    classes = Classes({1: "../x", 2: "X", 3: "脑"})
    probabilities = dict(zip(classes.values(), a_result.probabilities.values(), strict=True))
    volumes = dict.fromkeys(classes.values(), 1.0)
    other = replace(a_result, classes=classes, probabilities=probabilities, volumes_ml=volumes)
    paths = write_result(other, tmp_path, "b")
    assert {path.parent for path in paths} == {tmp_path}
    assert len({path.name.lower() for path in paths if "probseg" in path.name}) == 3
    assert "CSF" in (tmp_path / "dseg.tsv").read_text()
    assert "脑" in (tmp_path / "b_dseg.tsv").read_text(encoding="utf-8")


@pytest.mark.parametrize(("verdict", "status"), [("ok", 0), ("check", 0), ("unreliable", 3)])
def test_the_verdict_sets_the_status_and_goes_wherever_the_volumes_go(
    verdict, status, a_scan_and_labels, a_models_folder, a_result, tmp_path, monkeypatch, capsys
):
    judged = replace(a_result, quality=Quality(verdict, ("Because.",), 0.5, False))
    monkeypatch.setattr(Ensemble, "segment", lambda *_, **__: judged)
    folder = a_scan_and_labels[0].parent
    assert run("segment", folder, "-o", tmp_path, "--models", a_models_folder) == status
    assert f" ml; verdict {verdict}\n  Because." in capsys.readouterr().out
    assert summary(tmp_path, "scan")["quality"]["verdict"] == verdict
    assert (table(tmp_path)["scan"]["verdict"], table(tmp_path)["scan"]["reasons"]) == (
        verdict,
        "Because.",
    )


@pytest.fixture(scope="module")
def bad_inputs(tmp_path_factory, a_models_folder, an_ensemble):
    folder = tmp_path_factory.mktemp("bad")
    scan, _ = write_phantom(folder, "scan", spacing_mm=8)
    sitk.WriteImage(sitk.ReadImage(scan) * 0, folder / "zeros.nii")
    (folder / "text.nii.gz").write_text("not an image")
    (folder / "nothing").mkdir()
    shutil.copytree(a_models_folder, folder / "good")
    shutil.copytree(a_models_folder, folder / "broken")
    next((folder / "broken").iterdir()).write_bytes(b"PK")
    other = replace(an_ensemble.members[0], id="0" * 20, classes=Classes({1: "a", 2: "b", 3: "c"}))
    add_member(other, folder / "classes")
    return folder


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("segment text.nii.gz --models good", ("text.nii.gz", "cannot be read")),
        ("segment gone.nii --models good", ("gone.nii", "does not exist")),
        ("segment zeros.nii --models good", ("zeros.nii", "constant")),
        ("segment nothing --models good", ("nothing", "no scan")),
        ("segment scan.nii.gz --models good --mask zeros.nii", ("zeros.nii", "empty")),
        ("segment scan.nii.gz --models nothing", ("nothing", "empty")),
        ("segment scan.nii.gz --models broken", (".member", "damaged")),
        ("segment scan.nii.gz --models good --models classes", ("Mixed classes",)),
        ("segment scan.nii.gz --models good --similarity supervised", ("reference",)),
        ("segment scan.nii.gz --models good --power nan", ("power",)),
        ("segment scan.nii.gz --models good -o zeros.nii/out", ("zeros.nii", "is a file")),
        ("train gone.csv", ("gone.csv", "cannot be read")),
        ("train scan.nii.gz", ("scan.nii.gz", "UTF-8")),
        ("train gone.csv --seed -1", ("seed",)),
        ("evaluate gone.csv", ("gone.csv",)),
        ("evaluate gone.csv --compare a=b --compare a=c", ("same name",)),
        ("simulate text.nii.gz", ("text.nii.gz",)),
    ],
)
def test_bad_input_gets_status_2_one_message_and_no_output(
    command, words, bad_inputs, tmp_path, monkeypatch, capfd
):
    monkeypatch.chdir(bad_inputs)
    name, *options = command.split()
    assert run(name, "-o", tmp_path / "out", *options) == 2
    (message,) = capfd.readouterr().err.splitlines()
    assert all(word in message for word in words)
    assert not (tmp_path / "out").exists()


def test_the_process_exits_with_the_status_and_no_traceback(tmp_path):
    process = start("inspect", tmp_path, stderr=subprocess.PIPE)
    assert process.communicate()[1].startswith("error: ")
    assert process.returncode == 2


def test_inspect_lists_the_members_as_text_or_json(a_models_folder, capsys):
    assert run("inspect", a_models_folder) == 0
    assert ["T2", "4", "west", "T2", "13", "100"] in [
        s.split()[:6] for s in capsys.readouterr().out.splitlines()
    ]
    assert run("inspect", a_models_folder, "--json") == 0
    assert len(json.loads(capsys.readouterr().out)["members"]) == 4


def test_a_name_cannot_steer_the_terminal(capsys):
    say("a\x1b[2Jb")
    assert capsys.readouterr().out == "a?[2Jb\n"


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_is_drawn_only_on_a_terminal(terminal, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    with progress_bar() as progress:
        progress("Fusing", 0.5)
    drawn = capsys.readouterr().err
    assert ("50%" in drawn and "Fusing" in drawn) if terminal else drawn == ""


def test_demo_writes_a_brain_a_report_and_a_picture(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run("demo") == 0
    out = tmp_path / "demo-output"
    volumes_ml = summary(out, "colin27")["volumes_ml"]
    assert 1200 < volumes_ml["GM"] + volumes_ml["WM"] < 1900
    assert "<html" in (out / "colin27_report.html").read_text(encoding="utf-8")
    with Image.open(out / "colin27_overlay.png") as picture:
        assert np.ptp(np.asarray(picture.convert("RGB")), axis=-1).max() > 50  # in colour
