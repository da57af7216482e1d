"""Random changes to an anatomy, so that a few label maps stand for many brains."""

import numpy as np

from ..grid.separable import expand, shrink, smooth
from .anatomy import M

MM = (1.0, 1.0, 1.0)


def random_field(shape: tuple[int, ...], scale_mm: float, rng: np.random.Generator) -> np.ndarray:
    """Smooth noise with a standard deviation of 1 and features about `scale_mm` across."""
    noise = rng.standard_normal([int(size / scale_mm) + 2 for size in shape], np.float32)
    noise = smooth(noise, 0.7, MM)
    return expand(noise / noise.std(), (scale_mm,) * 3, shape)


def enlarge_ventricles(materials: np.ndarray, push_mm: float) -> np.ndarray:
    """Push the tissue around the ventricles outwards, by at most `push_mm`."""
    density = smooth(shrink(materials == M.VENTRICLE, (3, 3, 3)), 8.0, (3, 3, 3))
    slopes = np.array(np.gradient(density))
    slopes *= push_mm / (np.linalg.norm(slopes, axis=0).max() + 1e-9)
    indices = np.ix_(*(np.arange(size, dtype=np.intp) for size in materials.shape))
    sources = []
    for index, slope in zip(indices, slopes, strict=True):
        moved = index.astype(np.float32) + expand(slope, (3, 3, 3), materials.shape)
        sources.append(np.clip(np.rint(moved), 0, index.size - 1).astype(int))
    return materials[tuple(sources)]


def widen_sulci(materials: np.ndarray, loss: float) -> np.ndarray:
    """Turn the outer cortex into fluid. `loss` runs from 0 to 1, which is about a millimetre."""
    exposed = smooth(materials >= M.VENTRICLE, 1.2, MM) < 0.55 + 0.25 * loss
    is_cortex = (materials == M.CORTEX) | (materials == M.CEREBELLUM)
    return np.where(exposed & is_cortex, np.uint8(M.OUTER_CSF), materials)


def add_lesions(materials: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """Turn a share of the deep white matter into lesions, mostly near the ventricles."""
    deep = smooth(materials == M.WHITE, 1.5, MM) + smooth(materials == M.VENTRICLE, 1.5, MM) > 0.9
    deep &= materials == M.WHITE
    if not deep.any():
        return materials
    risk = random_field(materials.shape, 4, rng) + 8 * smooth(materials == M.VENTRICLE, 5, MM)
    lesions = deep & (risk > np.quantile(risk[deep], 1 - share))
    return np.where(lesions, np.uint8(M.LESION), materials)


def tissue_fractions(
    materials: np.ndarray, rng: np.random.Generator, thicken: bool
) -> tuple[np.ndarray, ...]:
    """How much of each voxel is brain tissue, and how much is white matter.

    With `thicken`, the cortex grows by a random part of a millimetre on either side. That
    narrows the sulci as in a young brain, and moves borders off the voxel grid.
    """
    white = smooth(materials >= M.WHITE, 0.6, MM)
    tissue = smooth(materials >= M.CORTEX, 0.8, MM)
    if not thicken:
        return tissue, np.minimum(white, tissue)
    outwards = rng.uniform(0, 0.25) * (smooth(materials == M.VENTRICLE, 1, MM) < 0.02)
    tissue = np.clip(tissue / (1 - 2 * outwards.astype(np.float32)), 0, 1)
    inwards = rng.uniform(0, 0.3) * (tissue > 0.95).astype(np.float32)
    white = np.clip((white - inwards) / (1 - inwards), 0, tissue)
    return tissue, white
