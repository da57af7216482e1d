"""Stands in for qMRMLNodeComboBox."""

import qt
import slicer
import vtk

from .wrapped import WrappedWidget

CHANGED, REMOVING = "currentNodeChanged(vtkMRMLNode*)", "nodeAboutToBeRemoved(vtkMRMLNode*)"


class qMRMLNodeComboBox(WrappedWidget):
    """Lists the scene's nodes.

    Like the real one, it moves to a neighbour when its node goes, and empties and refills its
    list, signals included, once a scene has been imported.
    """

    SIGNALS = (CHANGED, REMOVING)
    nodeTypes = ()
    showChildNodeTypes = addEnabled = removeEnabled = True
    noneEnabled = showHidden = False
    noneDisplay = "None"

    def __init__(self):
        WrappedWidget.__init__(self)
        self._nodes, self._attributes = [], {}
        self._combo = qt.QComboBox()
        self._combo.currentIndexChanged.connect(lambda *_: self._emit(CHANGED, self.currentNode()))
        self._box.addWidget(self._combo)

    def addAttribute(self, nodeType, attributeName, attributeValue):
        self._attributes[nodeType] = attributeName, attributeValue

    def setMRMLScene(self, scene):
        if scene is None:
            for tag in self._tags:
                slicer.mrmlScene.RemoveObserver(tag)
            return

        def observe(event, handle):
            callback = vtk.calldata_type(vtk.VTK_OBJECT)(lambda _scene, _event, node: handle(node))
            return scene.AddObserver(event, callback, 10.0)

        if self.noneEnabled:
            self._nodes.append(None)
            self._combo.addItem(self.noneDisplay)
        for node in scene.GetNodes():
            self._add(node)
        self._tags = [
            observe(scene.NodeAddedEvent, self._add),
            observe(scene.NodeAboutToBeRemovedEvent, self._remove),
            scene.AddObserver(scene.EndImportEvent, self._refill, 10.0),
        ]

    def currentNode(self):
        index = self._combo.currentIndex
        return self._nodes[index] if index >= 0 else None

    def setCurrentNode(self, node):
        node = node if node in self._nodes else None
        self._combo.setCurrentIndex(self._nodes.index(node) if node in self._nodes else -1)

    def _refill(self, scene, _event):
        for node in filter(None, list(self._nodes)):
            self._remove(node)
        for node in scene.GetNodes():
            self._add(node)

    def _accepts(self, node):
        for kind in self.nodeTypes:
            if node.IsA(kind) if self.showChildNodeTypes else node.GetClassName() == kind:
                name, value = self._attributes.get(kind, ("", None))
                shown = self.showHidden or not node.GetHideFromEditors()
                return shown and (not name or node.GetAttribute(name) == value)
        return False

    def _add(self, node):
        if self._accepts(node):
            self._nodes.append(node)
            self._combo.addItem(node.GetName())

    def _remove(self, node):
        if node not in self._nodes:
            return
        self._emit(REMOVING, node)
        index = self._nodes.index(node)
        del self._nodes[index]
        self._combo.removeItem(index)
