"""Lesions one by one. The least size and the zones are those of the McDonald criteria."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..brain.atlas import lesion_atlas
from ..brain.survey import Survey
from ..brain.tissues import DEEP, FLUID, GREY, WHITE_MATTER
from ..classes import CSF, GM, TISSUES
from ..grid.frame import Frame, transformed

LIKELY, SURE = 0.45, 0.6
LEAST_MM = 3.0  # along its longest axis
ZONES = INFRATENTORIAL, PERIVENTRICULAR, JUXTACORTICAL, DEEP_ZONE = (
    *("infratentorial", "periventricular", "juxtacortical", "deep"),
)
"""A lesion is in the first that fits."""
VENTRICLE_MM, CORTEX_MM = 3.0, 1.5  # within these it touches: a border voxel is part of neither
_POINTS = 400  # of a lesion's, to find what it touches


@dataclass(frozen=True)
class Lesion:
    ml: float
    zone: str
    side: str
    """`left` or `right` of the atlas's midline."""
    ras_mm: tuple[float, ...]
    """Its centre, in the input's world coordinates."""


def pieces_of(mask: np.ndarray, spacing_mm: np.ndarray) -> list[np.ndarray]:
    """The (3, n) indices of each piece that is long enough, the largest first.

    Voxels that share a corner are one piece. A thick slice says nothing of a length across it.
    """
    if not mask.any():
        return []
    (box,) = ndimage.find_objects(mask.view(np.uint8))
    numbers, _ = ndimage.label(mask[box], np.ones((3, 3, 3)))
    steps = (
        np.where(spacing_mm < LEAST_MM, spacing_mm, 0) if min(spacing_mm) < LEAST_MM else spacing_mm
    )
    pieces = []
    for indices in map(np.array, ndimage.value_indices(numbers, ignore_value=0).values()):
        span_mm = np.linalg.norm(np.ptp(indices, axis=1) * steps) + min(spacing_mm)
        if span_mm >= LEAST_MM - 1e-3:
            pieces.append(indices + np.array([[side.start] for side in box]))
    return sorted(pieces, key=lambda indices: -indices.shape[1])


def lesions_in(
    chances: np.ndarray, spacing_mm: np.ndarray, likely: float = LIKELY
) -> list[np.ndarray]:
    """The pieces of what is likely that have a sure voxel."""
    return [
        one for one in pieces_of(chances > likely, spacing_mm) if chances[tuple(one)].max() > SURE
    ]


class Landmarks:
    """Where the ventricles, the cortex and the tentorium lie in a scan."""

    def __init__(self, survey: Survey, tissues: np.ndarray) -> None:
        """`tissues` holds, for each row, an index into TISSUES or -1."""
        self._model, volume = survey.model, survey.masked.volume
        self._tissues = np.full(volume.mask.shape, -1, np.int8)
        self._tissues.put(volume.voxels, tissues)
        spacing = np.array(volume.grid.spacing_mm)
        # A ventricle's roof is in the next slice, however thick. Cortex there says little.
        self._near_ventricle = _offsets(np.maximum(VENTRICLE_MM / spacing, 1))
        self._near_cortex = _offsets(max(CORTEX_MM, min(spacing)) / spacing)

    def lesion(self, indices: np.ndarray, frame: Frame, to_working: np.ndarray) -> Lesion:
        """`indices` are voxels of `frame`, which `to_working` takes to the survey's grid."""
        own = transformed(to_working, indices[:, :: indices.shape[1] // _POINTS + 1])
        placed = self._model.placement(own)
        left, back, up = frame.points(indices.mean(axis=1, keepdims=True))[:, 0].tolist()
        side = "left" if placed[2].mean() > 0 else "right"
        zone = self._zone(np.rint(own).astype(np.intp), placed)
        return Lesion(indices.shape[1] * frame.voxel_ml, zone, side, (-left, -back, up))

    def _zone(self, voxels: np.ndarray, placed: np.ndarray) -> str:
        if lesion_atlas().below_tentorium(placed).mean() > 0.5:
            return INFRATENTORIAL
        if (self._priors_near(voxels, self._near_ventricle, CSF)[FLUID] > 0.1).any():
            return PERIVENTRICULAR
        priors = self._priors_near(voxels, self._near_cortex, GM)
        is_cortex = priors[GREY] > np.maximum(0.5 * priors[WHITE_MATTER], priors[DEEP])
        return JUXTACORTICAL if is_cortex.any() else DEEP_ZONE

    def _priors_near(self, voxels: np.ndarray, offsets: np.ndarray, tissue: str) -> np.ndarray:
        """The atlas at the voxels of one tissue that lie beside these."""
        shape = self._tissues.shape
        around = (voxels[:, :, None] + offsets[:, None]).reshape(3, -1)
        near, own = (np.ravel_multi_index(tuple(one), shape, "clip") for one in (around, voxels))
        near = np.setdiff1d(near[self._tissues.take(near) == TISSUES.index(tissue)], own)
        return self._model.priors(np.array(np.unravel_index(near, shape)))


def _offsets(radii: np.ndarray) -> np.ndarray:
    """(3, n): the steps that stay within an ellipsoid."""
    reach = np.floor(radii + 1e-3).astype(np.intp)
    steps = np.indices(tuple(2 * reach + 1)).reshape(3, -1) - reach[:, None]
    return steps[:, np.linalg.norm(steps / radii[:, None], axis=0) <= 1 + 1e-3]
