"""Brain extraction: the atlas says roughly where the brain is, and networks say exactly."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import ndimage

from ..grid.lattice import Lattice
from ..grid.masked_scan import fill_from_neighbours
from ..grid.working_grid import WorkingGrid
from ..grid.working_volume import WorkingVolume
from ..inputs.scan import Scan
from ..threads import thread_map
from .atlas import VENTRICLES, bundled_atlas
from .model import steep_ramp
from .network import load_chains
from .registration import Placement
from .rim import RIM_FILES, STEP_MM, Rim
from .search import FAIR_FIT, place_atlas_affinely
from .stripped import is_stripped
from .tissues import fit_tissues

LEVELS = 1024
# Levels of the brain's smoothed probability, from the cortex's surface to 5 mm beyond it.
CORTEX_EDGE, STRIP_EDGE, EDGE, FAR, STRAY = 0.75, 0.7, 0.44, 0.08, 0.02
FALL = 0.2  # of that probability in a millimetre, at the edge
LOOSE_SHARE, MOST_SURPLUS = 0.02, 0.5  # of a region that is FAR
STRAY_SHARE, HALO_SHARE = 0.0012, 0.025
FORAMEN_MM = -82.0  # the height in the atlas
HALO = 0.08  # of the median: the ringing that resampling leaves around a stripped brain
FADED = 0.35  # of the median: about where such a brain ended before it was resampled
SKULL_GAIN = 0.12  # nats by which the atlas fits better with its skull. Real heads gain 0.25


@dataclass(frozen=True)
class Head:
    """All of a scan that is not background, with the atlas placed on it."""

    volume: WorkingVolume
    placement: Placement
    stripped: bool

    @classmethod
    def find(
        cls, scan: Scan, foreground: np.ndarray, stripped: bool, excluded: np.ndarray | None = None
    ) -> "Head":
        volume = WorkingVolume.of(scan.image, foreground)
        if excluded is not None:
            fill_from_neighbours(volume, volume.grid.to_working(excluded & foreground) > 0)
        # Registration magnifies round-off. Whole levels make a scan and its rescaled copy equal.
        np.rint(volume.intensities / volume.intensities.max() * LEVELS, out=volume.intensities)
        placement = place_atlas_affinely(volume, volume.intensities, bundled_atlas(), stripped)
        return cls(volume, placement, stripped)._evened()._evened()

    def _evened(self) -> "Head":
        """Placed again without a steep field's ramp, which will have misled the search."""
        if (ramp := steep_ramp(*self._field)) is None:
            return self
        evened = self.volume.intensities * np.exp(-ramp)
        volume = replace(self.volume, intensities=evened)
        placement = place_atlas_affinely(volume, evened, bundled_atlas(), self.stripped)
        return Head(volume, placement, self.stripped)

    @cached_property
    def _field(self) -> tuple[WorkingVolume, np.ndarray]:
        return _bias(self.volume, self.placement)

    @classmethod
    def of(cls, scan: Scan, foreground: np.ndarray, excluded: np.ndarray | None = None) -> "Head":
        """Whether the scan is stripped or not."""
        stripped = is_stripped(scan, foreground)
        head = cls.find(scan, foreground, bool(stripped), excluded)
        if stripped is None:
            other = cls.find(scan, foreground, True, excluded)
            if other.placement.information > head.placement.information - SKULL_GAIN:
                return other
        return head

    @cached_property
    def lattice(self) -> Lattice:
        return Lattice(self.volume, STEP_MM)

    @cached_property
    def rim(self) -> Rim | None:
        brain, log_field = self._field
        within = brain.rows(log_field)  # far from the brain, the field is a guess
        corrected = self.volume.intensities * np.exp(
            -np.clip(log_field, within.min(), within.max())
        )
        return Rim.of(self.lattice, corrected, self.placement, self.stripped)

    @cached_property
    def _closeness(self) -> np.ndarray:
        """On the working grid: 1 in the brain, and falling to 0 over a few millimetres."""
        lattice, closeness = self.lattice, np.zeros_like(self.lattice.share)
        if rim := self.rim:
            guesses = thread_map(rim.answer, load_chains(RIM_FILES[self.stripped]))
            closeness[rim.box] = _one_solid(np.mean(guesses, axis=0))
        if self.stripped:  # with no bone around it, the networks cannot tell where the cord begins
            cells = closeness > 0
            closeness[cells] *= self.placement(lattice.centres(cells))[0] > FORAMEN_MM
        return lattice.expand(lattice.smooth(closeness, 1.5))

    def brain(self, edge: float = EDGE) -> np.ndarray:
        """The brain and the CSF in its sulci, on the input's grid. It may be empty."""
        return self.volume.grid.to_input(self._closeness) > edge

    def surplus(self) -> np.ndarray:
        """On the working grid: what a strip or a mask holds beside the brain.

        A good strip is kept as it is. One with a halo, or stray pieces such as fat or the spinal
        cord, loses only those. A loose one is cut back to the brain.
        """
        volume = self.volume
        if self.placement.information < FAIR_FIT:
            return np.zeros_like(volume.mask)
        closeness = self._closeness
        rows, values = volume.rows(closeness), volume.rows(volume.intensities)
        if np.mean(rows < FAR) > MOST_SURPLUS:
            return np.zeros_like(volume.mask)
        level = np.median(values[::7])
        faint, outer = values < HALO * level, closeness < 0.9
        if np.mean(rows[~faint] < FAR) > LOOSE_SHARE:
            # A voxel stays if any of it reaches into the brain.
            edge = max(STRIP_EDGE - FALL * min(volume.grid.spacing_mm) / 2, EDGE)
            surplus = (closeness < edge) | outer & (volume.intensities < HALO * level)
        elif np.mean(faint & volume.rows(outer)) > HALO_SHARE:
            surplus = (closeness < FAR) | outer & (volume.intensities < FADED * level)
        else:
            surplus = (closeness < FAR) & (np.mean(rows < STRAY) > STRAY_SHARE)
        return volume.mask & surplus

    def trimmed(self, foreground: np.ndarray) -> np.ndarray:
        """A stripped scan's region, on the input's grid, without its surplus."""
        if not (surplus := self.surplus()).any():
            return foreground
        kept, grid = self.volume.mask & ~surplus, self.volume.grid
        return foreground & (grid.to_input(kept) > grid.to_input(surplus))

    def placement_on(self, grid: WorkingGrid) -> Placement:
        """The placement for the voxel indices of another region of the image."""
        affine, offset = self.placement.affine, grid.offset_in(self.volume.grid)
        return Placement(np.column_stack([affine[:, :3], affine @ [*offset, 1]]))


def _bias(head: WorkingVolume, placement: Placement) -> tuple[WorkingVolume, np.ndarray]:
    """Where the atlas puts the brain, and the log bias field that is found there."""
    atlas, lattice = bundled_atlas(), Lattice(head, 6.0)
    priors = atlas.blurred.at(placement(lattice.centres(lattice.share >= 0)))
    inside = priors[:, VENTRICLES:].sum(axis=1).reshape(lattice.share.shape)
    brain = WorkingVolume(head.grid, head.intensities, (lattice.expand(inside) > 150) & head.mask)
    if len(brain.voxels) < 1000:
        return head, np.zeros_like(head.intensities)
    return brain, fit_tissues(brain, head.intensities, atlas, placement, None, rough=True).log_field


def _one_solid(probabilities: np.ndarray) -> np.ndarray:
    """Without islands or cavities."""
    pieces, count = ndimage.label(probabilities > 0.5)
    if not count:
        return np.zeros_like(probabilities)
    core = pieces == np.bincount(pieces[pieces > 0]).argmax()
    outside, _ = ndimage.label(np.pad(~core, 1, constant_values=True))
    cavities = (outside > 1)[1:-1, 1:-1, 1:-1]
    return np.maximum(probabilities * (core | (pieces == 0)), cavities)
