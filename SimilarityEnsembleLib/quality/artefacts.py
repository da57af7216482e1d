"""What the scanner, or the patient's movement, did to a scan: noise, blur and bands."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..brain.model import BrainModel
from ..brain.tissues import GREY, part_levels
from ..grid.lattice import Lattice
from ..grid.working_volume import WorkingVolume

THICK = 1.6  # times the finest spacing: blur along such an axis is only the slices' thickness


def grain(volume: WorkingVolume, scaled: np.ndarray, rows: np.ndarray) -> float:
    """How much neighbours differ at rows of white matter, where GM and WM differ by 2."""
    if not len(rows):
        return 0.0
    image, voxels = volume.paint(scaled), volume.voxels[rows]
    step = volume.strides[np.argmin(volume.grid.spacing_mm)]
    return float(np.median(np.abs(image.take(voxels + 2 * step, mode="clip") - scaled[rows])))


def blur(model: BrainModel, voxels: np.ndarray) -> float:
    """The power of distance by which squared second differences grow from 2 to 4 mm.

    It is 0 for noise, 1 for sharp edges and 4 for what is smooth, whatever the contrast. `voxels`
    are flat indices well inside the mask. The two sharpest axes count.
    """
    image, spacing, powers = model.corrected, model.signal.grid.spacing_mm, []
    if not len(voxels):
        return 0.0

    def bend(step: int) -> float:
        before, after = (image.take(voxels + side * step, mode="clip") for side in (-1, 1))
        return float(np.mean((before + after - 2 * image.take(voxels)) ** 2, dtype=float)) + 1e-30

    for mm, stride in zip(spacing, model.signal.strides, strict=True):
        if mm <= THICK * min(spacing):
            near, far = max(round(2 / mm), 1), max(round(4 / mm), 2)
            powers.append(np.log(bend(far * stride) / bend(near * stride)) / np.log(far / near))
    return float(np.mean(sorted(powers)[:2]))


@dataclass(frozen=True)
class Band:
    """Planes whose tissue is still too dark or too bright once the bias field is removed."""

    depth: float
    """The range of the planes' log brightness, along the axis where it is widest."""
    lattice: Lattice
    cells: np.ndarray

    @classmethod
    def of(cls, model: BrainModel, contrast: str, usable: np.ndarray) -> "Band":
        """`usable` holds booleans on the working grid."""
        lattice, (fluid, grey, white) = model.coarse, model.tissues.levels(contrast)
        inside = lattice.shrink(usable & model.signal.mask) > 0.9
        priors = model.priors(lattice.centres(inside))
        solid = priors[GREY:].sum(axis=0) > 0.85
        expected = part_levels(fluid, grey, white)[GREY:] @ priors[GREY:, solid]
        found = lattice.mean(model.corrected)[inside][solid] * priors[GREY:, solid].sum(axis=0)
        excess, best = np.log(found / expected), cls(0.0, lattice, np.zeros_like(inside))
        rank = 25 if fluid > white else 75  # the side that has no fluid in it
        for axis, plane_of in enumerate(np.array(np.nonzero(inside))[:, solid]):
            counts = np.bincount(plane_of, minlength=1)
            planes = np.flatnonzero(counts > max(0.3 * counts.max(), 50))
            levels = np.array([np.percentile(excess[plane_of == plane], rank) for plane in planes])
            levels = ndimage.median_filter(levels, 3, mode="nearest")
            if len(planes) and (depth := float(np.ptp(levels))) > best.depth:
                odd = np.zeros_like(inside)
                odd.swapaxes(0, axis)[planes[np.abs(levels - np.median(levels)) > depth / 3]] = True
                best = cls(depth, lattice, odd)
        return best

    def place(self) -> np.ndarray:
        """Booleans on the working grid."""
        return (self.lattice.expand(self.cells) > 0.5) & self.lattice.volume.mask
