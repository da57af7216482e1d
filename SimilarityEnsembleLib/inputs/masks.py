"""A region of a scan, however it is stored."""

import numpy as np

from ..errors import InputError
from .reading import ImageSource, read_volume
from .regrid import onto_scan
from .scan import Scan


def read_mask(source: ImageSource, scan: Scan, allow_empty: bool = False) -> np.ndarray:
    """Booleans, zyx, on the scan's grid.

    `allow_empty` is for a region to leave out, which may also lie where the scan has no signal.
    """
    volume = read_volume(source, "The mask", min_slices=1)
    # Halfway for probabilities and for floats with round-off; any label of a label map.
    inside = volume.voxels > 0.5
    if volume.segments:
        inside = inside.max(axis=-1)
    if not allow_empty and not inside.any():
        raise InputError(
            f"{volume.name} is an empty mask: it is nowhere above 0.5. "
            "Give one that is 1 inside the brain."
        )
    return onto_scan(inside.view(np.uint8), volume, scan, on_tissue=not allow_empty).view(bool)
