"""The job in the panel. Each step starts where the one before it ended."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk
import slicer
from slicer.util import arrayFromVolume

from . import dialogs, user
from .screen import drag_brush

STEPS = []


def step(function):
    STEPS.append(function)
    return function


@dataclass
class Visit:
    folder: Path
    scan: Path | None
    panel: Any = None

    @property
    def nodes(self):
        return self.panel.chosen.nodes

    @property
    def labels(self):
        return arrayFromVolume(self.nodes.labelmap).copy()

    @property
    def bars(self):
        return {bar.name: bar.weight for bar in self.panel.weights.chart.bars}

    def click(self, button, *answers):
        dialogs.answers.extend(answers)
        user.click(self.panel, button)

    def new_folder(self, name):
        (self.folder / name).mkdir()
        return self.folder / name

    def export(self, name):
        """Returns the labels' file and the summary."""
        self.click(self.panel.result.export, folder := self.new_folder(name))
        [labels], [summary] = folder.glob("*_dseg.nii.gz"), folder.glob("*_summary.json")
        return labels, json.loads(summary.read_text("utf-8"))


def _node_ids():
    return {node.GetID() for node in slicer.mrmlScene.GetNodes()}


def _drag_across(visit, value):
    """Paint a class along the middle row of the red view, from one side of the brain inwards."""
    labels = user.under_pixels(visit.nodes.labelmap)[::-1]
    y = int(np.nonzero(labels)[0].mean()) + 12 * (value - 2)
    left, *_, right = np.flatnonzero(labels[y])
    drag_brush(f"class-{value}", (int(left) + 5, y), (int(left + right) // 2, y))


@step
def open_the_module(visit):
    panel = visit.panel = user.open_panel()
    user.settle(panel)
    assert not panel.segment.apply.enabled
    if visit.scan:
        slicer.util.setSliceViewerLayers(slicer.util.loadVolume(str(visit.scan)), fit=True)
        user.settle(panel)
    else:
        visit.click(panel.segment.sample)
    assert panel.segment.apply.enabled
    assert panel.weights.power.value == 3


@step
def install_the_packages_and_apply(visit):
    panel = visit.panel
    if missing := panel.logic.missing_dependencies():
        visit.click(panel.segment.apply, False)
        assert all(name in dialogs.shown[0].text for name in missing)
        assert (panel.logic.missing_dependencies(), visit.nodes) == (missing, None)
        visit.click(panel.segment.apply, True)
        assert dialogs.shown.pop(0) == dialogs.shown.pop(0)
        print(f"Installed {', '.join(missing)}.")
    else:
        print("This Slicer has the packages already, so their installation is not tried.")
        visit.click(panel.segment.apply)
    assert visit.nodes, dialogs.shown or panel.segment.status.text
    assert visit.nodes.quality["verdict"] in panel.result.verdict.text.lower()
    assert panel.weights.chart.isVisible()
    assert visit.bars == visit.nodes.weights
    assert panel.weights.power.value == visit.nodes.summary["settings"]["power"]
    visit.export("panel")  # the driver compares these with the command line's


@step
def see_the_labels_and_the_overlay(visit):
    view, nodes = visit.panel.view, visit.nodes
    usual = user.view().pixels()
    user.choose(view.overlay, "None")
    bare = user.view().pixels()
    is_grey = user.under_pixels(nodes.probabilities["GM"]) > 0.9
    assert (bare != usual).any(axis=-1)[is_grey & (user.classes_seen(bare) == 0)].mean() > 0.9
    user.choose(view.labels, "Filled")
    for name in ("Red", "Green", "Yellow"):
        labels = user.under_pixels(nodes.labelmap, name)
        assert np.mean((user.classes_seen(user.view(name).pixels()) == labels)[labels > 0]) > 0.9
    user.choose(view.overlay, "GM probability")
    user.choose(view.labels, "Outline")


@step
def leave_and_come_back(visit):
    slicer.util.selectModule("SegmentEditor")
    user.let_layouts_settle()
    user.settle(user.open_panel())
    assert visit.bars == visit.nodes.weights


@step
def cancel(visit):
    panel, before, labels = visit.panel, _node_ids(), visit.labels
    folder = panel.logic.child.folder
    user.press(panel.segment.apply)
    user.wait_until(lambda: panel.segment.progress.value > 0)
    visit.click(panel.segment.cancel)
    assert panel.segment.status.text == "Cancelled."
    assert not folder.exists()
    assert _node_ids() == before
    assert np.array_equal(visit.labels, labels)


@step
def reweight(visit):
    before, labels = visit.bars, visit.labels
    heaviest = max(before, key=before.get)
    visit.panel.weights.power.value = 20
    user.settle(visit.panel)
    assert visit.bars[heaviest] > before[heaviest]
    user.point_at(visit.panel.weights.chart, heaviest, press=True, box=True)
    user.settle(visit.panel)
    assert visit.bars == visit.nodes.weights
    assert visit.bars[heaviest] == 0
    assert not np.array_equal(visit.labels, labels)


@step
def one_member(visit):
    weights = visit.panel.weights
    name = weights.chart.bars[3].name
    user.point_at(weights.chart, name, press=True)
    user.settle(visit.panel)
    assert f"{name} alone" in weights.hint.text
    differs = user.under_pixels(visit.nodes.node("disagreement")) > 0
    assert user.is_colour(user.view().pixels(), "#2B0A78")[differs].mean() > 0.8


@step
def paint_strokes(visit):
    user.point_at(visit.panel.weights.chart, visit.panel.weights.chart.picked, press=True)
    user.settle(visit.panel)
    visit.click(visit.panel.teach.paint)
    for value in (2, 3):
        _drag_across(visit, value)


@step
def reweight_from_strokes(visit):
    before = visit.bars
    visit.click(user.open_panel().teach.use_strokes)
    assert visit.nodes.input("strokes")
    assert visit.bars == visit.nodes.weights != before
    assert not visit.nodes.is_edited


@step
def edit(visit):
    before = visit.labels
    visit.click(visit.panel.teach.edit)
    _drag_across(visit, 3)
    user.settle(user.open_panel())
    changed = visit.labels != before
    assert changed.any()
    assert (visit.labels[changed] == 3).all()
    assert "edited" in visit.panel.result.volumes.text
    assert visit.nodes.volumes_ml["WM"] > visit.nodes.summary["volumes_ml"]["WM"]


@step
def export(visit):
    labels, summary = visit.export("edited")
    assert np.array_equal(sitk.GetArrayFromImage(sitk.ReadImage(labels)), visit.labels)
    assert (summary["edited"], summary["volumes_ml"]) == (True, visit.nodes.volumes_ml)


@step
def report(visit):
    visit.click(visit.panel.result.report, path := visit.folder / "report.html")
    assert f"{visit.nodes.volumes_ml['WM']:.1f}" in path.read_text("utf-8")


@step
def add_to_ensemble(visit):
    panel, edited, labels = visit.panel, visit.nodes, visit.labels
    panel.teach.name.setText("our scanner")
    visit.click(panel.teach.add, folder := visit.new_folder("members"))
    assert len(list(folder.glob("*.member"))) == 1
    visit.click(panel.weights.reset)
    visit.click(panel.segment.apply)
    assert max(visit.bars, key=visit.bars.get) == "our scanner"
    assert visit.nodes != edited
    assert np.array_equal(arrayFromVolume(edited.labelmap), labels)


@step
def save_and_reload_the_scene(visit):
    panel, path = visit.panel, str(visit.folder / "scene.mrb")

    def shown():
        results = {
            r.segmentation.GetName(): (r.is_edited, r.volumes_ml) for r in panel.logic.results()
        }
        return results, visit.bars, panel.result.volumes.text, panel.segment.folder.currentPath

    before, labels = shown(), visit.labels
    assert slicer.util.saveScene(path)
    slicer.mrmlScene.Clear(0)
    user.settle(panel)
    assert (visit.nodes, visit.bars) == (None, {})
    slicer.util.loadScene(path)
    user.settle(panel)
    assert shown() == before
    assert np.array_equal(visit.labels, labels)
    assert {2, 3} <= set(user.classes_seen(user.view().pixels()).ravel())
    user.point_at(panel.weights.chart, "our scanner", press=True, box=True)
    user.settle(panel)
    assert visit.bars == visit.nodes.weights != before[1]
