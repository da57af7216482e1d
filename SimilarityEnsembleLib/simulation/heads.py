"""Quick, coarse and very varied heads, on which the survey's networks are trained.

They are made at 2 mm, from each voxel's share of a few kinds of material. All that lies outside the
brain may have nearly any brightness, so that a network must learn its order and not its looks.
"""

from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from ..brain.slice_jumps import along
from ..grid.separable import shrink, smooth
from .anatomy import Anatomy, M
from .contrasts import CONTRASTS, draw_levels
from .shapes import MM, random_field

STEP_MM = 2.0
CELL = (STEP_MM,) * 3


@dataclass(frozen=True)
class CoarseAnatomy:
    shares: np.ndarray
    """(materials, z, y, x)."""
    brain: np.ndarray
    """The share that belongs in a brain mask: tissue, sulci, and a film of fluid around them."""
    height_mm: np.ndarray
    """Above the envelope of the cortex."""
    diploe: np.ndarray
    """The share that lies well inside bone."""

    @classmethod
    def of(cls, anatomy: Anatomy) -> "CoarseAnatomy":
        materials = anatomy.materials
        (brain_box,) = ndimage.find_objects((materials >= M.VENTRICLE).view(np.uint8))
        materials = materials[tuple(slice(max(s.start - 36, 0), s.stop + 30) for s in brain_box)]
        brain = materials >= M.VENTRICLE
        envelope = brain | (smooth(brain, 2.5, MM) > 0.45) | (smooth(brain, 7, MM) > 0.5)
        envelope = ndimage.binary_fill_holes(envelope)
        height = ndimage.distance_transform_edt(~envelope)
        mask = ((height < 1.8) & (materials == M.OUTER_CSF)) | brain
        mask |= envelope & (materials != M.VESSEL) & (smooth(brain, 7, MM) > 0.6)
        diploe = smooth(np.isin(materials, (M.BONE, M.MARROW)), 1.3, MM) > 0.85
        shares = np.array([shrink(materials == material, CELL) for material in M], np.float16)
        return cls(shares, *(shrink(one, CELL) for one in (mask, height, diploe)))


def field(shape: tuple[int, ...], scale_mm: float, rng: np.random.Generator) -> np.ndarray:
    return random_field(shape, max(scale_mm / STEP_MM, 1), rng)


def head_signal(
    anatomy: CoarseAnatomy, sequence: str, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The noiseless head, with white matter at 1, and each material's level."""
    shares, levels = anatomy.shares.astype(np.float32), draw_levels(CONTRASTS[sequence], rng)
    shape, fluid = shares.shape[1:], levels[M.VENTRICLE]

    def patches(scale_mm: float, share: float) -> np.ndarray:
        return np.clip(1.5 * (field(shape, scale_mm, rng) + 4 * (share - 0.5)) + 0.5, 0, 1)

    def between(low: float, high: float, scale_mm: float) -> np.ndarray:
        middle = rng.uniform(low, high)
        return np.maximum(middle + 0.25 * (high - low) * field(shape, scale_mm, rng), 0)

    fat = rng.uniform(0.3, 0.9) if rng.random() < 0.25 else rng.uniform(1.2, 3.0)
    muscle, bone = rng.uniform(0.3, 1.05), rng.uniform(0.17, 0.75) ** 2
    marrow = between(0.1, 0.9, 14) * max(fat, 1.2)
    soft = muscle + (fat - muscle) * patches(rng.uniform(4, 14), rng.uniform(0.2, 0.8))
    skull = shares[M.BONE] + shares[M.MARROW]
    spongy = np.maximum(shares[M.MARROW], anatomy.diploe * patches(25, rng.uniform(0.3, 1)))
    # The anatomies all have room around the brain. In the young, the skull lies on the cortex.
    loose = np.minimum(shares[M.OUTER_CSF], 1 - anatomy.brain)
    around = skull * bone + spongy * (marrow - bone) + loose * fluid
    gap = between(0.5, 3.5, 25)
    beyond = np.clip((anatomy.height_mm - gap) / STEP_MM + 0.5, 0, 1)
    far = np.clip((anatomy.height_mm - gap - between(1, 4, 20)) / STEP_MM + 0.5, 0, 1)
    snug = (1 - beyond) * fluid + (beyond - far) * bone + far * marrow
    around += patches(40, rng.uniform(0, 1)) * (snug * (skull + loose) - around)
    dura = np.minimum(loose + 0.5 * shares[M.OUTER_CSF], 2 * smooth(skull, 1.3, CELL))
    around += dura * rng.uniform(0, 0.6) * (between(0.2, 1.2, 12) - fluid)

    inner = np.tensordot(levels[M.VENTRICLE :], shares[M.VENTRICLE :], 1)
    inner += abs(1 - levels[M.CORTEX]) * 0.15 * field(shape, 12, rng) * (inner > 0)
    impure = fluid + np.clip(between(0, 0.4, 4), 0, 1) * (levels[M.CORTEX] - fluid)
    vessel = between(1.2, 2.6, 15) if sequence == "GAD" else between(0.1, 1.3, 15)
    if sequence == "GAD":
        impure += patches(3, rng.uniform(0.1, 0.4)) * (vessel - impure)
    signal = inner + around + (shares[M.OUTER_CSF] - loose) * impure + shares[M.VESSEL] * vessel
    signal += shares[M.SOFT] * soft + shares[M.SKIN] * fat * rng.uniform(0.6, 1)
    signal += shares[M.EYE] * fluid + shares[M.CORD] * levels[M.CORD]
    return np.maximum(signal, 0), levels


def acquired(
    signal: np.ndarray, maps: list[np.ndarray], rng: np.random.Generator, noise: float
) -> list[sitk.Image]:
    """The signal and the maps, bent, turned, sliced and cropped alike. Only the signal is noisy."""
    shape = signal.shape
    signal = signal * np.exp(rng.uniform(0, 0.65) ** 2 * field(shape, 90, rng))
    turn = sitk.Euler3DTransform((0, 0, 0), *rng.normal(0, (0.18, 0.07, 0.07))).GetMatrix()
    matrix = np.reshape(turn, (3, 3))[::-1, ::-1] * rng.uniform(0.9, 1.1, 3)
    middle = np.reshape(shape, (3, 1, 1, 1)) / 2
    places = np.tensordot(matrix, np.indices(shape, np.float32) - middle, 1) + middle
    for scale_mm, most in ((45, 1.8), (18, 0.6)):
        places += [rng.uniform(0.3, 1) * most * field(shape, scale_mm, rng) for _ in range(3)]
    arrays = [ndimage.map_coordinates(one, places, order=1) for one in (signal, *maps)]
    if rng.random() < 0.5:
        arrays = [one[..., ::-1] for one in arrays]
    widths, axis = [1.0, 1.0, 1.0], rng.choice(3, p=(0.76, 0.12, 0.12))
    widths[axis] = rng.choice([2, 2, 2, 3, 4, 5, 6, 7, 8]) / STEP_MM
    arrays = [shrink(one, widths) for one in arrays]
    if rng.random() < 0.35:  # aligned with another scan, which mixes neighbouring slices
        arrays[0] = smooth(arrays[0], rng.uniform(0.35, 0.65), MM)
    if widths[axis] > 1:  # stacks of slices end near the brain, on either side of its ends
        ends = np.flatnonzero(arrays[1].max(axis=tuple({0, 1, 2} - {axis})) > 0.5)[[0, -1]]
        cut = 40 if rng.random() < 0.2 else 15
        low, high = ends + rng.uniform((-15, -cut), (cut, 15)) / (STEP_MM * widths[axis])
        kept = np.arange(max(round(low), 0), min(round(high) + 1, arrays[0].shape[axis]))
        arrays = [one.take(kept, axis) for one in arrays]
        gains = rng.normal(1, rng.uniform(0, 0.5) ** 3, len(kept))
        arrays[0] *= along(axis, gains)
    real, imaginary = noise * rng.standard_normal((2, *arrays[0].shape), np.float32)
    arrays[0] = np.hypot(arrays[0] + real, imaginary)
    images = [sitk.GetImageFromArray(one.astype(np.float32)) for one in arrays]
    for image in images:
        image.SetSpacing([STEP_MM * width for width in widths[::-1]])
    return images
