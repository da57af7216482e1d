"""The brain mask of a scan that came without one."""

import numpy as np
import SimpleITK as sitk

from ..errors import InputError
from ..inputs.scan import Scan

LARGEST_BRAIN_ML = 2400


def brain_mask(scan: Scan) -> tuple[np.ndarray, str]:
    """The mask on the input's grid, and how it was found."""
    foreground = sitk.GetArrayViewFromImage(scan.image) > 0
    if np.count_nonzero(foreground) * scan.voxel_ml > LARGEST_BRAIN_ML:
        raise InputError(f"{scan.name}: this is a whole head. Give a brain mask.")
    return foreground, "stripped"
