"""Lining up two scans of one head."""

import SimpleITK as sitk

from ..threads import serial_itk


def rigid_alignment(fixed: sitk.Image, moving: sitk.Image) -> sitk.Transform:
    """From the points of one float image to those of the other, whatever their contrasts."""
    with serial_itk():
        method = sitk.ImageRegistrationMethod()
        method.SetMetricAsMattesMutualInformation(40)
        method.SetMetricSamplingStrategy(method.RANDOM)
        method.SetMetricSamplingPercentage(0.1, seed=1)
        method.SetOptimizerAsRegularStepGradientDescent(2, 0.01, 200)
        method.SetOptimizerScalesFromPhysicalShift()
        method.SetShrinkFactorsPerLevel([4, 2])
        method.SetSmoothingSigmasPerLevel([2, 1])
        start = sitk.CenteredTransformInitializer(fixed, moving, sitk.Euler3DTransform())
        method.SetInitialTransform(start)
        return method.Execute(fixed, moving)
