"""Stands in for `walkthrough/screen.py`."""

import numpy as np
import qt
import slicer

THEMES = {"light": "#EFEFEF", "dark": "#323232"}


def view(name):
    layouts = slicer.app.layoutManager()
    return layouts._three_d if name == "3D" else layouts._slices[name]


def set_theme(theme):
    qt.QApplication.setPalette(qt.QPalette(qt.QColor(THEMES[theme])))


def save_window(path):
    assert slicer.util.mainWindow().grab().save(str(path))


def drag_brush(segment_id, start, end):
    from walkthrough import user

    told = slicer.util.getModuleWidget("SegmentEditor").editor._told
    assert (slicer.util.moduleSelector().selectedModule, told["effect"]) == (
        "SegmentEditor",
        "Paint",
    )
    x, y = np.linspace(start, end, 100).round().astype(int).T
    voxels = np.zeros_like(slicer.util.arrayFromVolume(told["volume"]), bool)
    voxels[tuple(user.voxels_under_pixels(told["volume"])[-1 - y, x].T)] = True
    user.paint(told["segmentation"], segment_id, voxels, told["volume"])
