import json
import shutil
import stat
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import numpy as np
import psutil
import pytest
import qt
import slicer
from SimilarityEnsembleSlicer import dependencies
from slicer.util import arrayFromVolume
from walkthrough import user
from walkthrough.dialogs import answers

from SimilarityEnsembleLib.classes import Classes
from SimilarityEnsembleLib.members.file import member_bytes, read_member


def nodes_in_scene():
    return {node.GetID() for node in slicer.mrmlScene.GetNodes()}


def test_apply_draws_each_label_where_it_belongs(applied):
    user.choose(applied.view.overlay, "None")
    user.choose(applied.view.labels, "Filled")
    for name in ("Red", "Green", "Yellow"):
        seen = user.classes_seen(user.view(name).pixels())
        labels = user.under_pixels(applied.chosen.nodes.labelmap, name)
        assert set(labels.ravel()) >= {0, 2, 3}
        assert np.mean(seen == labels) > 0.98


def test_on_first_opening_the_sample_and_apply_are_enough(panel):
    assert panel.segment.models.currentText == "Starter"
    assert not panel.segment.apply.enabled
    user.click(panel, panel.segment.sample)
    user.click(panel, panel.segment.apply)
    nodes = panel.chosen.nodes
    assert nodes.quality["verdict"] != "unreliable"
    assert nodes.quality["verdict"] in panel.result.verdict.text.lower()
    counts = np.bincount(arrayFromVolume(nodes.labelmap).ravel())[1:]
    assert all(f"{count / 1000:.1f}" in panel.result.volumes.text for count in counts)
    assert {2, 3} <= set(user.classes_seen(user.view().pixels()).ravel())


def test_an_unreliable_verdict_stands_beside_every_volume(applied):
    nodes = applied.chosen.nodes
    record = nodes.record
    record["summary"]["quality"] |= {"verdict": "unreliable", "reasons": ["Not a brain."]}
    nodes.segmentation.SetAttribute("SimilarityEnsemble.Record", json.dumps(record))
    applied.enter()
    assert applied.result.verdict.text == "Verdict: Unreliable\nNot a brain."
    assert applied.result.volumes.text.count("unreliable") == 3


def test_progress_names_the_stages_while_the_event_loop_runs(ready):
    stages = set()
    ready.segment.apply.click()
    assert not ready.segment.apply.enabled
    user.wait_until(lambda: stages.add(ready.segment.progress.format) or ready.chosen.nodes)
    assert {"Fusing the forests", "Showing the result"} <= stages


def test_the_chosen_folder_shows_what_it_holds_and_is_remembered(ready, a_models_folder):
    user.settle(ready)
    assert "4 members (2 north, " in ready.segment.contents.text
    slicer.mrmlScene.Clear(0)
    assert ready.segment.folder.currentPath == str(a_models_folder)
    assert ready.segment.models.currentText == "My folder"
    assert qt.QSettings().value("SimilarityEnsemble/folder") == str(a_models_folder)


def test_advanced_options_start_folded_and_reach_the_engine(ready):
    assert ready.segment.advanced.collapsed
    ready.segment.seed.setValue(7)
    ready.segment.invert.click()
    user.click(ready, ready.segment.apply)
    settings = ready.chosen.nodes.summary["settings"]
    assert (settings["seed"], settings["invert"], settings["exact"]) == (7, True, False)


def shifted_half(volume, a_labelmap):
    """Half of the brain, stored 30 mm off and under a transform that puts it back."""
    half = arrayFromVolume(volume) > 0
    half[..., : half.shape[2] // 2] = False
    slicer.util.updateVolumeFromArray(a_labelmap, half.astype(np.uint8))
    a_labelmap.SetOrigin(np.add(a_labelmap.GetOrigin(), (30, 0, 0)))
    transform = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLLinearTransformNode")
    matrix = np.eye(4)
    matrix[0, 3] = -30
    slicer.util.updateTransformMatrixFromArray(transform, matrix)
    return half, transform


def test_a_labelmap_under_its_own_transform_is_the_mask(ready, a_volume, a_labelmap):
    half, transform = shifted_half(a_volume, a_labelmap)
    a_labelmap.SetAndObserveTransformNodeID(transform.GetID())
    ready.segment.mask.node.setCurrentNode(a_labelmap)
    user.click(ready, ready.segment.apply)
    assert np.array_equal(arrayFromVolume(ready.chosen.nodes.labelmap) > 0, half)


@pytest.mark.parametrize("role", ["mask", "exclude"])
def test_one_segment_under_its_own_transform_is_a_region(ready, a_volume, a_labelmap, role):
    half, transform = shifted_half(a_volume, a_labelmap)
    node = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLSegmentationNode")
    node.SetReferenceImageGeometryParameterFromVolumeNode(a_labelmap)
    for name, voxels in (("other", ~half), ("half", half)):
        user.paint(node, node.GetSegmentation().AddEmptySegment("", name), voxels, a_labelmap)
    node.SetAndObserveTransformNodeID(transform.GetID())
    selector = getattr(ready.segment, role)
    selector.node.setCurrentNode(node)
    user.choose(selector.segment, "half")
    user.click(ready, ready.segment.apply)
    expected = half if role == "mask" else (arrayFromVolume(a_volume) > 0) & ~half
    assert np.array_equal(arrayFromVolume(ready.chosen.nodes.labelmap) > 0, expected)


def test_a_deleted_mask_is_not_replaced_by_its_neighbour(ready, a_labelmap):
    slicer.mrmlScene.AddNewNodeByClass("vtkMRMLLabelMapVolumeNode")
    ready.segment.mask.node.setCurrentNode(a_labelmap)
    slicer.mrmlScene.RemoveNode(a_labelmap)
    assert ready.segment.mask.node.currentNode() is None
    assert ready.segment.mask.region[0] is None


def test_cancel_ends_the_whole_tree_and_removes_the_private_copies(ready):
    user.settle(ready)
    child, before = ready.logic.child, nodes_in_scene()
    launcher, folder = psutil.Process(child.process.pid), child.folder
    tree = [launcher, *launcher.children(recursive=True)]
    assert len(tree) >= 2
    ready.segment.apply.click()
    user.wait_until(lambda: list(folder.rglob("*.npy")))
    assert psutil.WINDOWS or stat.S_IMODE(folder.stat().st_mode) == 0o700
    ready.segment.cancel.click()

    def is_alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    user.wait_until(lambda: not any(map(is_alive, tree)))
    assert not folder.exists()
    assert nodes_in_scene() == before
    user.click(ready, ready.segment.apply)
    assert ready.chosen.nodes is not None
    assert list(child.folder.rglob("*.npy")) == []


def constant_image(panel, folder):
    arrayFromVolume(panel.segment.volume.currentNode())[:] = 5
    return "scan"


def empty_mask(panel, folder):
    mask = slicer.modules.volumes.logic().CreateAndAddLabelVolume(
        panel.segment.volume.currentNode(), "nothing"
    )
    panel.segment.mask.node.setCurrentNode(mask)
    return "empty"


def volume_without_voxels(panel, folder):
    node = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLScalarVolumeNode", "<b>blank")
    panel.segment.volume.setCurrentNode(node)
    return "<b>blank holds no image"


def empty_folder(panel, folder):
    for path in folder.iterdir():
        path.unlink()
    return "empty"


def damaged_member(panel, folder):
    path = next(folder.iterdir())
    path.write_bytes(path.read_bytes()[:500])
    return path.name


def mixed_recipes(panel, folder):
    user.choose(panel.segment.models, "Starter and my folder")
    return "Mixed recipes"


def mixed_classes(panel, folder):
    path = next(folder.iterdir())
    renamed = replace(read_member(path), classes=Classes({1: "fluid", 2: "grey", 3: "white"}))
    path.write_bytes(member_bytes(renamed))
    return "Mixed classes"


@pytest.mark.parametrize(
    "spoil",
    [
        *(constant_image, empty_mask, volume_without_voxels),
        *(empty_folder, damaged_member, mixed_recipes, mixed_classes),
    ],
)
def test_bad_input_gets_one_dialog_and_leaves_the_scene_alone(
    panel, a_volume, a_models_folder, tmp_path, dialogs, spoil
):
    folder = shutil.copytree(a_models_folder, tmp_path / "models")
    panel.segment.folder.currentPath = str(folder)
    user.settle(panel)
    cause, before = spoil(panel, folder), nodes_in_scene()
    user.click(panel, panel.segment.apply)
    dialog = dialogs.pop()
    assert cause in dialog.text
    assert dialog.textFormat == qt.Qt.PlainText
    assert not dialog.detailedText
    assert nodes_in_scene() == before
    assert list(panel.logic.child.folder.rglob("*.npy")) == []


def test_missing_packages_are_installed_after_one_question(ready, dialogs, monkeypatch):
    calls, installed = [], dependencies._installed

    def pip_install(arguments):
        calls.append((arguments[:-1], Path(arguments[-1]).read_text().split()))

    def is_installed(name):
        return None if name == "scikit-learn" and not calls else installed(name)

    user.settle(ready)
    ready.logic.close()
    monkeypatch.setattr(dependencies, "_installed", is_installed)
    monkeypatch.setattr(slicer.util, "pip_install", pip_install)
    answers.extend([False, True])
    user.click(ready, ready.segment.apply)
    assert "scikit-learn" in dialogs.pop().text
    assert (calls, ready.chosen.nodes) == ([], None)

    user.click(ready, ready.segment.apply)
    assert "scikit-learn" in dialogs.pop().text
    [(arguments, pins)] = calls
    assert arguments == ["scikit-learn>=1.5", "--constraint"]
    assert {f"{name}=={version(name)}" for name in ("numpy", "scipy", "SimpleITK")} <= set(pins)
    assert ready.chosen.nodes is not None
