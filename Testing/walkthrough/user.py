"""What a user does and sees. Import it once Slicer has loaded the module."""

import time

import numpy as np
import qt
import slicer
from PIL import Image

from SimilarityEnsembleLib.classes import class_colour

from . import dialogs
from .screen import view as screen_view

PATIENCE_SECONDS = 300


def open_panel():
    dialogs.watch()
    slicer.util.selectModule("SimilarityEnsemble")
    return slicer.util.getModuleWidget("SimilarityEnsemble")


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "the panel never got there"
        slicer.app.processEvents()
        time.sleep(0.001)


def settle(panel):
    """Wait until the panel has nothing left to do."""
    runners = panel.activity, panel.ensemble.reader
    wait_until(lambda: not (any(r.is_busy for r in runners) or panel.settling.active))
    slicer.app.processEvents()


def press(button):
    """Unfold the button's section, and click it."""
    section = button.parentWidget()
    if getattr(section, "collapsed", False):
        section.collapsed = False
    assert button.isVisible(), f"{button.text} is hidden"
    assert button.enabled, f"{button.text} is disabled"
    button.click()


def click(panel, button):
    press(button)
    settle(panel)


def choose(combo, text):
    assert combo.findText(text) >= 0, f"{text} is not offered"
    combo.setCurrentIndex(combo.findText(text))


def point_at(chart, name, *, press=False, box=False):
    """Move the mouse over a member's row, and perhaps click its bar or its box."""
    row = [bar.name for bar in chart.bars].index(name)
    place = qt.QPointF(8 if box else chart.width / 2, (row + 0.5) * chart.row_height())
    kind = qt.QEvent.MouseButtonPress if press else qt.QEvent.MouseMove
    button = qt.Qt.LeftButton if press else qt.Qt.NoButton
    event = qt.QMouseEvent(kind, place, place, button, button, qt.Qt.NoModifier)
    qt.QApplication.sendEvent(chart, event)


def paint(segmentation, segment_id, voxels, volume):
    """Add voxels to one segment and take them from the others, as the Paint effect does."""
    from SimilarityEnsembleSlicer.scene.voxels import image_from, oriented

    brush = oriented(image_from(voxels.astype(np.uint8)), volume)
    logic = slicer.vtkSlicerSegmentationsModuleLogic
    others = [key for key in segmentation.GetSegmentation().GetSegmentIDs() if key != segment_id]
    assert logic.SetBinaryLabelmapToSegment(
        brush, segmentation, segment_id, logic.MODE_MERGE_MASK, brush.GetExtent(), False, others
    )


def view(name="Red"):
    return screen_view(name)


def ras_of_pixels(name="Red"):
    """The world position of each pixel of a slice view, as rows of (r, a, s) from the top."""
    node = view(name).node
    width, height, _ = node.GetDimensions()
    y, x = np.mgrid[height - 1 : -1 : -1, :width]
    xy = np.stack([x, y, np.zeros_like(x), np.ones_like(x)], axis=-1)
    return (xy @ slicer.util.arrayFromVTKMatrix(node.GetXYToRAS()).T)[..., :3]


def voxels_under_pixels(volume, name="Red"):
    """The index (k, j, i) at each pixel of a slice view, worked out without the renderer."""
    to_world = np.eye(4)
    if parent := volume.GetParentTransformNode():
        to_world = slicer.util.arrayFromTransformMatrix(parent, toWorld=True)
    matrix = slicer.util.vtkMatrixFromArray(np.eye(4))
    volume.GetIJKToRASMatrix(matrix)
    to_ijk = np.linalg.inv(to_world @ slicer.util.arrayFromVTKMatrix(matrix))
    return np.rint(ras_of_pixels(name) @ to_ijk[:3, :3].T + to_ijk[:3, 3]).astype(int)[..., ::-1]


def under_pixels(volume, name="Red"):
    """A volume's value at each pixel of a slice view."""
    kji, array = voxels_under_pixels(volume, name), slicer.util.arrayFromVolume(volume)
    inside = ((kji >= 0) & (kji < array.shape)).all(axis=-1)
    return array[tuple(np.moveaxis(kji * inside[..., None], -1, 0))] * inside


def rgb(colour):
    return np.array(list(bytes.fromhex(colour[1:])))


def is_colour(pixels, colour):
    return np.abs(pixels - rgb(colour)).max(axis=-1) <= 3


def classes_seen(pixels):
    """The class whose colour tints each pixel of a grey scan, or 0."""
    tint = pixels - pixels.mean(axis=-1, keepdims=True)
    hues = np.array([rgb(class_colour(value)) for value in (1, 2, 3)], float)
    hues -= hues.mean(axis=1, keepdims=True)
    along = tint @ (hues / np.linalg.norm(hues, axis=1, keepdims=True)).T
    strength = np.linalg.norm(tint, axis=-1)
    return np.where(
        (strength > 20) & (along.max(axis=-1) > 0.98 * strength), along.argmax(-1) + 1, 0
    )


def let_layouts_settle():
    for _ in range(10):  # a change of size moves up through the layouts one event at a time
        slicer.app.processEvents()


def crowded_labels(widget):
    """The texts of the labels inside a widget that lack room for their lines, or lie on another."""
    found, parts = [], [c for c in widget.children() if c.isWidgetType() and c.isVisible()]
    for part in parts:
        if part.inherits("QLabel"):
            area, others = part.property("geometry"), (p for p in parts if p is not part)
            overlaps = any(area.intersects(other.property("geometry")) for other in others)
            if overlaps or part.heightForWidth(area.width()) > area.height():
                found.append(part.property("text"))
        found += crowded_labels(part)
    return found


def picture_of(widget, folder):
    let_layouts_settle()
    path = str(folder / "widget.png")
    assert widget.grab().save(path)
    return np.array(Image.open(path).convert("RGB")).astype(int)
