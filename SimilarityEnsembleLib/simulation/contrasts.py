"""How bright each material is under each sequence, as ranges to draw from."""

from dataclasses import dataclass

import numpy as np

from .anatomy import M

Range = tuple[float, float]


@dataclass(frozen=True)
class Contrast:
    """Signals relative to white matter."""

    family: str
    csf: Range
    cortex: Range
    lesion: Range
    muscle: Range
    fat: Range
    vessel: Range
    thicknesses_mm: tuple[float, ...]
    iron: Range
    """How much iron darkens the nuclei, which it does with long echo times."""
    impurity: Range = (0, 0.3)
    """How far the fluid around the brain falls short of the ventricles' contrast."""


_THIN, _THICK = (1, 1, 1, 1.2, 1.5, 1.5, 2, 3, 1, 5), (1, 3, 1, 2, 4, 1.5, 5, 2.5)

# fmt: off
CONTRASTS = {
    "SPGR": Contrast("T1", (0.2, 0.45), (0.66, 0.8), (0.65, 0.85), (0.5, 0.8), (1.4, 2.4), (0.4, 0.9), _THIN, (0, 0)),
    "MPRAGE": Contrast("T1", (0.08, 0.28), (0.52, 0.7), (0.55, 0.8), (0.4, 0.7), (1.4, 2.4), (0.3, 0.8), _THIN, (0, 0)),
    "T2": Contrast("T2", (2.0, 3.6), (1.2, 1.55), (1.5, 2.1), (0.4, 0.8), (1.0, 2.4), (0.2, 1.0), _THICK, (0.1, 0.6), (0.15, 0.6)),
    "PD": Contrast("PD", (1.15, 1.7), (1.12, 1.3), (1.2, 1.4), (0.7, 1.0), (1.0, 1.6), (0.3, 1.0), _THICK, (-0.3, 0.1), (0.1, 0.55)),
    "FLAIR": Contrast("FLAIR", (0.08, 0.4), (1.15, 1.45), (1.5, 2.1), (0.5, 0.9), (0.8, 2.0), (0.2, 0.7), _THICK, (0.1, 0.6)),
}
# fmt: on

# Where each material lies on the way from cortex (0) to white matter (1), and its iron.
_MYELIN = {
    M.CEREBELLUM: (0.0, 0.25, 0),
    M.CAUDATE: (0.1, 0.35, 0.2),
    M.PUTAMEN: (0.3, 0.6, 0.7),
    M.THALAMUS: (0.4, 0.7, 0),
    M.PALLIDUM: (0.7, 0.95, 1.3),
    M.DIENCEPHALON: (0.6, 0.9, 0.2),
    M.STEM: (0.7, 0.95, 0),
    M.CORD: (0.6, 0.9, 0),
}


def draw_levels(contrast: Contrast, rng: np.random.Generator) -> np.ndarray:
    """One signal for each material."""
    levels = np.zeros(len(M), np.float32)
    cortex, iron = rng.uniform(*contrast.cortex), rng.uniform(*contrast.iron)
    levels[[M.WHITE, M.CORTEX]] = 1, cortex
    levels[[M.OUTER_CSF, M.VENTRICLE, M.EYE]] = rng.uniform(*contrast.csf)
    levels[[M.SOFT, M.SKIN]] = rng.uniform(*contrast.muscle), rng.uniform(*contrast.fat)
    levels[[M.BONE, M.MARROW]] = rng.uniform(0.05, 0.2), levels[M.SKIN] * rng.uniform(0.3, 0.7)
    levels[[M.LESION, M.VESSEL]] = rng.uniform(*contrast.lesion), rng.uniform(*contrast.vessel)
    for material, (low, high, iron_share) in _MYELIN.items():
        levels[material] = cortex + (1 - cortex) * (rng.uniform(low, high) + iron * iron_share)
    return levels
