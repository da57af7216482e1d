"""Inputs, the ensemble, Apply, progress and Cancel."""

from collections import Counter
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from SimilarityEnsembleLib.options import CONTRASTS, STARTER

from ..logic import SimilarityEnsembleLogic
from ..scene.request import Changes
from ..scene.voxels import Node
from ..tasks import News
from .activity import Activity
from .binding import NodeParameter, Parameter
from .controls import LABEL_KINDS, Controls, button, label, option_help, row, say, section
from .ensemble_model import EnsembleModel
from .events import observe
from .parameters import Parameters
from .result_model import ResultModel
from .runner import show_error


class RegionSelector:
    """A labelmap, or a segmentation and one of its segments."""

    def __init__(
        self, controls: Controls, node: NodeParameter, segment: Parameter[str], tip: str, none: str
    ) -> None:
        self._parameters, self._node, self._segment = controls.parameters, node, segment
        self.node = controls.nodes(node, LABEL_KINDS, tip, none)
        self.segment = controls.choice(segment, _("Which segment."), self._items)
        self.layout = row(self.node, self.segment)
        self._parameters.when_edited(lambda: segment.write(self._parameters, ""), node)

    def _items(self) -> dict[str, str]:
        node, items = self._node.read(self._parameters), {"": _("All segments")}
        is_segmentation = bool(node and node.IsA("vtkMRMLSegmentationNode"))
        self.segment.setVisible(is_segmentation)
        if is_segmentation:
            segments = node.GetSegmentation()
            items |= {key: segments.GetSegment(key).GetName() for key in segments.GetSegmentIDs()}
        return items

    @property
    def region(self) -> tuple[Node, str]:
        return self._node.read(self._parameters), self._segment.read(self._parameters)


class SegmentSection:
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
        _box, form = section(layout, _("Segment"))

        tip = _("A brain MRI of any common contrast, with or without the skull.")
        kinds = ["vtkMRMLScalarVolumeNode"]
        self.volume = controls.nodes(Parameters.volume, kinds, tip, _("Choose a scan"))
        self.sample = button(_("Load sample"), _("Load the Colin27 T1 scan."), self._load_sample)
        form.addRow(_("Volume:"), row(self.volume, self.sample, stretch_first=True))
        tip = _("The region to segment. Without one, the brain is found automatically.")
        self.mask = RegionSelector(
            controls, Parameters.mask, Parameters.mask_segment, tip, _("Automatic")
        )
        form.addRow(_("Brain mask:"), self.mask.layout)

        choices = {
            STARTER: _("Starter"),
            "folder": _("My folder"),
            "both": _("Starter and my folder"),
        }
        tip = _("The forests to segment with. The starter comes with the extension.")
        self.models = controls.choice(Parameters.models, tip, lambda: choices)
        tip = _("A folder of forests of your own. New members are saved here too.")
        self.folder = controls.path(Parameters.folder, tip, is_folder=True)
        self.contents = label()
        tip = _("Show the engine's last output.")
        self.details = button(_("Details..."), tip, self._show_failure)
        form.addRow(_("Ensemble:"), self.models)
        form.addRow(_("My folder:"), self.folder)
        form.addRow(self.contents)
        form.addRow(self.details)
        self._add_advanced(form, controls)

        self.apply = button(_("Apply"), _("Segment the volume."), lambda: activity.run(self._apply))
        self.cancel = button(_("Cancel"), _("Stop. The scene stays as it is."), activity.cancel)
        self.progress, self.status = qt.QProgressBar(), label()
        form.addRow(row(self.apply, self.cancel, stretch_first=True))
        form.addRow(self.progress)
        form.addRow(self.status)
        observe(self._refresh, self._parameters.changed, activity.changed)
        ensemble.changed.connect(self._show_ensemble)
        activity.heard.connect(self._show_progress)

    def _add_advanced(self, layout: Any, controls: Controls) -> None:
        self.advanced, form = section(layout, _("Advanced"), collapsed=True)
        tip = _("A region, such as a lesion, that gets no tissue at all.")
        self.exclude = RegionSelector(
            controls, Parameters.exclude, Parameters.exclude_segment, tip, _("Nothing")
        )
        form.addRow(_("Exclude:"), self.exclude.layout)
        contrasts = {"": _("Recognise it"), **{name: name for name in CONTRASTS}}
        tip = option_help(Parameters.contrast)
        self.contrast = controls.choice(Parameters.contrast, tip, lambda: contrasts)
        tip = option_help(Parameters.force)
        self.force = controls.check(Parameters.force, _("Force"), tip)
        form.addRow(_("Contrast:"), row(self.contrast, self.force, stretch_first=True))
        texts = {Parameters.invert: _("Invert intensities"), Parameters.exact: _("Exact fusion")}
        self.invert, self.exact = (controls.check(p, texts[p], option_help(p)) for p in texts)
        form.addRow(row(self.invert, self.exact))
        self.seed = controls.whole_number(Parameters.seed, option_help(Parameters.seed))
        form.addRow(_("Seed:"), self.seed)

    def _load_sample(self) -> None:
        volume = self._parameters.volume = SimilarityEnsembleLogic.load_sample()
        slicer.util.setSliceViewerLayers(background=volume, fit=True)
        self._parameters.changed.emit()

    async def _apply(self) -> None:
        parameters = self._parameters
        options = Changes(
            **parameters.weight_settings(),
            invert=parameters.invert,
            exact=parameters.exact,
            seed=parameters.seed,
            contrast=parameters.contrast or None,
            force=parameters.force,
            mask=self.mask.region,
            exclude=self.exclude.region,
            reference=parameters.reference if parameters.similarity == "supervised" else None,
        )
        await self._result.segment(self._ensemble.folders(), **options)

    def _show_ensemble(self) -> None:
        ensemble = self._ensemble
        if ensemble.error:
            say(self.contents, str(ensemble.error))
        elif ensemble.contents:
            say(self.contents, _listing(ensemble.contents))
        elif ensemble.reader.is_busy:
            say(self.contents, _("Reading the ensemble..."))
        else:
            say(self.contents, _("Apply will first ask to install some Python packages."))
        self.details.setVisible(ensemble.has_failed)

    def _show_failure(self) -> None:
        if self._ensemble.error:
            show_error(self._ensemble.error)

    def _show_progress(self, news: News) -> None:
        if "stage" in news:
            self.progress.setFormat(_(news["stage"]))
            self.progress.setValue(round(100 * news["fraction"]))

    def _refresh(self) -> None:
        is_busy = self._activity.is_busy
        self.apply.setEnabled(self._parameters.volume is not None and not is_busy)
        self.cancel.setEnabled(is_busy)
        # It keeps its place, or the p slider would jump from under the mouse during a drag.
        self.progress.setEnabled(is_busy)
        if not is_busy:
            self.progress.setFormat("")
            self.progress.setValue(0)
        say(self.status, self._activity.status)


def _listing(ensemble: dict[str, Any]) -> str:
    studies = Counter(member["study"] or _("no study") for member in ensemble["members"])
    return _("{count} members ({studies}). Classes: {classes}. Recipe: {recipe}.").format(
        count=len(ensemble["members"]),
        studies=", ".join(f"{count} {study}" for study, count in studies.most_common(6))
        + (", ..." if len(studies) > 6 else ""),
        classes=", ".join(ensemble["classes"].values()),
        recipe=ensemble["recipe"],
    )
