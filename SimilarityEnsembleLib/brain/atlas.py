"""The atlas: how likely each part of the head is at each place."""

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product

import numpy as np

from ..grid.separable import shrink, smooth
from ..resources import ATLAS_FOLDER

AIR, SOFT, BONE, OUTER_CSF, VENTRICLES, CORTEX, NUCLEI, WHITE = range(8)
PARTS = 8

ATLAS_FILE = ATLAS_FOLDER / "head.npz"
LESION_ATLAS_FILE = ATLAS_FOLDER / "lesions.npz"
STEP_MM, LESION_STEP_MM = 2.0, 3.0
SHAPE = (112, 124, 96)
CORNER_MM = np.array([-121.0, -129.0, -95.0])
"""The first voxel in (superior, posterior, left) millimetres from the brain's centre."""


@dataclass(frozen=True)
class Field:
    """A vector at each node of a regular lattice, interpolated linearly in between."""

    values: np.ndarray
    """(z, y, x, channels)."""
    corner: np.ndarray
    step: np.ndarray | float

    def corners(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For points (3, n): the 8 nodes' values (2, 2, 2, n, channels), and fractions (3, n)."""
        shape = np.array(self.values.shape[:3])[:, None]
        position = (points - self.corner[:, None]) / np.reshape(self.step, (-1, 1))
        position = np.clip(position, 0, shape - 1.001)
        node = position.astype(np.intp)
        strides = np.array([shape[1, 0] * shape[2, 0], shape[2, 0], 1])
        flat = (np.array(list(product((0, 1), repeat=3))) @ strides)[:, None] + strides @ node
        around = self.values.reshape(-1, self.values.shape[3]).take(flat, axis=0, mode="clip")
        around = around.astype(np.float32, copy=False).reshape(2, 2, 2, *around.shape[1:])
        return around, (position - node).astype(np.float32)

    def nearest(self, points: np.ndarray) -> np.ndarray:
        """(n, channels) at the nodes nearest to points (3, n)."""
        nodes = np.rint((points - self.corner[:, None]) / np.reshape(self.step, (-1, 1)))
        flat = np.ravel_multi_index(tuple(nodes.astype(np.intp)), self.values.shape[:3], "clip")
        return self.values.reshape(-1, self.values.shape[3]).take(flat, axis=0)

    def at(self, points: np.ndarray) -> np.ndarray:
        """(n, channels) at points (3, n)."""
        parts = []
        for start in range(0, max(points.shape[1], 1), 8192):  # blocks that stay in the cache
            around, fractions = self.corners(points[:, start : start + 8192])
            z, y, x = (np.stack([1 - fraction, fraction]) for fraction in fractions)
            weights = (z[:, None, None] * y[:, None] * x).reshape(8, -1)
            parts.append(np.einsum("cn,cnk->nk", weights, around.reshape(8, *around.shape[3:])))
        return np.concatenate(parts)


@dataclass(frozen=True)
class Atlas:
    levels: np.ndarray
    """uint8 (z, y, x, parts): probabilities times 255."""

    @cached_property
    def sharp(self) -> Field:
        return Field(self.levels, CORNER_MM, STEP_MM)

    @cached_property
    def blurred(self) -> Field:
        """For the start of a registration, when the scan may still be far from its place."""
        step = 2 * STEP_MM
        halved = (shrink(self.levels[..., part], (2, 2, 2)) for part in range(PARTS))
        values = np.stack([smooth(part, 3.0, (step,) * 3) for part in halved], axis=-1)
        return Field(values, CORNER_MM + STEP_MM / 2, step)


@dataclass(frozen=True)
class LesionAtlas:
    levels: np.ndarray
    """uint8 (z, y, x, 2), times 255: the root of the share of people with MS who have a lesion
    there, and the chance that brain there is cerebellum or brainstem."""

    def prior(self, points: np.ndarray) -> np.ndarray:
        """From 0 to about 1, at points (3, n)."""
        return self._at(points)[:, 0] / 128

    def below_tentorium(self, points: np.ndarray) -> np.ndarray:
        return self._at(points)[:, 1] > 128

    def _at(self, points: np.ndarray) -> np.ndarray:
        return Field(self.levels, CORNER_MM, LESION_STEP_MM).at(points)


@cache
def lesion_atlas() -> LesionAtlas:
    with np.load(LESION_ATLAS_FILE) as file:
        return LesionAtlas(file["levels"])


@cache
def bundled_atlas() -> Atlas:
    with np.load(ATLAS_FILE) as file:
        return Atlas(file["levels"])
