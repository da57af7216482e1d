"""Stands in for the main window and the modules that it shows."""

import importlib.util
import sys
from functools import cache
from types import SimpleNamespace

import qt
import slicer


class ScriptedWidget(qt.QWidget):
    """Stands in for qSlicerScriptedLoadableModuleWidget."""

    def self(self):
        return self._widget


class Module:
    """Stands in for qSlicerScriptedLoadableModule: its Qt properties and no others."""

    __slots__ = (
        *("path", "title", "categories", "contributors", "dependencies"),
        *("helpText", "acknowledgementText", "icon", "widgetRepresentation"),
    )

    def __init__(self, make_widget):
        @cache
        def represent():
            parent = ScriptedWidget()
            parent._layout = qt.QVBoxLayout(parent)
            parent._widget = make_widget(parent)
            parent._widget.setup()
            return parent

        self.widgetRepresentation = represent


class SegmentEditor:
    """Stands in for that module's widget and its `editor`, and keeps what it was told."""

    def __init__(self, parent):
        self.editor, self._told = self, {}

    def setup(self):
        pass

    enter = setup

    def setSegmentationNode(self, node):
        self._told["segmentation"] = node

    def setSourceVolumeNode(self, node):
        self._told["volume"] = node

    def setActiveEffectByName(self, name):
        self._told["effect"] = name


class MainWindow(qt.QScrollArea):
    """No more than the module panel."""

    def __init__(self):
        qt.QScrollArea.__init__(self)
        self.setObjectName("qSlicerMainWindow")
        self.setWidgetResizable(True)
        self._contents, self._taken = qt.QWidget(), []
        self._column = qt.QVBoxLayout(self._contents)
        self.setWidget(self._contents)
        self.resize(500, 800)
        self.show()
        self._selector = SimpleNamespace(selectModule=self._select, selectedModule="")

    def moduleSelector(self):
        return self._selector

    def _select(self, name):
        if name != self._selector.selectedModule:
            self._selector.selectedModule = name
            shown = slicer.util.getModule(name).widgetRepresentation()
            if item := self._column.takeAt(0):
                self._taken.append(item)  # Slicer never deletes it, and stale heights follow
                item.widget().hide()
                item.widget().setParent(None)
            self._column.addWidget(shown)
            shown.show()
            shown.self().enter()


def load_module(path):
    """Load a scripted module's file as Slicer's factory does. Returns the Python module."""
    sys.path.append(str(path.parent))
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = sys.modules[path.stem] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    parent = slicer.app._modules[path.stem] = Module(getattr(module, f"{path.stem}Widget"))
    parent.path = str(path)
    setattr(slicer.modules, f"{path.stem}Instance", getattr(module, path.stem)(parent))
    return module
