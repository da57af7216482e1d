"""Desktop Slicer's window, views and brush. `slicer_host/screen.py` has the same functions."""

import slicer
import vtk
from vtk.util.numpy_support import vtk_to_numpy


class _View:
    def __init__(self, widget):
        self._widget = widget

    def pixels(self):
        """Render, and return the picture as rows of RGB from the top."""
        slicer.app.processEvents()
        self._widget.forceRender()
        grab = vtk.vtkWindowToImageFilter()
        grab.SetInput(self._widget.renderWindow())
        grab.Update()
        width, height, _ = grab.GetOutput().GetDimensions()
        flat = vtk_to_numpy(grab.GetOutput().GetPointData().GetScalars())
        return flat.reshape(height, width, 3)[::-1].astype(int)


def view(name):
    layouts = slicer.app.layoutManager()
    if name == "3D":
        return _View(layouts.threeDWidget(0).threeDView())
    widget = layouts.sliceWidget(name)
    found = _View(widget.sliceView())
    found.node, found.logic = widget.mrmlSliceNode(), widget.sliceLogic()
    return found


def set_theme(theme):
    appearance = slicer.app.settingsDialog().findChild("qSlicerSettingsStylesPanel")
    appearance.setProperty("currentStyle", f"{theme.title()} Slicer")


def save_window(path):
    slicer.util.forceRenderAllViews()
    assert slicer.util.mainWindow().grab().save(str(path))


def drag_brush(segment_id, start, end):
    """In Segment Editor as it stands, between two pixels (x, y) of the red view."""
    slicer.util.getModuleWidget("SegmentEditor").editor.setCurrentSegmentID(segment_id)
    slicer.util.clickAndDrag(slicer.app.layoutManager().sliceWidget("Red"), start=start, end=end)
