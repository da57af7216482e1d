"""Inputs, the ensemble, Apply, progress and Cancel."""

from collections import Counter
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from SimilarityEnsembleLib.errors import InputError
from SimilarityEnsembleLib.options import STARTER

from ..operations import segmenting
from ..scene.voxels import Node
from ..tasks import News
from .controls import OPTIONS, button, label, option_help, row, say, section
from .runner import Runner, show_error
from .state import WEIGHT_SETTINGS, Section, State

LABEL_KINDS = ["vtkMRMLLabelMapVolumeNode", "vtkMRMLSegmentationNode"]
REMEMBERED = {"models": STARTER, "folder": ""}


def _remembered(name: str) -> str:
    return slicer.util.settingsValue(f"SimilarityEnsemble/{name}", REMEMBERED[name])


class RegionSelector:
    """A labelmap, or a segmentation and one of its segments."""

    def __init__(self, state: State, name: str, tip: str, none: str) -> None:
        self._parameters, self._name = state.parameters, name
        self.node = state.controls.nodes(name, LABEL_KINDS, tip, none)
        self.segment = state.controls.choice(
            f"{name}_segment", "", _("Which segment."), self._items
        )
        self.layout = row(self.node, self.segment)

    def _items(self) -> dict[str, str]:
        node, items = self._parameters[self._name], {"": _("All segments")}
        is_segmentation = bool(node and node.IsA("vtkMRMLSegmentationNode"))
        self.segment.setVisible(is_segmentation)
        if is_segmentation:
            segments = node.GetSegmentation()
            items |= {key: segments.GetSegment(key).GetName() for key in segments.GetSegmentIDs()}
        return items

    @property
    def region(self) -> tuple[Node, str]:
        return self._parameters[self._name], self._parameters[f"{self._name}_segment"]


class SegmentSection(Section):
    def __init__(self, state: State, layout: Any) -> None:
        self._state, controls = state, state.controls
        self.describer = Runner(on_end=self._described)
        self._described_models: list[str] | None = None
        _box, form = section(layout, _("Segment"))

        tip = _("A brain MRI of any common contrast, with or without the skull.")
        self.volume = controls.nodes("volume", ["vtkMRMLScalarVolumeNode"], tip, _("Choose a scan"))
        self.sample = button(_("Load sample"), _("Load the Colin27 T1 scan."), self._load_sample)
        form.addRow(_("Volume:"), row(self.volume, self.sample, stretch_first=True))
        tip = _("The region to segment. Without one, the brain is found automatically.")
        self.mask = RegionSelector(state, "mask", tip, _("Automatic"))
        form.addRow(_("Brain mask:"), self.mask.layout)

        choices = {
            STARTER: _("Starter"),
            "folder": _("My folder"),
            "both": _("Starter and my folder"),
        }
        tip = _("The forests to segment with. The starter comes with the extension.")
        self.models = controls.choice("models", lambda: _remembered("models"), tip, lambda: choices)
        tip = _("A folder of forests of your own. New members are saved here too.")
        self.folder = controls.path("folder", lambda: _remembered("folder"), tip, is_folder=True)
        self.contents = label()
        self._failure: Exception | None = None
        tip = _("Show the engine's last output.")
        self.details = button(_("Details..."), tip, self._show_failure)
        form.addRow(_("Ensemble:"), self.models)
        form.addRow(_("My folder:"), self.folder)
        form.addRow(self.contents)
        form.addRow(self.details)
        self._add_advanced(form)

        self.apply = button(_("Apply"), _("Segment the volume."), self._apply)
        self.cancel = button(_("Cancel"), _("Stop. The scene stays as it is."), state.cancel)
        self.progress, self.status = qt.QProgressBar(), label()
        form.addRow(row(self.apply, self.cancel, stretch_first=True))
        form.addRow(self.progress)
        form.addRow(self.status)

    def _add_advanced(self, layout: Any) -> None:
        controls = self._state.controls
        self.advanced, form = section(layout, _("Advanced"), collapsed=True)
        tip = _("A region, such as a lesion, that gets no tissue at all.")
        self.exclude = RegionSelector(self._state, "exclude", tip, _("Nothing"))
        form.addRow(_("Exclude:"), self.exclude.layout)
        self.invert, self.exact = (
            controls.check(name, bool(OPTIONS[name].default), text, option_help(name))
            for name, text in (("invert", _("Invert intensities")), ("exact", _("Exact fusion")))
        )
        form.addRow(row(self.invert, self.exact))
        self.seed = controls.whole_number("seed", OPTIONS["seed"].default, option_help("seed"))
        form.addRow(_("Seed:"), self.seed)

    def chosen_models(self) -> list[str]:
        mode, folder = self._state.parameters["models"], self._state.parameters["folder"]
        if mode != STARTER and not folder.strip():
            raise InputError(_("No folder is chosen. Choose one under My folder."))
        return {STARTER: [STARTER], "folder": [folder], "both": [STARTER, folder]}[mode]

    def _load_sample(self) -> None:
        volume = self._state.parameters["volume"] = self._state.logic.load_sample()
        slicer.util.setSliceViewerLayers(background=volume, fit=True)
        self._state.refresh()

    def _apply(self) -> None:
        self._state.run(self._segment)

    async def _segment(self) -> None:
        state, parameters = self._state, self._state.parameters
        options = {name: parameters[name] for name in (*WEIGHT_SETTINGS, "invert", "exact", "seed")}
        options |= {"mask": self.mask.region, "exclude": self.exclude.region}
        if options["similarity"] == "supervised":
            options["reference"] = parameters["reference"]
        volume, before = parameters["volume"], state.result
        is_another_scan = before is None or before.volume is not volume
        nodes = await segmenting.segment(
            state.child, volume, self.chosen_models(), into=before, **options
        )
        parameters["member"] = ""
        state.adopt(nodes)
        if self._failure:  # the engine has recovered since
            self.describe()
        if is_another_scan:
            slicer.util.setSliceViewerLayers(fit=True)
        await state.catch_up()

    def describe(self) -> None:
        """Say what the folders hold. This also starts the child, ahead of the first Apply."""
        state = self._state
        state.ensemble = self._failure = None
        self._described_models = [state.parameters[name] for name in REMEMBERED]
        if state.child.process is None and state.logic.missing_dependencies():
            say(self.contents, _("Apply will first ask to install some Python packages."))
        else:
            say(self.contents, _("Reading the ensemble..."))
            self.describer.start(self._describe())

    async def _describe(self) -> None:
        found = await segmenting.describe(self._state.child, self.chosen_models())
        self._state.ensemble = found
        studies = Counter(member["study"] or _("no study") for member in found["members"])
        text = _("{count} members ({studies}). Classes: {classes}. Recipe: {recipe}.").format(
            count=len(found["members"]),
            studies=", ".join(f"{count} {study}" for study, count in studies.most_common(6))
            + (", ..." if len(studies) > 6 else ""),
            classes=", ".join(found["classes"].values()),
            recipe=found["recipe"],
        )
        say(self.contents, text)

    def _described(self, error: Exception | None) -> None:
        if error:
            say(self.contents, str(error))
            self._failure = None if isinstance(error, InputError) else error
        self._state.refresh()

    def _show_failure(self) -> None:
        if self._failure:
            show_error(self._failure)

    def remember(self) -> None:
        for name in REMEMBERED:
            qt.QSettings().setValue(f"SimilarityEnsemble/{name}", self._state.parameters[name])

    def changed(self, name: str) -> None:
        parameters = self._state.parameters
        if name in ("mask", "exclude"):
            parameters[f"{name}_segment"] = ""
        if name == "folder":
            if not parameters["folder"]:
                parameters["models"] = STARTER
            elif parameters["models"] == STARTER:
                parameters["models"] = "folder"
        if name in REMEMBERED:
            self.remember()
        if name in ("packages", "child"):
            self.describe()

    def heard(self, news: News) -> None:
        if "stage" in news:
            self.progress.setFormat(_(news["stage"]))
            self.progress.setValue(round(100 * news["fraction"]))

    def refresh(self) -> None:
        state = self._state
        if self._described_models != [state.parameters[name] for name in REMEMBERED]:
            self.describe()
        is_busy = state.runner.is_busy
        self.apply.setEnabled(state.parameters["volume"] is not None and not is_busy)
        self.cancel.setEnabled(is_busy)
        # It keeps its place, or the p slider would jump from under the mouse during a drag.
        self.progress.setEnabled(is_busy)
        if not is_busy:
            self.progress.setFormat("")
            self.progress.setValue(0)
        say(self.status, state.status)
        self.details.setVisible(self._failure is not None)
