"""The panel: its sections, and how they follow the scene."""

from typing import Any

import qt
import slicer
import vtk
from slicer.i18n import tr as _
from slicer.ScriptedLoadableModule import ScriptedLoadableModuleWidget
from slicer.util import VTKObservationMixin

from SimilarityEnsembleLib.resources import RESOURCES

from ..logic import SimilarityEnsembleLogic
from ..operations.sending import forget
from ..scene.publish import follow_transform
from ..scene.request import MADE_HERE
from ..scene.result_nodes import ResultNodes
from ..scene.voxels import Node
from .activity import Activity
from .controls import Controls, label
from .ensemble_model import EnsembleModel
from .events import observe
from .parameters import Parameters
from .result_model import ResultModel
from .result_section import ResultSection
from .runner import Runner
from .segment_section import SegmentSection
from .teach_section import TeachSection
from .view_section import ViewSection
from .weights_section import WeightsSection

ICON = RESOURCES / "Icons" / "SimilarityEnsemble.png"
SETTLE_MS = 400  # counting the volumes after every dab of the brush would slow painting


class SimilarityEnsembleWidget(ScriptedLoadableModuleWidget, VTKObservationMixin):
    def __init__(self, parent: Any = None) -> None:
        VTKObservationMixin.__init__(self)
        ScriptedLoadableModuleWidget.__init__(self, parent)

    def setup(self) -> None:
        ScriptedLoadableModuleWidget.setup(self)
        self.logic = SimilarityEnsembleLogic()
        parameters = self.parameters = Parameters(self.logic.getParameterNode)
        activity = self.activity = Activity(self.logic)
        ensemble = self.ensemble = EnsembleModel(parameters, self.logic)
        chosen = self.chosen = ResultModel(parameters, activity)
        activity.engine_renewed.connect(ensemble.read)
        chosen.weighed.connect(ensemble.read_if_failed)  # the engine has recovered
        # Tasks set parameters too, and some controls list what the result or the ensemble has.
        observe(parameters.show, activity.changed, ensemble.changed, chosen.changed, chosen.weighed)
        controls = self._controls = Controls(parameters)
        self.segment = SegmentSection(self.layout, controls, activity, ensemble, chosen)
        self.result = ResultSection(self.layout, controls, activity, chosen)
        self.view = ViewSection(self.layout, controls, chosen)
        self.weights = WeightsSection(self.layout, controls, activity, ensemble, chosen)
        self.teach = TeachSection(self.layout, controls, activity, ensemble, chosen)
        self.layout.addWidget(label(_("Research software, not a medical device.")))
        self.layout.addStretch(1)

        self._forgetter = Runner()
        self.settling = qt.QTimer()
        self.settling.setSingleShot(True)
        self.settling.setInterval(SETTLE_MS)
        self.settling.timeout.connect(self._refresh)
        scene = slicer.mrmlScene
        self.addObserver(scene, scene.StartCloseEvent, self._on_close)
        self.addObserver(scene, scene.StartBatchProcessEvent, self._on_batch, priority=100.0)
        self.addObserver(scene, scene.EndBatchProcessEvent, self._on_other_scene, priority=-100.0)
        self.addObserver(scene, scene.NodeAddedEvent, self._on_added)
        self.addObserver(scene, scene.NodeAboutToBeRemovedEvent, self._on_removing, priority=100.0)
        if crosshair := scene.GetFirstNodeByClass("vtkMRMLCrosshairNode"):
            self.addObserver(crosshair, crosshair.CursorPositionModifiedEvent, self._on_cursor)
        self._on_other_scene()

    def enter(self) -> None:
        self._refresh()

    def cleanup(self) -> None:
        self.removeObservers()
        self.settling.stop()
        for runner in (self.activity, self.ensemble.reader, self._forgetter):
            runner.drop()
        self._controls.release_scene()
        self.logic.close()

    def _refresh(self) -> None:
        if not slicer.mrmlScene.IsBatchProcessing():
            self.parameters.changed.emit()
            self.chosen.follow_scene()

    def _on_batch(self, *_event: Any) -> None:
        self.parameters.is_suspended = True

    def _on_other_scene(self, *_event: Any) -> None:
        self.parameters.is_suspended = False
        for node in list(slicer.mrmlScene.GetNodes()):
            self._watch(node)
        self._refresh()

    @vtk.calldata_type(vtk.VTK_OBJECT)
    def _on_added(self, _scene: Any, _event: str, node: Node) -> None:
        if not slicer.mrmlScene.IsBatchProcessing() and self._watch(node):
            self.settling.start()
            if self.parameters.volume is node:
                self.parameters.changed.emit()

    def _watch(self, node: Node) -> bool:
        """Observe a scan or a segmentation. The first scan becomes the input."""
        if node.IsA("vtkMRMLSegmentationNode"):
            names = (
                "SourceRepresentationModified",
                "SegmentAdded",
                "SegmentRemoved",
                "SegmentModified",
            )
            events = {getattr(slicer.vtkSegmentation, name): self._on_edited for name in names}
        elif node.GetClassName() == "vtkMRMLScalarVolumeNode" and not node.GetAttribute(MADE_HERE):
            events = {node.TransformModifiedEvent: self._on_moved}
            if self.parameters.volume is None and not node.GetHideFromEditors():
                self.parameters.volume = node
        else:
            return False
        for event, method in events.items():
            if not self.hasObserver(node, event, method):
                self.addObserver(node, event, method)
        return True

    @vtk.calldata_type(vtk.VTK_OBJECT)
    def _on_removing(self, _scene: Any, _event: str, node: Node) -> None:
        for observed, event, method, *_rest in self.Observations:
            if observed is node:
                self.removeObserver(node, event, method)
        if slicer.mrmlScene.IsClosing():
            return
        activity, nodes = self.activity, self.chosen.nodes
        needed = [self.parameters.volume] if activity.is_locked else []
        if nodes and not activity.is_locked:
            needed += [nodes.segmentation, nodes.volume]
        if any(node is other for other in needed):
            activity.cancel()
        self.settling.start()

    def _on_close(self, *_event: Any) -> None:
        activity = self.activity
        activity.cancel()
        activity.status = ""
        if activity.child.holds:
            self._forgetter.start(forget(activity.child))

    def _on_edited(self, *_event: Any) -> None:
        self.settling.start()

    def _on_moved(self, volume: Node, _event: str) -> None:
        if not slicer.mrmlScene.IsBatchProcessing():
            for nodes in ResultNodes.all():
                if nodes.volume is volume:
                    follow_transform(nodes)

    def _on_cursor(self, crosshair: Node, _event: str) -> None:
        if self.view.probe.isVisible():
            self.view.follow_cursor(crosshair)
