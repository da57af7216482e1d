"""Stands in for `slicer.app` and `slicer.modules`, around a real scene and real module logics."""

import os
import tempfile
from pathlib import Path
from types import SimpleNamespace

import qt
import slicer

from . import python
from .views import LayoutManager
from .window import MainWindow, Module, ScriptedWidget, SegmentEditor

LOGICS = {
    "Colors": "vtkSlicerColorLogic",
    "Volumes": "vtkSlicerVolumesLogic",
    "Segmentations": "vtkSlicerSegmentationsModuleLogic",
}


class Application:
    applicationName, applicationVersion = "Slicer", "stand-in"

    def __init__(self, window):
        slicer.app = self
        self._home = tempfile.TemporaryDirectory()
        self.temporaryPath = self._home.name
        self._status = None
        self._options = SimpleNamespace(runPythonAndExit=False)
        self._start_settings()
        self._start_scene()
        self._layouts = LayoutManager() if window else None
        self._windows = [MainWindow()] if window else []

        self._modules = {"SegmentEditor": Module(SegmentEditor)}
        slicer.qSlicerScriptedLoadableModuleWidget = ScriptedWidget
        python.write_launcher(self._home.name)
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

    def applicationLogic(self):
        return self._logic

    def layoutManager(self):
        return self._layouts

    def topLevelWidgets(self):
        return self._windows

    def moduleManager(self):
        return SimpleNamespace(module=self._modules.get)

    def coreIOManager(self):
        return SimpleNamespace(loadNodes=_load_nodes, saveNodes=_save_nodes)

    def commandOptions(self):
        return self._options

    def testingEnabled(self):
        return False

    def processEvents(self):
        qt.QApplication.processEvents()

    def exit(self, status):
        self._status = status


def _save_nodes(file_type, properties, messages):
    assert file_type == "SceneFile"
    return slicer.mrmlScene.WriteToMRB(properties["fileName"])


def _load_nodes(file_type, properties, loaded, messages):
    path = properties["fileName"]
    if file_type == "SceneFile":
        return slicer.mrmlScene.ReadFromMRB(path, properties.get("clear", False))
    assert file_type == "VolumeFile"
    name = properties.get("name", Path(path).name.split(".")[0])
    flags = int(properties.get("labelmap", False))
    node = slicer.modules.volumes.logic().AddArchetypeVolume(path, name, flags)
    if node:
        loaded.AddItem(node)
    return node is not None
