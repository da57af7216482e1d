"""Building the atlas: every anatomy is placed on the mean of all, round after round."""

from collections.abc import Sequence

import numpy as np
import SimpleITK as sitk

from ..brain import atlas as parts
from ..brain.atlas import CORNER_MM, PARTS, SHAPE, STEP_MM, Atlas
from ..brain.registration import Placement
from ..brain.search import place_atlas_affinely, refine_placement
from ..grid.lattice import Lattice
from ..grid.separable import smooth
from ..grid.working_volume import WorkingVolume
from ..threads import thread_map
from .anatomy import Anatomy, M

ROUNDS = 4

_PART = np.full(len(M), parts.SOFT, np.uint8)
_PART[[M.AIR]] = parts.AIR
_PART[[M.BONE, M.MARROW]] = parts.BONE
_PART[[M.OUTER_CSF, M.VESSEL]] = parts.OUTER_CSF
_PART[[M.VENTRICLE]] = parts.VENTRICLES
_PART[[M.CORTEX, M.CEREBELLUM]] = parts.CORTEX
_PART[[M.CAUDATE, M.PUTAMEN, M.THALAMUS, M.PALLIDUM, M.DIENCEPHALON]] = parts.NUCLEI
_PART[[M.WHITE, M.STEM, M.LESION, M.CORD]] = parts.WHITE
# A drawing of the head in which neighbouring parts differ, for the registration to work on.
_SHADE = np.array([0, 80, 10, 30, 20, 60, 80, 100], np.float32)


def build_atlas(anatomies: Sequence[Anatomy]) -> Atlas:
    """A left-right symmetric atlas, centred on the brain, of the anatomies' mean size."""
    heads = [_Head(anatomy) for anatomy in anatomies]
    starts = [head.centred() for head in heads]
    atlas = _mean(heads, starts)
    for _ in range(ROUNDS):
        placed = thread_map(lambda head, on=atlas: head.place(on), heads)  # type: ignore[misc]
        # Undoing the mean change keeps the atlas from drifting or shrinking between rounds.
        pairs = list(zip(placed, starts, strict=True))
        drift = np.mean([_square(p.affine) @ np.linalg.inv(_square(s.affine)) for p, s in pairs], 0)
        undo = np.linalg.inv(drift)[:3]
        atlas = _mean(heads, [Placement(undo @ _square(p.affine), p.warp) for p in placed])
    return atlas


class _Head:
    def __init__(self, anatomy: Anatomy) -> None:
        head = _PART[anatomy.materials]
        self.volume = WorkingVolume.of(sitk.GetImageFromArray(_SHADE[head]), head != parts.AIR)
        self.parts = self.volume.grid.to_working(head).astype(np.uint8)

    def centred(self) -> Placement:
        centre = np.mean(np.nonzero(self.parts > parts.OUTER_CSF), axis=1)
        return Placement(np.column_stack([np.eye(3), -centre]))

    def place(self, atlas: Atlas) -> Placement:
        volume = self.volume
        rough = place_atlas_affinely(volume, volume.intensities, atlas, stripped=False)
        return refine_placement(volume, volume.intensities, atlas, rough, stripped=False)

    def counts(self, placement: Placement) -> np.ndarray:
        """How many of the head's voxels of each part fall into each atlas voxel."""
        lattice = Lattice(self.volume, 4.0)
        placed = placement(lattice.centres(lattice.share >= 0)).reshape(3, *lattice.share.shape)
        cells = [
            np.clip(np.rint((lattice.expand(axis) - corner) / STEP_MM), -1, size).astype(np.intp)
            + 1
            for axis, corner, size in zip(placed, CORNER_MM, SHAPE, strict=True)
        ]
        padded = (*np.add(SHAPE, 2), PARTS)
        flat = np.ravel_multi_index((*cells, self.parts), padded).ravel()
        counts = np.bincount(flat, minlength=np.prod(padded)).reshape(padded)
        return counts[1:-1, 1:-1, 1:-1].astype(np.float32)


def _mean(heads: Sequence[_Head], placements: Sequence[Placement]) -> Atlas:
    counts = np.zeros((*SHAPE, PARTS), np.float32)
    for head, placement in zip(heads, placements, strict=True):
        counts += head.counts(placement)
    counts += counts[:, :, ::-1]
    counts[..., parts.AIR] += 1e-3
    counts = np.stack([smooth(counts[..., p], 0.9, (STEP_MM,) * 3) for p in range(PARTS)], axis=-1)
    return Atlas(np.rint(255 * counts / counts.sum(axis=-1, keepdims=True)).astype(np.uint8))


def _square(affine: np.ndarray) -> np.ndarray:
    return np.vstack([affine, [0, 0, 0, 1]])
