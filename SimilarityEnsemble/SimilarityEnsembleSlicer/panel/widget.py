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
from .controls import label
from .result_section import ResultSection
from .runner import Runner
from .segment_section import SegmentSection
from .state import Section, State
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
        state = self.state = State(self.logic)
        self.segment = SegmentSection(state, self.layout)
        self.result = ResultSection(state, self.layout)
        self.view = ViewSection(state, self.layout)
        self.weights = WeightsSection(state, self.layout)
        self.teach = TeachSection(state, self.layout, self.segment)
        sections: list[Section] = [self.segment, self.result, self.view, self.weights, self.teach]
        state.sections += sections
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
        for runner in (self.state.runner, self.segment.describer, self._forgetter):
            runner.drop()
        self.state.controls.release_scene()
        self.logic.close()

    def _refresh(self) -> None:
        if not slicer.mrmlScene.IsBatchProcessing():
            self.state.refresh()

    def _on_batch(self, *_event: Any) -> None:
        self.state.parameters.is_suspended = True

    def _on_other_scene(self, *_event: Any) -> None:
        self.state.parameters.is_suspended = False
        for node in list(slicer.mrmlScene.GetNodes()):
            self._watch(node)
        self._refresh()

    @vtk.calldata_type(vtk.VTK_OBJECT)
    def _on_added(self, _scene: Any, _event: str, node: Node) -> None:
        if not slicer.mrmlScene.IsBatchProcessing() and self._watch(node):
            self.settling.start()
            if self.state.parameters["volume"] is node:
                self.state.parameters.show()
                self.segment.refresh()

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
            if self.state.parameters["volume"] is None and not node.GetHideFromEditors():
                self.state.parameters["volume"] = node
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
        state, nodes = self.state, self.state.result
        needed = [state.parameters["volume"]] if state.is_locked else []
        if nodes and not state.is_locked:
            needed += [nodes.segmentation, nodes.volume]
        if any(node is other for other in needed):
            state.cancel()
        self.settling.start()

    def _on_close(self, *_event: Any) -> None:
        state = self.state
        state.cancel()
        state.status = ""
        if state.child.holds:
            self._forgetter.start(forget(state.child))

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
