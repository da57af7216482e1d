import io
from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk
from PIL import Image

from SimilarityEnsembleLib.classes import Classes
from SimilarityEnsembleLib.outputs.reports.picture import Sheets, overlay_png
from SimilarityEnsembleLib.outputs.reports.slices import TILE_PIXELS, choose_slices

LEFT_FRONT_TOP_MM = (24.0, -36.0, 21.0)


def lesion_in(mask):
    labels = mask * 0
    x, y, z = mask.TransformPhysicalPointToIndex(LEFT_FRONT_TOP_MM)
    labels[x - 1 : x + 2, y - 1 : y + 2, z - 1 : z + 2] = 5
    return labels


def tilted(image):
    """The same anatomy on an oblique lattice."""
    turn = sitk.Euler3DTransform((0, 0, 0), 0.4, 0.2, 0.3)
    grid = (90,) * 3, sitk.Transform(), sitk.sitkNearestNeighbor, turn.TransformPoint((-112,) * 3)
    return sitk.Resample(image, *grid, (2.5,) * 3, turn.GetMatrix())


@pytest.mark.parametrize("stored", ["LPS", "RAS", "PIR", "SLA", "oblique"])
def test_every_slice_shows_a_small_lesion_on_the_sides_that_its_letters_name(a_result, stored):
    mask, labels = (
        tilted(image) if stored == "oblique" else sitk.DICOMOrient(image, stored)
        for image in (a_result.mask, lesion_in(a_result.mask))
    )
    for row, expected in zip(choose_slices(mask, labels), ("LA", "LS", "AS"), strict=True):
        for tile in row:
            down, right = np.argwhere(tile.cut(labels, sitk.sitkNearestNeighbor)).mean(axis=0)
            left_right, top_bottom = tile.sides[:2], tile.sides[2:]
            half = TILE_PIXELS / 2
            assert left_right[int(right > half)] + top_bottom[int(down > half)] == expected


def test_only_labelled_voxels_are_coloured(a_result):
    def coloured(labels):
        pixels = np.asarray(Sheets(replace(a_result, labels=labels)).labels())
        return np.mean(np.ptp(pixels, axis=2) > 20)

    assert coloured(a_result.labels * 0) == 0
    assert 0 < coloured(lesion_in(a_result.mask)) < 0.01
    assert coloured(a_result.labels) > 0.15


def test_the_picture_s_legend_grows_with_the_classes(a_result):
    classes = Classes({value: f"class {value}" for value in range(1, 21)})
    many = replace(a_result, classes=classes, volumes_ml=dict.fromkeys(classes.values(), 1.0))
    few, more = (Image.open(io.BytesIO(overlay_png(result))) for result in (a_result, many))
    assert few.format == "PNG"
    assert more.height > few.height + 100
