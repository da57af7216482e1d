"""The atlas, the bias field and the tissues' intensities, fitted inside a brain mask."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..grid.lattice import Lattice
from ..grid.working_volume import WorkingVolume
from .atlas import bundled_atlas
from .registration import Placement
from .search import place_atlas_affinely, refine_placement, settle_on_brain
from .slice_jumps import along, even_slices
from .tissues import TissueModel, fit_tissues, tissue_priors

COARSE_MM = 4.0
STEEP = 0.25  # standard deviation of the log field. Ordinary coils stay under 0.15


@dataclass(frozen=True)
class BrainModel:
    signal: WorkingVolume
    """The mask's voxels that are not background."""
    corrected: np.ndarray
    """The intensities without bias field or slice jumps, on the working grid."""
    placement: Placement
    tissues: TissueModel
    uneven_slices: bool

    def priors(self, indices: np.ndarray) -> np.ndarray:
        """(tissue parts, n): the atlas at working voxels (3, n)."""
        return tissue_priors(bundled_atlas().sharp.at(self.placement(indices)))

    @cached_property
    def coarse(self) -> Lattice:
        return Lattice(self.signal, COARSE_MM)


def fit_brain(volume: WorkingVolume, placed: Placement | None) -> BrainModel:
    """Bias misleads the registration, and the bias fit needs the atlas, so each runs twice.

    `placed` is the atlas's place on the whole head. It spares a second search. It is then fitted
    to the brain alone, so that a head and its stripped copy get the same features.
    """
    # A loose mask on a stripped scan holds background, which must not pass for dark tissue.
    signal, atlas = replace(volume, mask=volume.intensities > 0), bundled_atlas()
    evened, axis = even_slices(signal)
    start = placed or place_atlas_affinely(signal, evened, atlas, stripped=True)
    placement = settle_on_brain(signal, evened, atlas, start)
    tissues = fit_tissues(signal, evened, atlas, placement, axis, rough=True)
    if (ramp := steep_ramp(signal, tissues.log_field)) is not None:
        evened = evened * np.exp(-ramp)
        placement = settle_on_brain(signal, evened, atlas, placement)
        tissues = fit_tissues(signal, evened, atlas, placement, axis, rough=True)
    corrected = evened * np.exp(-tissues.log_field)
    placement = refine_placement(signal, corrected, atlas, placement, stripped=True)
    tissues = fit_tissues(signal, evened, atlas, placement, axis)
    corrected = evened * np.exp(-tissues.log_field)
    return BrainModel(signal, corrected, placement, tissues, axis is not None)


def steep_ramp(volume: WorkingVolume, log_field: np.ndarray) -> np.ndarray | None:
    """The linear part of a field that is too steep for cosines, which level off at the ends."""
    if volume.rows(log_field)[::7].std() <= STEEP:
        return None
    voxels = volume.voxels[::31]
    places = np.column_stack([*np.unravel_index(voxels, log_field.shape), np.ones(len(voxels))])
    *slopes, offset = np.linalg.lstsq(places, log_field.take(voxels), rcond=None)[0]
    ramps = (along(axis, slopes[axis] * np.arange(n)) for axis, n in enumerate(log_field.shape))
    return sum(ramps, np.full((1, 1, 1), offset, np.float32))
