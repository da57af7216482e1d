import json

import numpy as np
import pytest
import qt
import SimpleITK as sitk
import slicer
from command_line import run
from phantoms import RELEASED
from slicer.util import arrayFromVolume
from walkthrough import user
from walkthrough.dialogs import answers


def repaint_as_white_matter(panel, volume):
    """Paints over some grey matter, and returns how many voxels changed."""
    nodes = panel.chosen.nodes
    patch = arrayFromVolume(nodes.labelmap) == 2
    patch[:, 15:] = False
    user.paint(nodes.segmentation, "class-3", patch, volume)
    user.settle(panel)
    return patch


def export_into(panel, folder, monkeypatch):
    monkeypatch.setattr(qt.QFileDialog, "getExistingDirectory", lambda *_: str(folder))
    user.click(panel, panel.result.export)


def test_volumes_exports_and_the_report_follow_edits(
    applied, a_volume, small_files, a_models_folder, tmp_path, monkeypatch, dialogs
):
    nodes = applied.chosen.nodes
    labels = arrayFromVolume(nodes.labelmap).copy()
    labels[repaint_as_white_matter(applied, a_volume)] = 3
    white_ml = np.sum(labels == 3) * 0.125
    assert white_ml > nodes.summary["volumes_ml"]["WM"] + 50
    assert f"{white_ml:.1f}</b></td><td>ml (edited" in applied.result.volumes.text
    assert slicer.util.arrayFromTableColumn(nodes.volumes_table, "Volume (ml)")[2] == pytest.approx(
        white_ml
    )
    assert np.array_equal(arrayFromVolume(nodes.labelmap), labels)

    export_into(applied, tmp_path, monkeypatch)
    exported = tmp_path / "scan_dseg.nii.gz"
    assert np.array_equal(sitk.GetArrayFromImage(sitk.ReadImage(exported)), labels)
    summary = json.loads((tmp_path / "scan_summary.json").read_text())
    assert summary["volumes_ml"]["WM"] == pytest.approx(white_ml)
    assert (summary["edited"], summary["quality"]) == (True, nodes.quality)

    written = exported.stat().st_mtime_ns
    answers.append(False)
    export_into(applied, tmp_path, monkeypatch)
    assert "Replace" in dialogs.pop().text
    assert exported.stat().st_mtime_ns == written
    assert run("segment", small_files[0], "-o", tmp_path, "--models", a_models_folder) in (0, 3)
    assert exported.stat().st_mtime_ns == written
    answers.append(True)
    export_into(applied, tmp_path, monkeypatch)
    assert "Replace" in dialogs.pop().text
    assert exported.stat().st_mtime_ns > written

    monkeypatch.setattr(qt.QFileDialog, "getSaveFileName", lambda *_: str(tmp_path / "page.html"))
    user.click(applied, applied.result.report)
    page = (tmp_path / "page.html").read_text("utf-8")
    assert f"{white_ml:.1f}" in page
    assert "edited in Slicer" in page


def test_running_again_replaces_an_untouched_result_and_keeps_an_edited_one(applied, a_volume):
    first, count = applied.chosen.nodes, slicer.mrmlScene.GetNumberOfNodes()
    user.click(applied, applied.segment.apply)
    assert (applied.chosen.nodes, slicer.mrmlScene.GetNumberOfNodes()) == (first, count)

    applied.weights.power.value = 2
    patch = arrayFromVolume(first.labelmap) == 2
    user.paint(first.segmentation, "class-3", patch, a_volume)  # while the run is under way
    user.settle(applied)
    assert applied.chosen.nodes != first
    assert first.segmentation.GetName() in applied.segment.status.text
    assert first.volumes_ml["GM"] == 0 < applied.chosen.nodes.volumes_ml["GM"]

    applied.result.selector.setCurrentNode(first.segmentation)
    assert "edited" in applied.result.volumes.text
    assert applied.weights.power.value == first.summary["settings"]["power"] != 2
    assert not (user.classes_seen(user.view().pixels()) == 2).any()


@pytest.mark.parametrize("is_edited", [False, True])
def test_settings_and_results_survive_saving_the_scene(
    applied, a_volume, tmp_path, monkeypatch, is_edited
):
    a_volume.SetName('Zoë; 50% "a:b" <1>')
    applied.weights.power.value = 3
    user.point_at(applied.weights.chart, "T1 2", press=True, box=True)
    user.settle(applied)
    user.choose(applied.view.overlay, "WM probability")
    if is_edited:
        repaint_as_white_matter(applied, a_volume)
    else:
        user.point_at(applied.weights.chart, "T2 4", press=True)
        user.click(applied, applied.weights.compare)

    def shown():
        controls = applied.weights.power.value, applied.view.overlay.currentText
        texts = applied.result.volumes.text, applied.result.verdict.text, applied.weights.hint.text
        return controls, texts, applied.weights.chart.bars, applied.segment.folder.currentPath

    before, pixels = shown(), user.view().pixels()
    assert slicer.mrmlScene.WriteToMRB(str(tmp_path / "scene.mrb"))
    qt.QSettings().clear()
    slicer.mrmlScene.Clear(0)
    user.settle(applied)
    assert (applied.chosen.nodes, applied.weights.chart.bars) == (None, [])
    assert slicer.mrmlScene.ReadFromMRB(str(tmp_path / "scene.mrb"))
    user.settle(applied)
    assert shown() == before
    assert np.mean(np.abs(user.view().pixels().astype(int) - pixels).max(axis=-1) <= 2) > 0.99

    nodes = applied.chosen.nodes
    export_into(applied, tmp_path / "out", monkeypatch)
    assert len(list((tmp_path / "out").glob("Zoë*_dseg.nii.gz"))) == 1
    applied.weights.power.value = 4
    user.settle(applied)
    assert (applied.chosen.nodes != nodes) == is_edited
    assert applied.chosen.nodes.weights["T1 2"] == 0


def test_results_follow_the_volumes_parent_transform(ready, a_volume):
    transforms = []
    for shift in (25, -30):
        transforms.append(slicer.mrmlScene.AddNewNodeByClass("vtkMRMLLinearTransformNode"))
        matrix = np.eye(4)
        matrix[:2, 3] = shift
        slicer.util.updateTransformMatrixFromArray(transforms[-1], matrix)
    a_volume.SetAndObserveTransformNodeID(transforms[0].GetID())
    user.click(ready, ready.segment.apply)
    user.choose(ready.view.overlay, "None")
    user.choose(ready.view.labels, "Filled")
    moves = [lambda: None, lambda: a_volume.SetAndObserveTransformNodeID(transforms[1].GetID())]
    for move in (*moves, a_volume.HardenTransform):
        move()
        is_labelled = user.classes_seen(user.view().pixels()) > 0
        assert np.mean(is_labelled == (user.under_pixels(a_volume) > 0)) > 0.99
        overlay = user.under_pixels(ready.chosen.nodes.probabilities["WM"])
        assert not overlay[user.under_pixels(a_volume) == 0].any()
    assert not ready.chosen.nodes.is_edited


@pytest.mark.parametrize("harm", ["close", "delete"])
def test_losing_the_input_during_a_run_is_harmless(ready, a_volume, harm):
    user.settle(ready)
    folder = ready.logic.child.folder
    ready.segment.apply.click()
    user.wait_until(lambda: list(folder.rglob("*.npy")))
    slicer.mrmlScene.Clear(0) if harm == "close" else slicer.mrmlScene.RemoveNode(a_volume)
    user.settle(ready)
    assert slicer.util.getNodesByClass("vtkMRMLSegmentationNode") == []
    assert not folder.exists()
    assert not ready.segment.apply.enabled
    assert not ready.segment.cancel.enabled


def test_the_panel_outlives_the_deletion_of_any_part_of_a_result(
    applied, a_volume, tmp_path, monkeypatch, dialogs
):
    nodes = applied.chosen.nodes
    parts = [node for node in nodes.parts() if not node.IsA("vtkMRMLColorNode")]
    for node in (*parts, a_volume, nodes.segmentation):
        slicer.mrmlScene.RemoveNode(node)
        applied.enter()
        applied.view.opacity.value -= 0.01
        if node is a_volume:
            export_into(applied, tmp_path, monkeypatch)
            assert "deleted" in dialogs.pop().text
    assert applied.chosen.nodes is None
    assert list(tmp_path.iterdir()) == []


def test_adding_another_scene_keeps_the_selections(applied, a_volume, tmp_path):
    other = slicer.vtkMRMLScene()
    other.AddNewNodeByClass("vtkMRMLLinearTransformNode", "imported")
    assert other.Commit(str(tmp_path / "other.mrml"))
    nodes = applied.chosen.nodes
    slicer.mrmlScene.SetURL(str(tmp_path / "other.mrml"))
    assert slicer.mrmlScene.Import()
    assert slicer.util.getNode("imported")
    assert (applied.chosen.nodes, applied.segment.volume.currentNode()) == (nodes, a_volume)


def test_a_scene_that_version_0_1_saved_in_desktop_slicer_opens_whole(panel, tmp_path):
    slicer.util.loadScene(str(RELEASED / "scene-0.1.0.mrb"))
    user.settle(panel)
    edited, latest = panel.logic.results()
    assert (edited.is_edited, latest.is_edited, panel.chosen.nodes) == (True, False, latest)
    assert edited.volumes_ml == pytest.approx({"CSF": 149.504, "GM": 594.944, "WM": 611.328})
    assert "649.7" in panel.result.volumes.text
    assert (panel.weights.power.value, len(panel.weights.chart.bars)) == (4, 2)
    panel.logic.export(edited, tmp_path, report=True)
    assert "611.3" in (tmp_path / "target_report.html").read_text("utf-8")
