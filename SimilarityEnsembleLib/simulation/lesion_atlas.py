"""Where in the atlas lesions are common, and what lies below the tentorium."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import ndimage

from ..brain.atlas import CORNER_MM, LESION_STEP_MM, SHAPE, STEP_MM, LesionAtlas
from ..grid.separable import smooth
from .anatomy import Anatomy, M
from .lesions import atlas_points, shape_at
from .scanner import around_brain


def build_lesion_atlas(anatomies: Sequence[Anatomy], shapes: Sequence[Path]) -> LesionAtlas:
    size = tuple(int(count * STEP_MM / LESION_STEP_MM) for count in SHAPE)
    cell = (LESION_STEP_MM,) * 3
    below, brain = np.zeros((2, *size), np.float32)
    for anatomy in anatomies:
        materials = around_brain(anatomy.materials)
        inside = materials >= M.CORTEX
        nodes = np.rint((atlas_points(materials, inside).T - CORNER_MM) / LESION_STEP_MM)
        flat = np.ravel_multi_index(tuple(nodes.astype(np.intp).T), size, mode="clip")
        pieces, _ = ndimage.label(np.isin(materials, (M.CEREBELLUM, M.STEM)))
        is_below = pieces[inside] == np.bincount(pieces[pieces > 0]).argmax()  # not the chiasm
        below += np.bincount(flat, is_below, below.size).reshape(size)
        brain += np.bincount(flat, minlength=brain.size).reshape(size)
    points = np.indices(size).reshape(3, -1) * LESION_STEP_MM + CORNER_MM[:, None]
    share = np.mean([shape_at(path, points) for path in shapes], axis=0).reshape(size)
    mirrored = points * [[1], [1], [-1]]
    share += np.mean([shape_at(path, mirrored) for path in shapes], axis=0).reshape(size)
    prior = np.sqrt(smooth(share / 2, 2.5, cell))
    side = smooth(below, 2.5, cell) / (smooth(brain, 2.5, cell) + 1e-3)
    return LesionAtlas(np.rint(255 * np.stack([prior, side], axis=-1)).astype(np.uint8))
