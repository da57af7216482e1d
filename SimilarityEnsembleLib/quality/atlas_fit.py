"""What the fit of the atlas to a brain says about the scan."""

from dataclasses import dataclass

import numpy as np

from ..brain.atlas import CORTEX, bundled_atlas
from ..brain.model import BrainModel
from ..brain.tissues import RANKS, TissueModel
from ..grid.lattice import Lattice
from .places import ENDS

AXES = ("top and bottom", "front and back")


@dataclass(frozen=True)
class AtlasFit:
    missing: float
    """The share of the atlas's tissue that lies beyond the scan, or well outside the mask."""
    missing_end: str
    """Where most of that is."""
    likeness: float
    """Nats that a voxel's place tells of the rank of its intensity: 0 for noise."""
    reversed_axes: tuple[str, ...]

    @classmethod
    def of(cls, model: BrainModel) -> "AtlasFit":
        blurred, affine = bundled_atlas().blurred, model.placement.affine
        tissue = blurred.values[..., CORTEX:].sum(axis=-1)
        nodes = np.array(np.nonzero(tissue > 25))
        points, weights = blurred.corner[:, None] + nodes * blurred.step, tissue[tuple(nodes)]
        indices = np.linalg.solve(affine[:, :3], points - affine[:, 3:])
        lattice, size = Lattice(model.signal, 4.0), np.array(model.signal.mask.shape)[:, None]
        cells = tuple(((indices + 0.5) / lattice.widths[:, None]).astype(np.intp))
        near = lattice.smooth(lattice.share, 4.0) > 0.05
        held = near.take(np.ravel_multi_index(cells, near.shape, mode="clip"))
        held &= ((indices > -0.5) & (indices < size - 0.5)).all(axis=0)
        lost = weights * ~held
        offsets = (points - np.average(points, 1, weights)[:, None]) / points.std(axis=1)[:, None]
        by_end = [lost @ (sign * offset > 1) for offset in offsets for sign in (-1, 1)]
        turn = affine[:, :3] @ np.linalg.inv(model.signal.grid.axes_mm)
        return cls(
            float(lost.sum() / weights.sum()),
            ENDS[int(np.argmax(by_end))],
            _likeness(model.tissues),
            tuple(name for name, sign in zip(AXES, np.diag(turn), strict=False) if sign < 0),
        )


def _likeness(tissues: TissueModel) -> float:
    by_part = np.reshape(tissues.signature, (-1, RANKS))[:-1] + 1e-6
    shares = tissues.priors.sum(axis=1) / tissues.priors.sum()
    return float(shares @ (by_part * np.log(by_part / (shares @ by_part))).sum(axis=1))
