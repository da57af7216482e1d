"""Brain extraction: the atlas says roughly where the brain is, and networks say exactly."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from ..grid.lattice import Lattice
from ..grid.working_grid import WorkingGrid
from ..grid.working_volume import WorkingVolume
from ..inputs.scan import Scan
from ..threads import thread_map
from .atlas import VENTRICLES, bundled_atlas
from .network import load_chains
from .registration import Placement
from .rim import RIM_FILES, STEP_MM, Rim
from .search import FAIR_FIT, place_atlas_affinely
from .stripped import is_stripped
from .tissues import fit_tissues

LEVELS = 1024
EDGE = 0.46  # of the smoothed probability, which is a little outside the cortex
FAR = 0.08  # of the same: about 2 mm beyond the edge
LOOSE = (0.02, 0.5)  # the shares of a region that lie so far out, between which it is trimmed
SKULL_GAIN = 0.12  # nats by which the atlas fits better with its skull. Real heads gain 0.25
FORAMEN_MM = -82.0  # in the atlas, below which there is only the cord
LEAST_CORD_ML = 1.0


@dataclass(frozen=True)
class Head:
    """All of a scan that is not background, with the atlas placed on it."""

    volume: WorkingVolume
    placement: Placement
    stripped: bool

    @classmethod
    def find(cls, scan: Scan, foreground: np.ndarray, stripped: bool) -> "Head":
        volume = WorkingVolume.of(scan.image, foreground)
        # Registration magnifies round-off. Whole levels make a scan and its rescaled copy equal.
        np.rint(volume.intensities / volume.intensities.max() * LEVELS, out=volume.intensities)
        placement = place_atlas_affinely(volume, volume.intensities, bundled_atlas(), stripped)
        return cls(volume, placement, stripped)

    @classmethod
    def of(cls, scan: Scan, foreground: np.ndarray) -> "Head":
        """Whether the scan is stripped or not."""
        stripped = is_stripped(scan, foreground)
        head = cls.find(scan, foreground, bool(stripped))
        if stripped is None:
            other = cls.find(scan, foreground, stripped=True)
            if other.placement.information > head.placement.information - SKULL_GAIN:
                return other
        return head

    @cached_property
    def lattice(self) -> Lattice:
        return Lattice(self.volume, STEP_MM)

    def rim(self) -> Rim | None:
        corrected = _corrected(self.volume, self.placement)
        return Rim.of(self.lattice, corrected, self.placement, self.stripped)

    @cached_property
    def _closeness(self) -> np.ndarray:
        """On the working grid: 1 in the brain, and falling to 0 over a few millimetres."""
        lattice, closeness = self.lattice, np.zeros_like(self.lattice.share)
        if rim := self.rim():
            guesses = thread_map(rim.brain, load_chains(RIM_FILES[self.stripped]))
            closeness[rim.box] = _one_solid(np.mean(guesses, axis=0))
        return lattice.expand(lattice.smooth(closeness, 1.5))

    def brain(self) -> np.ndarray:
        """The brain and the CSF in its sulci, on the input's grid. It may be empty."""
        return self.volume.grid.to_input(self._closeness) > EDGE

    def surplus(self) -> np.ndarray:
        """On the working grid: what a loose strip or mask holds beside the brain.

        It is empty unless there is much of it, so that a good strip is kept as it is.
        """
        volume = self.volume
        if self.placement.information > FAIR_FIT:
            far = np.mean(volume.rows(self._closeness) < FAR)
            if LOOSE[0] < far < LOOSE[1]:
                return volume.mask & (self._closeness <= EDGE)
        return np.zeros_like(volume.mask)

    def trimmed(self, foreground: np.ndarray) -> np.ndarray:
        """A stripped scan's region without any surplus, and without the spinal cord."""
        if self.surplus().any():
            return foreground & self.brain()
        grid, (*slopes, offset) = self.volume.grid, self.placement.affine[0].astype(np.float32)
        indices = np.ix_(*(np.arange(size, dtype=np.float32) for size in self.volume.mask.shape))
        height = sum(map(np.multiply, slopes, indices), offset)
        cord = self.volume.mask & (height < FORAMEN_MM)
        cord_ml = np.count_nonzero(cord) * np.prod(grid.spacing_mm) / 1000
        if self.placement.information > FAIR_FIT and cord_ml > LEAST_CORD_ML:
            return foreground & (grid.to_input(cord) < 0.5)
        return foreground

    def placement_on(self, grid: WorkingGrid) -> Placement:
        """The placement for the voxel indices of another region of the image."""
        affine, offset = self.placement.affine, grid.offset_in(self.volume.grid)
        return Placement(np.column_stack([affine[:, :3], affine @ [*offset, 1]]))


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


def _one_solid(probabilities: np.ndarray) -> np.ndarray:
    """Without islands or cavities."""
    pieces, count = ndimage.label(probabilities > 0.5)
    if not count:
        return np.zeros_like(probabilities)
    core = pieces == np.bincount(pieces[pieces > 0]).argmax()
    outside, _ = ndimage.label(np.pad(~core, 1, constant_values=True))
    cavities = (outside > 1)[1:-1, 1:-1, 1:-1]
    return np.maximum(probabilities * (core | (pieces == 0)), cavities)
