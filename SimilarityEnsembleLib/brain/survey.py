"""All that is learned of a stripped brain before any forest sees it."""

from dataclasses import dataclass

import numpy as np

from ..grid.working_volume import WorkingVolume
from .atlas import bundled_atlas
from .registration import Placement
from .search import place_atlas_affinely, refine_placement
from .slice_jumps import even_slices
from .tissues import TissueModel, fit_tissues


@dataclass(frozen=True)
class Survey:
    corrected: np.ndarray
    """The intensities without bias field or slice jumps, on the working grid."""
    placement: Placement
    tissues: TissueModel
    uneven_slices: bool


def survey_brain(volume: WorkingVolume) -> Survey:
    """Bias misleads the registration, and the bias fit needs the atlas, so each runs twice."""
    atlas = bundled_atlas()
    evened, axis = even_slices(volume)
    placement = place_atlas_affinely(volume, evened, atlas, stripped=True)
    tissues = fit_tissues(volume, evened, atlas, placement, axis, rough=True)
    corrected = evened * np.exp(-tissues.log_field)
    placement = refine_placement(volume, corrected, atlas, placement, stripped=True)
    tissues = fit_tissues(volume, evened, atlas, placement, axis)
    return Survey(evened * np.exp(-tissues.log_field), placement, tissues, axis is not None)
