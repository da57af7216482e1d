"""How deeply a strip or a mask cuts into the brain, judged from what it has left."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..grid.lattice import Lattice
from ..grid.separable import smooth
from ..grid.working_volume import WorkingVolume
from ..threads import thread_map
from .network import load_chains
from .rim import LOSS_FILE, MOST_LOST, Rim

PATCH_MM = 6.0
COARSEST_MM = 3.0  # within slices. The networks have seen nothing coarser than 2 mm


@dataclass(frozen=True)
class Cut:
    severity: float
    """The tissue that networks expect beyond the outline, as a share of what is within it.

    On real scans it is well under the true loss, and so serves only to tell cut from whole.
    """
    deepest: Callable[[], np.ndarray]
    """Gives (3, n): points on the outline, in working voxels, where the most seems to be lost."""

    @classmethod
    def of(cls, rim: Rim | None, lattice: Lattice) -> "Cut":
        is_fine = min(lattice.volume.grid.spacing_mm) <= COARSEST_MM
        outline = rim.outline(lattice) if rim and is_fine else None
        if not (outline and len(outline.cells)):
            return cls(0.0, lambda: np.empty((3, 0)))
        lost, on_outline = np.zeros((2, *lattice.share.shape), np.float32)
        lost[outline.box] = np.mean(thread_map(outline.answer, load_chains(LOSS_FILE)), axis=0)
        on_outline[outline.box].put(outline.cells, 1)

        def deepest() -> np.ndarray:
            depth = on_outline * lattice.smooth(lost, PATCH_MM)
            depth /= lattice.smooth(on_outline, PATCH_MM) + 0.02
            return lattice.centres(depth > 0.4 * depth.max())

        return cls(float(MOST_LOST * lost.sum() / lattice.share.sum()), deepest)

    def moved(self, offset: np.ndarray) -> "Cut":
        return replace(self, deepest=lambda: self.deepest() + offset[:, None])

    def place(self, volume: WorkingVolume) -> np.ndarray:
        """Booleans on the working grid."""
        marks, voxels = np.zeros_like(volume.mask), np.rint(self.deepest()).astype(np.intp)
        marks.put(np.ravel_multi_index(tuple(voxels), marks.shape, mode="clip"), True)
        near = smooth(marks, 2.0, volume.grid.spacing_mm)
        return volume.mask & (near > 0.2 * near.max())
