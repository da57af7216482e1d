"""One simulated scan of one anatomy, with its labels and its brain mask."""

from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk

from ..grid.separable import apply_matrices, average_matrix, smooth
from .anatomy import Anatomy, M
from .contrasts import CONTRASTS, draw_levels
from .shapes import MM, add_lesions, enlarge_ventricles, random_field, tissue_fractions, widen_sulci

ROUTINE_GAP = 0.25  # noise and texture do not shrink with a faint contrast, so this stands for it


@dataclass(frozen=True)
class Simulated:
    image: sitk.Image
    labels: sitk.Image
    """1 CSF, 2 GM, 3 WM inside the mask, with lesions as WM, and 0 outside."""
    contrast: str
    thickness_mm: float

    @property
    def family(self) -> str:
        """T1, T2, PD or FLAIR."""
        return CONTRASTS[self.contrast].family

    @property
    def has_tissues_in_order(self) -> bool:
        """Thick slices can mix so much dark CSF into a faint FLAIR's cortex that WM is brighter."""
        image, labels = map(sitk.GetArrayViewFromImage, (self.image, self.labels))
        grey, white = (np.median(image[labels == value]) for value in (2, 3))
        return bool(white > grey) == (self.family == "T1")

    @property
    def description(self) -> str:
        sequence = self.family if self.family == self.contrast else f"{self.family} {self.contrast}"
        return f"{sequence}, {self.thickness_mm:g} mm"


def simulate_scan(
    anatomy: Anatomy,
    contrast: str,
    rng: np.random.Generator,
    *,
    thickness_mm: float = 1.0,
    stripped: bool = True,
) -> Simulated:
    """Draw an acquisition at random. Unless `stripped`, the image shows the whole head."""
    materials = around_brain(anatomy.materials) if stripped else anatomy.materials
    changed = (_patient if CONTRASTS[contrast].routine else _volunteer)(materials, rng)
    return acquire(changed, contrast, rng, thickness_mm, stripped)


def acquire(
    materials: np.ndarray,
    contrast: str,
    rng: np.random.Generator,
    thickness_mm: float,
    stripped: bool = True,
    damage: np.ndarray | None = None,
) -> Simulated:
    """Scan a head as it is. `damage` takes white matter to a lesion's brightness where it is 1."""
    routine = CONTRASTS[contrast].routine
    tissue, white = tissue_fractions(materials, rng, thicken=not routine)
    signal = _signal(materials, tissue, white, contrast, rng, damage)

    widths = [1.0, 1.0, 1.0]
    axis = rng.choice(3, p=(0.8, 0.1, 0.1) if routine else (0.5, 0.35, 0.15))
    widths[axis] = thickness_mm
    excited = rng.uniform(0.7, 1) if routine and thickness_mm >= 3 else 1.0

    def sliced(array: np.ndarray) -> np.ndarray:
        return _slices(array, axis, thickness_mm, excited)

    outline = _brain_mask(materials, rng)
    if stripped and not routine and rng.random() < 0.35:  # resampling fades a strip's edge
        signal *= smooth(outline, 1.5, MM) ** rng.uniform(1, 2)
    mask = sliced(outline) > 0.5
    tissue, white = sliced(tissue), sliced(white)
    labels = np.where(tissue < 0.5, 1, np.where(white > 0.5 * tissue, 3, 2))

    signal = sliced(smooth(signal, rng.choice([0, 0.4, 0.6, 0.9, 1.2][: 3 if routine else 5]), MM))
    gap = abs(np.median(signal[labels == 3]) - np.median(signal[labels == 2]))
    sigma = (
        (max(gap, ROUTINE_GAP) if routine else gap) * rng.uniform(0.05, 0.3) / thickness_mm**0.25
    )
    noise = [_noise(signal.shape, sigma, rng) for _ in range(2)]
    image = 1000 * np.hypot(signal + noise[0], noise[1]) * (mask if stripped else 1)
    placed = [_placed(array, widths) for array in (image, (labels * mask).astype(np.uint8))]
    return Simulated(placed[0], placed[1], contrast, thickness_mm)


def _volunteer(materials: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    if rng.random() < 0.25:
        materials = enlarge_ventricles(materials, rng.uniform(2, 7))
    if rng.random() < 0.3:
        materials = add_lesions(materials, rng.uniform(0.01, 0.08), rng)
    return materials


def _patient(materials: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    if rng.random() < 0.35:
        atrophy = rng.uniform(0.2, 1)
        materials = widen_sulci(enlarge_ventricles(materials, 10 * atrophy), atrophy)
    return add_lesions(materials, rng.uniform(0.05, 0.4) ** 2, rng)


def _slices(array: np.ndarray, axis: int, spacing_mm: float, excited: float) -> np.ndarray:
    """Each slice averages the `excited` share of its spacing. The rest is a gap."""
    size = array.shape[axis]
    matrix = average_matrix(size, spacing_mm)
    if excited < 1:
        middles = matrix @ np.arange(size)
        inside = np.clip(
            excited * spacing_mm / 2 + 0.5 - np.abs(np.arange(size) - middles[:, None]), 0, 1
        )
        matrix = (inside / inside.sum(axis=1, keepdims=True)).astype(np.float32)
    return apply_matrices(array, [matrix if other == axis else None for other in range(3)])


def around_brain(materials: np.ndarray) -> np.ndarray:
    where = np.nonzero(materials >= M.CORTEX)
    return materials[tuple(slice(max(axis.min() - 10, 0), axis.max() + 11) for axis in where)]


def _signal(
    materials: np.ndarray,
    tissue: np.ndarray,
    white: np.ndarray,
    contrast: str,
    rng: np.random.Generator,
    damage: np.ndarray | None,
) -> np.ndarray:
    """The noiseless image at 1 mm, with its bias field."""
    levels, shape = draw_levels(CONTRASTS[contrast], rng), materials.shape
    # An aseg ends at the cortex.
    if np.sum(materials == M.OUTER_CSF) < 0.02 * np.sum(materials >= M.CORTEX):
        levels[M.AIR] = levels[M.OUTER_CSF]
    kinds = np.arange(len(M))
    gap = max(abs(1 - levels[M.CORTEX]), ROUTINE_GAP * CONTRASTS[contrast].routine)

    def textured(members: np.ndarray, default: M, coarse: float, fine: float) -> np.ndarray:
        base = smooth(np.where(members, levels, levels[default])[materials], 0.7, MM)
        variation = coarse * random_field(shape, 14, rng) + fine * random_field(shape, 3, rng)
        return base + gap * rng.uniform(0.5, 1.5) * variation

    grey = textured((kinds >= M.CORTEX) & (kinds < M.WHITE), M.CORTEX, 0.1, 0.08)
    grey += (1 - levels[M.CORTEX]) * rng.uniform(0.6, 1.3) * _cortical_myelin(materials)
    # The cerebellum's leaves of white matter and fluid are finer than its labels.
    grey += 0.2 * gap * (materials == M.CEREBELLUM) * random_field(shape, 1.5, rng)
    rest = textured(kinds < M.CORTEX, M.OUTER_CSF, 0.05, 0.15)
    # Vessels, membranes and partial volume make fluid around the brain look more like tissue.
    impurity = np.clip(
        rng.uniform(*CONTRASTS[contrast].impurity) + 0.15 * random_field(shape, 2.5, rng), 0, 1
    )
    rest += (materials == M.OUTER_CSF) * impurity * (levels[M.CORTEX] - rest)
    myelin = textured(kinds >= M.WHITE, M.WHITE, 0.07, 0.04)
    if CONTRASTS[contrast].routine:
        rest = _flow_and_fat(rest, materials, levels, rng)
        # Lesions fade into the white matter around them, and the ventricles' lining is like them.
        halo = smooth(materials == M.LESION, 3, MM) + 0.5 * smooth(
            materials == M.VENTRICLE, 1.5, MM
        )
        myelin += np.minimum(rng.uniform(0.3, 1.2) * halo, 1) * (levels[M.LESION] - myelin)
        myelin += 0.12 * gap * random_field(shape, 8, rng)
    if damage is not None:
        lesion = levels[M.LESION]
        lesion = max(lesion, levels[M.CORTEX] + 0.1) if lesion > 1 else lesion
        myelin = np.maximum(myelin + damage * (lesion - 1), 0.2)
    if CONTRASTS[contrast].lining:
        near = np.minimum(4 * smooth(np.isin(materials, (M.BONE, M.MARROW)), 2.8, MM), 1)
        near *= np.clip(rng.uniform(0.7, 1) + 0.3 * random_field(shape, 15, rng), 0, 1)
        rest += near * (rng.uniform(0.7, 1.3) - rest)
    if depth := CONTRASTS[contrast].deep_cortex:
        white = white + depth * np.clip(2 * smooth(white, 1, MM) - white, 0, tissue - white)
    signal = white * myelin + (tissue - white) * grey + (1 - tissue) * np.maximum(rest, 0)
    signal *= (materials != M.AIR) | (smooth(materials >= M.CORTEX, 3, MM) > 0.01)
    return signal * np.exp(rng.uniform(0, 0.12) * random_field(shape, 70, rng))


def _flow_and_fat(
    rest: np.ndarray, materials: np.ndarray, levels: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Vessels in the sulci, which gadolinium lights up, fluid that moves, and fat."""

    def patches(scale_mm: float, rarity: float) -> np.ndarray:
        return np.clip(2 * (random_field(materials.shape, scale_mm, rng) - rarity), 0, 1)

    rest += (
        (materials == M.OUTER_CSF) * patches(2, rng.uniform(0.8, 1.6)) * (levels[M.VESSEL] - rest)
    )
    # Flow takes fluid towards the brightness of tissue: darker on T2, and brighter on FLAIR.
    rest += (materials == M.VENTRICLE) * patches(6, 1.2) * (levels[M.CORTEX] - rest)
    return rest + (materials == M.SOFT) * patches(8, 0) * (levels[M.SKIN] - rest)


def _cortical_myelin(materials: np.ndarray) -> np.ndarray:
    """Sensorimotor and visual cortex hold more myelin than the rest, and look whiter."""
    top, back, _ = np.mean(np.nonzero(materials[::4, ::4, ::4] >= M.CORTEX), axis=1) * 4
    z = np.arange(materials.shape[0], dtype=np.float32)[:, None, None] - np.float32(top)
    y = np.arange(materials.shape[1], dtype=np.float32)[:, None] - np.float32(back)
    central = np.exp(-0.5 * (((z - 50) / 24) ** 2 + ((y - 15) / 22) ** 2))
    visual = np.exp(-0.5 * ((z / 18) ** 2 + ((y - 68) / 18) ** 2))
    return (0.38 * np.maximum(central, visual) - 0.1) * (materials != M.CEREBELLUM)


def _brain_mask(materials: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """From one that hugs the cortex to one that reaches the skull."""
    brain = (materials >= M.VENTRICLE).astype(np.float32)
    tightness = rng.uniform(0.12, 0.5)
    near = (smooth(brain, 2.5, MM) > tightness) | (smooth(brain, 7, MM) > 0.5)
    near = smooth(near, 2, MM) > 0.5
    return (near & (materials != M.SKIN)) | (brain > 0)


def _noise(shape: tuple[int, ...], sigma: float, rng: np.random.Generator) -> np.ndarray:
    noise = smooth(rng.standard_normal(shape, np.float32), rng.uniform(0.2, 0.6), MM)
    return noise * (sigma / noise.std())


def _placed(array: np.ndarray, spacing_zyx: list[float]) -> sitk.Image:
    image = sitk.GetImageFromArray(array if array.dtype == np.uint8 else array.astype(np.float32))
    image.SetSpacing(spacing_zyx[::-1])
    image.SetOrigin([(step - 1) / 2 for step in spacing_zyx[::-1]])  # so that all scans line up
    return image
