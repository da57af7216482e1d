"""Faults of scanners and of earlier processing, each at graded strengths."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

Spoiled = tuple[sitk.Image, sitk.Image | None]
"""A scan, and any mask to give with it."""


@dataclass(frozen=True)
class Good:
    """A good scan with its axes along LPS, and the brain that was found in it."""

    image: sitk.Image
    mask: np.ndarray

    @cached_property
    def voxels(self) -> np.ndarray:
        return sitk.GetArrayFromImage(self.image)

    @cached_property
    def spacing(self) -> np.ndarray:
        return np.array(self.image.GetSpacing()[::-1])

    @cached_property
    def level(self) -> float:
        return float(np.median(self.voxels[self.mask]))

    @cached_property
    def outside_mm(self) -> np.ndarray:
        distances = sitk.SignedMaurerDistanceMap(self.like(self.mask), False, False, True)
        return sitk.GetArrayFromImage(distances)

    def along(self, axis: int) -> np.ndarray:
        """From 0 to 1 across the brain, towards the top, the back or the left."""
        first, last = np.flatnonzero(self.mask.any(axis=tuple({0, 1, 2} - {axis})))[[0, -1]]
        places = (np.arange(self.mask.shape[axis]) - first) / (last - first)
        return places.reshape([-1 if other == axis else 1 for other in range(3)])

    def like(self, array: np.ndarray) -> sitk.Image:
        image = sitk.GetImageFromArray(array.astype(np.uint8 if array.dtype == bool else "f4"))
        image.CopyInformation(self.image)
        return image

    def alone(self, voxels: np.ndarray) -> Spoiled:
        return self.like(voxels), None


def stripped(good: Good, margin_mm: float) -> Spoiled:
    return good.alone(good.voxels * (good.outside_mm <= margin_mm))


def masked(good: Good, margin_mm: float) -> Spoiled:
    return good.image, good.like(good.outside_mm <= margin_mm)


def cut_top(good: Good, share: float) -> Spoiled:
    return good.image[:, :, : int(np.sum(good.along(0) <= 1 - share))], None


def clipped(good: Good, percentile: float) -> Spoiled:
    return good.alone(np.minimum(good.voxels, np.percentile(good.voxels[good.mask], percentile)))


def noisy(good: Good, share: float) -> Spoiled:
    real, imaginary = np.random.default_rng(0).normal(0, share * good.level, (2, *good.mask.shape))
    return good.alone(np.hypot(good.voxels + real, imaginary) * (good.voxels > 0))


def shifted_mask(good: Good, mm: float) -> Spoiled:
    steps = np.rint(np.array([0.5, 0.85, 0]) * mm / good.spacing)
    return good.image, good.like(ndimage.shift(good.mask, steps, order=0))


def cut_base(good: Good, share: float) -> Spoiled:
    return good.alone(
        good.voxels * good.mask * (good.along(0) + 0.3 * (0.5 - good.along(1)) > share)
    )


def shaved_side(good: Good, mm: float) -> Spoiled:
    return good.alone(good.voxels * (good.outside_mm <= -mm * (good.along(2) > 0.5)))


def ghosted(good: Good, share: float) -> Spoiled:
    ghosts = sum(np.roll(good.voxels, round(mm / good.spacing[1]), 1) for mm in (-23, -9, 9, 23))
    return good.alone(((1 - share) * good.voxels + share * ghosts / 4) * (good.voxels > 0))


def blurred(good: Good, mm: float) -> Spoiled:
    return good.alone(ndimage.gaussian_filter(good.voxels, mm / good.spacing) * (good.voxels > 0))


def dark_band(good: Good, loss: float) -> Spoiled:
    return good.alone(good.voxels * (1 - loss * (np.abs(good.along(1) - 0.4) < 0.08)))


def coil(good: Good, ratio: float) -> Spoiled:
    return good.alone(good.voxels * ratio ** np.clip(good.along(1), -0.1, 1.1))


def truncated(good: Good, mm: float) -> Spoiled:
    """Too few lines of k-space from front to back, which blurs and rings."""
    spectrum = np.fft.rfft(good.voxels, axis=1)
    spectrum[:, np.fft.rfftfreq(good.mask.shape[1], good.spacing[1]) > 0.5 / mm] = 0
    voxels = np.abs(np.fft.irfft(spectrum, good.mask.shape[1], axis=1))
    return good.alone(voxels * (good.voxels > 0))


def nodded(good: Good, mm: float) -> Spoiled:
    """The head moves halfway through, and the two positions are averaged."""
    steps = np.array([0.3, 0.75, 0.6]) * mm / good.spacing
    return good.alone((good.voxels + ndimage.shift(good.voxels, steps, order=1)) / 2)


def spiked(good: Good, share: float) -> Spoiled:
    """A spike in k-space lays stripes over the image."""
    y, x = (np.arange(good.mask.shape[axis]) * good.spacing[axis] for axis in (1, 2))
    stripes = np.sin(0.7 * y[:, None] + 0.4 * x)
    return good.alone(np.abs(good.voxels + share * good.level * stripes) * (good.voxels > 0))


def metal(good: Good, reach: float) -> Spoiled:
    """A void that spreads from behind the eyes. `reach` is a share of the brain's length."""
    offsets = (good.along(axis) - centre for axis, centre in enumerate((0.3, 0.1, 0.5)))
    distance = np.sqrt(sum(offset**2 for offset in offsets))
    return good.alone(good.voxels * np.clip((distance / reach) ** 4, 0.02, 1))


def gamma(good: Good, power: float) -> Spoiled:
    """A viewer's curve, saved into the image."""
    return good.alone((good.voxels / good.level) ** power)


def cut_front(good: Good, share: float) -> Spoiled:
    return good.image[:, int(np.sum(good.along(1) < share)) :], None


@dataclass(frozen=True)
class Fault:
    spoil: Callable[[Good, float], Spoiled]
    strengths: tuple[float, ...]
    signal: str | None = None
    """The signal whose limits are fitted to it."""
    seen: bool = False
    """Whether the product was shaped with it in view, although no limit is fitted to it."""

    @property
    def is_left_out(self) -> bool:
        return not (self.signal or self.seen)


FAULTS = {
    "tight strip": Fault(stripped, (-1.5, -2.5, -4), "cut"),
    "loose mask": Fault(masked, (2, 4, 7), "surplus"),
    "tight mask": Fault(masked, (-1.5, -2.5, -4), "omission"),
    "cut top": Fault(cut_top, (0.12, 0.2, 0.3), "missing"),
    "clipping": Fault(clipped, (92, 80, 60), "clipping"),
    "noise": Fault(noisy, (0.08, 0.15, 0.25), "grain"),
    "shaved side": Fault(shaved_side, (3, 7), seen=True),
    "blur": Fault(blurred, (1, 2), "blur"),
    "dark band": Fault(dark_band, (0.2, 0.5), "banding"),
    "cut base": Fault(cut_base, (0.1, 0.25), seen=True),
    "loose strip": Fault(stripped, (5,), seen=True),
    "coil": Fault(coil, (6,), seen=True),
    "shifted mask": Fault(shifted_mask, (4, 9)),
    "ghosts": Fault(ghosted, (0.2, 0.45)),
    "truncation": Fault(truncated, (5,)),
    "nod": Fault(nodded, (4, 8)),
    "spike": Fault(spiked, (0.3,)),
    "metal": Fault(metal, (0.3, 0.45)),
    "gamma": Fault(gamma, (0.5, 2)),
    "cut front": Fault(cut_front, (0.25,)),
}
