import numpy as np
import slicer
from slicer.util import arrayFromVolume
from walkthrough import user


def test_the_outline_and_an_overlay_are_the_default(applied):
    pixels, nodes = user.view().pixels(), applied.chosen.nodes
    outline = user.classes_seen(pixels) > 0
    assert 0.005 < outline.mean() < 0.15
    assert applied.view.overlay.currentText == "GM probability"
    user.choose(applied.view.overlay, "None")
    changed = (user.view().pixels() != pixels).any(axis=-1)
    assert changed[(user.under_pixels(nodes.probabilities["GM"]) > 0.9) & ~outline].mean() > 0.95


def test_each_overlay_is_drawn_with_its_opacity_and_its_own_legend(applied):
    applied.weights.power.value = 0  # the T2 member then makes the probabilities vary
    user.settle(applied)
    nodes, legends = applied.chosen.nodes, set()
    user.choose(applied.view.labels, "Hidden")
    assert nodes.segmentation.GetDisplayNode().GetVisibility2DOutline()  # or Slicer warns
    applied.view.opacity.value = 1.0
    maps = {f"{name} probability": node for name, node in nodes.probabilities.items()}
    for text, node in (maps | {"Uncertainty": nodes.uncertainty}).items():
        user.choose(applied.view.overlay, text)
        node.GetDisplayNode().InterpolateOff()
        pixels, values = user.view().pixels(), user.under_pixels(node)
        pixels, legend, values = pixels[:240], pixels[240:, 350:], values[:240]
        drawn = values > 0.16
        red = np.interp(values[drawn], np.linspace(0, 1, 4), [0x1A, 0x5B, 0xB8, 0xFF])
        assert np.mean(np.abs(pixels[drawn][:, 0] - red) < 4) > 0.97
        assert np.mean(np.ptp(pixels[values < 0.14], axis=-1) == 0) > 0.99
        assert user.is_colour(legend, "#B832DC").any()
        legends.add(legend.tobytes())
    assert len(legends) == 4
    applied.view.opacity.value = 0.0
    assert np.ptp(user.view().pixels()[:240], axis=-1).max() == 0
    user.choose(applied.view.overlay, "None")
    assert np.ptp(user.view().pixels(), axis=-1).max() == 0


def test_side_by_side_has_labels_left_and_the_overlay_right_in_linked_views(applied):
    user.click(applied, applied.view.side_by_side)
    left, right = user.view("Red"), user.view("Yellow")
    assert slicer.app.layoutManager().layout == slicer.vtkMRMLLayoutNode.SlicerLayoutSideBySideView
    assert np.allclose(user.ras_of_pixels("Red"), user.ras_of_pixels("Yellow"))
    is_purple = [
        (p[..., 2] > p[..., 1] + 5) & (p[..., 0] > p[..., 1])
        for p in (left.pixels(), right.pixels())
    ]
    assert not is_purple[0].any()
    assert is_purple[1].mean() > 0.05
    assert user.classes_seen(left.pixels()).any()
    assert not user.classes_seen(right.pixels()).any()

    left.logic.StartSliceOffsetInteraction()
    left.logic.SetSliceOffset(21)
    left.logic.EndSliceOffsetInteraction()
    assert right.logic.GetSliceOffset() == 21

    user.click(applied, applied.view.side_by_side)
    assert right.node.GetOrientation() == "Sagittal"
    assert user.classes_seen(right.pixels()).any()


def test_one_click_shows_the_cortex_in_3d(applied):
    assert not user.view("3D").pixels().any()
    layouts, kinds = slicer.app.layoutManager(), slicer.vtkMRMLLayoutNode
    layouts.setLayout(kinds.SlicerLayoutOneUpRedSliceView)
    user.click(applied, applied.view.surface)
    assert layouts.layout == kinds.SlicerLayoutFourUpView
    seen = user.classes_seen(user.view("3D").pixels())
    assert np.mean(seen == 2) > 0.1
    assert not (seen == 1).any()
    applied.weights.power.value = 1
    user.settle(applied)
    assert not applied.view.surface.checked  # a stale surface would contradict the slices
    assert not user.view("3D").pixels().any()


def test_the_probabilities_under_the_cursor_follow_a_transform(applied, a_volume):
    transform = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLLinearTransformNode")
    matrix = np.eye(4)
    matrix[:3, 3] = 100, 0, 0
    slicer.util.updateTransformMatrixFromArray(transform, matrix)
    a_volume.SetAndObserveTransformNodeID(transform.GetID())
    maps = {
        name: arrayFromVolume(node) for name, node in applied.chosen.nodes.probabilities.items()
    }
    k, j, i = np.unravel_index(np.abs(maps["GM"] - 0.6).argmin(), maps["GM"].shape)
    crosshair = slicer.mrmlScene.GetFirstNodeByClass("vtkMRMLCrosshairNode")
    crosshair.SetCursorPositionRAS([100 + 78 - 5 * i, 93 - 5 * j, -72 + 5 * k])
    assert applied.view.probe.text == "   ".join(f"{n} {m[k, j, i]:.2f}" for n, m in maps.items())
    crosshair.SetCursorPositionRAS([900, 0, 0])
    assert applied.view.probe.text == ""
