"""N4 bias field correction."""

import numpy as np
import SimpleITK as sitk

from ..threads import serial_itk
from .separable import expand, shrink
from .working_volume import WorkingVolume

FIT_MM = 4.0
ITERATIONS = (25, 25, 25)


def n4_corrected(volume: WorkingVolume) -> np.ndarray:
    """The mask's intensities, divided by a field that N4 fits on a coarse copy."""
    spacing = volume.grid.spacing_mm
    widths = [
        max(1, min(round(FIT_MM / step), size // 8))
        for step, size in zip(spacing, volume.mask.shape, strict=True)
    ]
    share = shrink(volume.mask, widths)
    coarse = shrink(volume.intensities, widths) / np.maximum(share, 1e-6)
    inside = (share > 0.99) & (coarse > 0)
    values = volume.rows(volume.intensities)
    if inside.sum() < 100 or min(inside.shape) < 2 or np.ptp(coarse[inside]) == 0:
        return values  # too little to tell a field from the anatomy
    image = sitk.GetImageFromArray(coarse / coarse[inside].mean())
    image.SetSpacing(np.multiply(spacing, widths)[::-1].tolist())
    mask = sitk.GetImageFromArray(inside.astype(np.uint8))
    mask.CopyInformation(image)
    with serial_itk():
        n4 = sitk.N4BiasFieldCorrectionImageFilter()
        n4.SetMaximumNumberOfIterations(ITERATIONS)
        n4.Execute(image, mask)
        log_field = sitk.GetArrayFromImage(n4.GetLogBiasFieldAsImage(image))
    return values * np.exp(-volume.rows(expand(log_field, widths, volume.mask.shape)))
