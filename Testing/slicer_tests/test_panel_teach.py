import shutil
import zipfile

import numpy as np
import pytest
import qt
import SimpleITK as sitk
import slicer
from slicer.util import arrayFromVolume
from walkthrough import user

from SimilarityEnsembleLib import Ensemble, Settings
from SimilarityEnsembleLib.resources import STARTER_FOLDER


def test_strokes_painted_in_segment_editor_reweight_the_members(
    applied, a_volume, a_labelmap, an_ensemble, small_files, dialogs
):
    before = applied.chosen.nodes.weights
    user.click(applied, applied.teach.paint)
    told = slicer.util.getModuleWidget("SegmentEditor").editor._told
    assert (slicer.util.moduleSelector().selectedModule, told["volume"]) == (
        "SegmentEditor",
        a_volume,
    )
    user.open_panel()
    user.click(applied, applied.teach.use_strokes)
    assert "label" in dialogs.pop().text

    truth = sitk.ReadImage(small_files[1])
    painted = np.zeros_like(arrayFromVolume(a_labelmap))
    painted[14, 16:22] = arrayFromVolume(a_labelmap)[14, 16:22]
    for value in (1, 2, 3):
        user.paint(told["segmentation"], f"class-{value}", painted == value, a_volume)
    user.click(applied, applied.teach.use_strokes)
    strokes = sitk.GetImageFromArray(painted)
    strokes.CopyInformation(truth)
    wanted = an_ensemble.prepare(small_files[0]).weigh(Settings(), strokes=strokes)
    after = applied.chosen.nodes.weights
    assert after == pytest.approx({member.name: member.weight for member in wanted.members})
    assert after != pytest.approx(before)

    user.click(applied, applied.weights.reset)
    assert applied.chosen.nodes.weights == pytest.approx(before)


def test_a_corrected_scan_joins_the_starter_from_the_users_own_folder(
    panel, a_coarse_head, tmp_path, monkeypatch, dialogs
):
    starter = sorted(STARTER_FOLDER.iterdir())
    a_volume = slicer.util.loadVolume(a_coarse_head, {"name": "Jane Doe"})
    user.click(panel, panel.segment.apply)
    nodes = panel.chosen.nodes
    patch = np.zeros_like(arrayFromVolume(a_volume), bool)
    patch[35, 30:34, 14:18] = True
    user.paint(nodes.segmentation, "class-3", patch, a_volume)

    monkeypatch.setattr(qt.QFileDialog, "getExistingDirectory", lambda *_: str(STARTER_FOLDER))
    user.click(panel, panel.teach.add)
    assert "folder of your own" in dialogs.pop().text
    assert sorted(STARTER_FOLDER.iterdir()) == starter

    monkeypatch.setattr(qt.QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path / "mine"))
    panel.teach.name.setText("our 3 T")
    user.click(panel, panel.teach.add)
    [path] = (tmp_path / "mine").iterdir()
    with zipfile.ZipFile(path) as archive:
        assert not any(b"Jane" in archive.read(name) for name in archive.namelist())
    assert panel.segment.models.currentText == "Starter and my folder"
    user.click(panel, panel.segment.apply)
    weights = panel.chosen.nodes.weights
    assert len(weights) == len(Ensemble.load().members) + 1
    assert max(weights, key=weights.get) == "our 3 T"

    user.click(panel, panel.teach.add)  # the same scan again, now with other labels
    assert "earlier member of this scan was moved" in panel.segment.status.text
    assert [p.name for p in (tmp_path / "mine" / "set-aside").iterdir()] == [path.name]
    assert len(Ensemble.load(tmp_path / "mine").members) == 1


def test_a_folder_is_trained_from_a_manifest_and_a_bad_row_is_named(
    panel, small_files, tmp_path, dialogs
):
    for path in small_files:
        shutil.copy(path, tmp_path)
    (tmp_path / "broken.nii.gz").write_bytes(b"not an image")
    manifest = tmp_path / "manifest.csv"
    manifest.write_text(
        "image,labels,study\nscan.nii.gz,scan_labels.nii.gz,ours\n"
        "broken.nii.gz,scan_labels.nii.gz,ours\n"
    )
    panel.segment.folder.currentPath = str(tmp_path / "trained")
    panel.teach.manifest.currentPath = str(manifest)
    user.choose(panel.teach.recipe, "paper")
    user.click(panel, panel.teach.train)
    assert "broken.nii.gz" in dialogs.pop().text
    assert Ensemble.load(tmp_path / "trained").recipe.name == "paper"
    assert "(1 ours)" in panel.segment.contents.text
