"""Strokes, adding a member, and training a folder."""

from pathlib import Path
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from SimilarityEnsembleLib.atomic import SET_ASIDE
from SimilarityEnsembleLib.errors import InputError
from SimilarityEnsembleLib.options import DEFAULT_RECIPE, RECIPE_NAMES, STARTER

from ..operations import teaching
from ..scene.request import absolute
from ..scene.voxels import Node
from .activity import Activity
from .controls import Controls, button, line, row, section
from .ensemble_model import EnsembleModel
from .events import observe
from .parameters import Parameters
from .result_model import ResultModel


def _open_editor(segmentation: Node, volume: Node) -> None:
    segmentation.SetDisplayVisibility(True)
    slicer.util.selectModule("SegmentEditor")
    editor = slicer.util.getModuleWidget("SegmentEditor").editor
    editor.setSegmentationNode(segmentation)
    editor.setSourceVolumeNode(volume)
    editor.setActiveEffectByName("Paint")


class TeachSection:
    def __init__(
        self,
        layout: Any,
        controls: Controls,
        activity: Activity,
        ensemble: EnsembleModel,
        result: ResultModel,
    ) -> None:
        self._parameters, self._activity = controls.parameters, activity
        self._ensemble, self._result = ensemble, result
        self.correcting, form = section(layout, _("Correct and teach"), collapsed=True)
        tip = _("Open Segment Editor, to paint a few strokes of the right tissue.")
        self.paint = button(_("Paint strokes"), tip, self._paint)
        tip = _("Favour the members that agree with the strokes.")
        self.use_strokes = button(_("Reweight from strokes"), tip, self._use_strokes)
        form.addRow(row(self.paint, self.use_strokes))
        self.name = line(_("Shown in the chart. Do not identify a patient."), _("Name (optional)"))
        self.study = line(_("The scanner or protocol."), _("Study (optional)"))
        form.addRow(_("New member:"), row(self.name, self.study))
        tip = _("Open the result in Segment Editor.")
        self.edit = button(_("Edit segmentation"), tip, self._edit)
        tip = _("Train one member from this scan and its corrected segmentation, into my folder.")
        self.add = button(_("Add to ensemble"), tip, lambda: self._into_my_folder(self._add))
        form.addRow(row(self.edit, self.add))

        self.training, form = section(layout, _("Train from a manifest"), collapsed=True)
        tip = _("A CSV file with the columns image and labels.")
        self.manifest = controls.path(Parameters.manifest, tip, is_folder=False)
        tip = _("Preprocessing and features. Only the default can be used with the starter.")
        recipes = {name: name for name in RECIPE_NAMES}
        self.recipe = controls.choice(Parameters.recipe, tip, lambda: recipes)
        tip = _("A preset such as aseg, or a file that says what each label value means.")
        self.label_map = line(tip, _("1 CSF, 2 GM, 3 WM"))
        tip = _("Train the members that my folder lacks.")
        self.train = button(_("Train"), tip, lambda: self._into_my_folder(self._train))
        form.addRow(_("Manifest:"), self.manifest)
        form.addRow(_("Recipe:"), self.recipe)
        form.addRow(_("Label map:"), self.label_map)
        form.addRow(self.train)
        observe(self._refresh, self._parameters.changed, activity.changed, result.changed)

    def _paint(self) -> None:
        if nodes := self._result.nodes:
            _open_editor(teaching.strokes_of(nodes), nodes.volume)

    def _edit(self) -> None:
        if nodes := self._result.nodes:
            _open_editor(nodes.segmentation, nodes.volume)

    def _use_strokes(self) -> None:
        if nodes := self._result.nodes:
            self._parameters.similarity = "bag"
            self._result.update(similarity="bag", strokes=teaching.strokes_of(nodes))

    def _into_my_folder(self, work: Any) -> None:
        folder = self._parameters.folder or qt.QFileDialog.getExistingDirectory(
            self.add, _("Choose a folder for your own members")
        )
        if folder:
            self._activity.run(lambda: work(folder))

    async def _add(self, folder: str) -> None:
        activity, nodes = self._activity, self._result.nodes
        assert nodes is not None
        request, aside = nodes.request(), Path(absolute(folder), SET_ASIDE)
        aside_before = set(aside.glob("*"))
        await teaching.add_to_ensemble(
            activity.child,
            request.volume,
            nodes.segmentation,
            folder,
            like=request.models,
            mask=(request.mask, request.mask_segment),
            invert=request.settings.invert,
            contrast=request.settings.contrast,
            name=self.name.text.strip(),
            study=self.study.text.strip(),
        )
        self._ensemble.use(folder, with_starter=STARTER in request.models)
        activity.status = _("The member was added to {folder}. Apply uses it.").format(
            folder=folder
        )
        if set(aside.glob("*")) - aside_before:
            note = _("The earlier member of this scan was moved to {folder}.")
            activity.status += f" {note.format(folder=aside)}"

    async def _train(self, folder: str) -> None:
        activity, parameters = self._activity, self._parameters
        done = await teaching.train(
            activity.child,
            parameters.manifest,
            folder,
            recipe=parameters.recipe,
            label_map=self.label_map.text.strip() or None,
        )
        pooled = parameters.models == "both" and parameters.recipe == DEFAULT_RECIPE
        self._ensemble.use(folder, with_starter=pooled)
        added = _("Members added to {folder}: {count}.").format(count=done["added"], folder=folder)
        activity.status = " ".join([added, *done["notes"]])
        if done["failures"]:
            raise InputError("\n\n".join([added, _("These rows failed:"), *done["failures"][:10]]))

    def _refresh(self) -> None:
        nodes, is_idle = self._result.nodes, not self._activity.is_busy
        for control in (self.paint, self.use_strokes, self.edit, self.add):
            control.setEnabled(is_idle and nodes is not None and nodes.volume is not None)
        self.train.setEnabled(is_idle and bool(self._parameters.manifest))
