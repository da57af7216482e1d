"""Stands in for `slicer.app` and `slicer.modules`, around a real scene and real module logics."""

import importlib.util
import os
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import qt
import slicer

from .views import LayoutManager

LOGICS = {
    "Colors": "vtkSlicerColorLogic",
    "Volumes": "vtkSlicerVolumesLogic",
    "Segmentations": "vtkSlicerSegmentationsModuleLogic",
}


class Module:
    """Stands in for qSlicerScriptedLoadableModule: its Qt properties and no others."""

    __slots__ = (
        *("path", "title", "categories", "contributors", "dependencies"),
        *("helpText", "acknowledgementText", "icon"),
    )


class ScriptedWidget(qt.QWidget):
    """Stands in for qSlicerScriptedLoadableModuleWidget."""

    def self(self):
        return self._widget


class SegmentEditor:
    """Stands in for qMRMLSegmentEditorWidget, and keeps what it was told."""

    def __init__(self):
        self._told = {}

    def setSegmentationNode(self, node):
        self._told["segmentation"] = node

    def setSourceVolumeNode(self, node):
        self._told["volume"] = node

    def setActiveEffectByName(self, name):
        self._told["effect"] = name


class Application:
    applicationName = "Slicer"

    def __init__(self, window):
        slicer.app = self
        self._home = tempfile.TemporaryDirectory()
        self.temporaryPath = self._home.name
        self._status = self._selected_module = None
        self._options = SimpleNamespace(runPythonAndExit=False)
        self._start_settings()
        self._start_scene()
        self._layouts = LayoutManager() if window else None
        self._windows = [self._main_window()] if window else []

        editor = ScriptedWidget()
        editor._widget = SimpleNamespace(editor=SegmentEditor())
        self._modules = {"SegmentEditor": SimpleNamespace(widgetRepresentation=lambda: editor)}
        slicer.qSlicerScriptedLoadableModuleWidget = ScriptedWidget

        # The application puts its Python launcher on the path, and so does this.
        launcher = Path(self._home.name, "PythonSlicer.bat" if os.name == "nt" else "PythonSlicer")
        python = f'"{sys.executable}"{" -S" * sys.flags.no_site}'
        call = "@{} %*" if os.name == "nt" else '#!/bin/sh\n{} "$@"\nexit $?\n'
        launcher.write_text(call.format(python))
        launcher.chmod(0o700)
        os.environ["PATH"] = self._home.name + os.pathsep + os.environ["PATH"]

    def _start_settings(self):
        qt.QCoreApplication.setOrganizationName("TestHost")
        qt.QSettings.setDefaultFormat(qt.QSettings.IniFormat)
        qt.QSettings.setPath(qt.QSettings.IniFormat, qt.QSettings.UserScope, self._home.name)

    def _start_scene(self):
        scene = slicer.mrmlScene = slicer.vtkMRMLScene()
        files = slicer.vtkDataIOManager()
        files.SetCacheManager(slicer.vtkCacheManager())
        files.GetCacheManager().SetRemoteCacheDirectory(str(Path(self._home.name, "cache")))
        scene.SetCacheManager(files.GetCacheManager())
        scene.SetDataIOManager(files)
        self._logic = slicer.vtkSlicerApplicationLogic()
        self._logic.SetMRMLScene(scene)
        self._logic.SetTemporaryPath(self._home.name)
        self._logic.SetHomeDirectory(self._home.name)
        self._logic.SetShareDirectory("share")
        Path(self._home.name, "share", "ColorFiles").mkdir(parents=True)
        slicer.vtkMRMLSliceNode.AddDefaultSliceOrientationPresets(scene)
        scene.AddNode(slicer.vtkMRMLCrosshairNode())
        for node in (slicer.vtkMRMLInteractionNode(), slicer.vtkMRMLSelectionNode()):
            node.SetSingletonTag("Singleton")
            scene.AddNode(node)
        slicer.modules = SimpleNamespace()
        for name, kind in LOGICS.items():
            logic = getattr(slicer, kind)()
            logic.SetMRMLApplicationLogic(self._logic)
            self._logic.SetModuleLogic(name, logic)
            logic.SetMRMLScene(scene)
            setattr(slicer.modules, name.lower(), SimpleNamespace(logic=lambda it=logic: it))

    def _main_window(self):
        selector = SimpleNamespace(
            selectModule=lambda name: setattr(self, "_selected_module", name)
        )
        return SimpleNamespace(objectName="qSlicerMainWindow", moduleSelector=lambda: selector)

    def applicationLogic(self):
        return self._logic

    def layoutManager(self):
        return self._layouts

    def topLevelWidgets(self):
        return self._windows

    def moduleManager(self):
        return SimpleNamespace(module=self._modules.get)

    def coreIOManager(self):
        return SimpleNamespace(loadNodes=_load_nodes)

    def commandOptions(self):
        return self._options

    def testingEnabled(self):
        return False

    def processEvents(self):
        qt.QApplication.processEvents()

    def exit(self, status):
        self._status = status


def _load_nodes(file_type, properties, loaded, messages):
    assert file_type == "VolumeFile"
    path = properties["fileName"]
    name = properties.get("name", Path(path).name.split(".")[0])
    flags = int(properties.get("labelmap", False))
    node = slicer.modules.volumes.logic().AddArchetypeVolume(path, name, flags)
    if node:
        loaded.AddItem(node)
    return node is not None


def load_module(path):
    """Load a scripted module's file as Slicer's factory does. Returns the Python module."""
    sys.path.append(str(path.parent))
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = sys.modules[path.stem] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    parent = Module()
    parent.path = str(path)
    setattr(slicer.modules, f"{path.stem}Instance", getattr(module, path.stem)(parent))
    return module


def open_panel(module):
    """Build and show a module's widget, as selecting the module does."""
    parent = ScriptedWidget()
    parent._layout = qt.QVBoxLayout(parent)
    widget = parent._widget = getattr(module, f"{module.__name__}Widget")(parent)
    widget.setup()
    # The application keeps a module in a scroll area too.
    parent._area = qt.QScrollArea()
    parent._area.setWidgetResizable(True)
    parent._area.setWidget(parent)
    parent._area.resize(500, 800)
    parent._area.show()
    widget.enter()
    return widget
