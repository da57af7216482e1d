"""Brain extraction: the atlas says roughly where the brain is, and the intensities say exactly."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..errors import InputError
from ..grid.lattice import Lattice
from ..grid.working_grid import WorkingGrid
from ..grid.working_volume import WorkingVolume
from ..inputs.scan import Scan
from .atlas import OUTER_CSF, VENTRICLES, bundled_atlas
from .registration import Evidence, Placement, classify
from .search import place_atlas_affinely, refine_placement
from .tissues import fit_tissues

LEVELS = 1024
STEP_MM = 2.0
EDGE = 0.25  # of the smoothed brain: the mask ends in the CSF just outside the cortex


@dataclass(frozen=True)
class Extraction:
    mask: np.ndarray
    """The brain and the CSF in its sulci, on the input's grid."""
    grid: WorkingGrid
    """Of the whole head."""
    placement: Placement

    def placement_on(self, grid: WorkingGrid) -> Placement:
        """Its affine part, for the voxel indices of another region of the image."""
        affine = self.placement.affine
        return Placement(np.column_stack([affine[:, :3], affine @ [*grid.offset_in(self.grid), 1]]))


def extract_brain(scan: Scan, foreground: np.ndarray) -> Extraction:
    head, atlas = WorkingVolume.of(scan.image, foreground), bundled_atlas()
    # Registration magnifies round-off. Whole levels make a scan and its rescaled copy identical.
    np.rint(head.intensities / head.intensities.max() * LEVELS, out=head.intensities)
    placement = place_atlas_affinely(head, head.intensities, atlas, stripped=False)
    corrected = _corrected(head, placement)
    placement = refine_placement(head, corrected, atlas, placement, stripped=False)
    lattice = Lattice(head, STEP_MM)
    evidence = Evidence(lattice, corrected, stripped=False, around=placement)
    parts = classify(evidence, atlas, placement)
    brain, fluid = np.zeros((2, *lattice.share.shape), np.float32)
    brain[evidence.cells] = parts[:, VENTRICLES:].sum(axis=1)
    fluid[evidence.cells] = parts[:, OUTER_CSF]
    closeness = _envelope(brain, fluid, lattice)
    mask = head.grid.to_input(lattice.expand(closeness)) > EDGE
    if not mask.any():
        raise InputError(f"{scan.name}: no brain was found. Give an MRI of a head, or a mask.")
    return Extraction(mask, head.grid, placement)


def _corrected(head: WorkingVolume, placement: Placement) -> np.ndarray:
    """The head, divided by the bias field of the brain in it."""
    atlas, lattice = bundled_atlas(), Lattice(head, 6.0)
    priors = atlas.blurred.at(placement(lattice.centres(lattice.share >= 0)))
    inside = priors[:, VENTRICLES:].sum(axis=1).reshape(lattice.share.shape)
    brain = WorkingVolume(head.grid, head.intensities, (lattice.expand(inside) > 150) & head.mask)
    if len(brain.voxels) < 1000:
        return head.intensities
    log_field = fit_tissues(brain, head.intensities, atlas, placement, None, rough=True).log_field
    within = brain.rows(log_field)  # far from the brain, the field is a guess
    return head.intensities * np.exp(-np.clip(log_field, within.min(), within.max()))


def _envelope(brain: np.ndarray, fluid: np.ndarray, lattice: Lattice) -> np.ndarray:
    """A smooth map that is above EDGE in the brain and its sulci, with nothing else attached."""
    pieces, count = ndimage.label(lattice.smooth(brain, 2.0) > 0.6)
    if not count:
        return np.zeros_like(brain)
    core = pieces == np.bincount(pieces[pieces > 0]).argmax()
    brain = brain * (lattice.smooth(core, 3.0) > 0.03)
    # Cutting cortex off is worse than taking in dura, so doubtful voxels get four times the odds.
    brain = 4 * brain / (1 + 3 * brain)
    # Deep sulci and cisterns count as brain; fluid between the brain and the skull does not.
    closed = np.minimum(brain + fluid * (lattice.smooth(brain, 6.0) > 0.5), 1)
    solid = ndimage.binary_fill_holes(lattice.smooth(closed, 1.5) > 0.5)
    return lattice.smooth(np.maximum(closed, solid), 1.8)
