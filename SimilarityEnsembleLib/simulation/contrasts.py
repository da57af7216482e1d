"""How bright each material is under each sequence, as ranges to draw from."""

from dataclasses import dataclass, replace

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
    iron: Range = (0, 0)
    """How much iron darkens the nuclei, which it does with long echo times."""
    impurity: Range = (0, 0.3)
    """How far the fluid around the brain falls short of the ventricles' contrast."""
    deep_cortex: float = 0.0
    """How far the cortex's deep layers, which hold iron and myelin, look like white matter."""
    thicknesses_mm: tuple[float, ...] = (1, 3, 1, 2, 4, 1.5, 5, 2.5)
    lining: bool = False
    """Whether fluid, dura and bone blur into a layer along the skull as bright as tissue."""
    routine: bool = False
    """A hospital's scan of a patient: axial slices with gaps, flow, fat, atrophy and lesions."""


_MPRAGE = Contrast(
    "T1",
    csf=(0.08, 0.28),
    cortex=(0.52, 0.7),
    lesion=(0.55, 0.8),
    muscle=(0.4, 0.7),
    fat=(1.4, 2.4),
    vessel=(0.3, 0.8),
    thicknesses_mm=(1, 1, 1, 1.2, 1.5, 1.5, 2, 3, 1, 5),
)
_T2 = Contrast(
    "T2",
    csf=(2.0, 3.6),
    cortex=(1.2, 1.55),
    lesion=(1.5, 2.1),
    muscle=(0.4, 0.8),
    fat=(1.0, 2.4),
    vessel=(0.2, 1.0),
    iron=(0.1, 0.6),
    impurity=(0.15, 0.6),
)
_FLAIR = replace(_T2, family="FLAIR", csf=(0.08, 0.4), cortex=(1.15, 1.45), impurity=(0, 0.3))
_ROUTINE_MM = (7, 5, 3, 6, 8, 4)
_SPIN_ECHO = replace(
    _MPRAGE,
    csf=(0.25, 0.5),
    cortex=(0.76, 0.88),
    lesion=(0.75, 0.98),
    fat=(1.8, 3.0),
    vessel=(0.3, 1.2),
    thicknesses_mm=_ROUTINE_MM,
    routine=True,
)
CONTRASTS = {
    "MPRAGE": _MPRAGE,
    "SPGR": replace(_MPRAGE, csf=(0.2, 0.45), cortex=(0.66, 0.8), lesion=(0.65, 0.85)),
    "T2": replace(_T2, deep_cortex=0.85),
    "PD": Contrast(
        "PD",
        csf=(1.15, 1.7),
        cortex=(1.12, 1.3),
        lesion=(1.2, 1.4),
        muscle=(0.7, 1.0),
        fat=(1.0, 1.6),
        vessel=(0.3, 1.0),
        iron=(-0.3, 0.1),
        impurity=(0.25, 0.65),
    ),
    "FLAIR": _FLAIR,
    "SE": _SPIN_ECHO,
    "GAD": replace(
        _SPIN_ECHO,
        csf=(0.2, 0.55),
        cortex=(0.7, 0.92),
        vessel=(1.5, 2.6),
        thicknesses_mm=(1, 5, 1.5, 3, 6),
    ),
    "TSE": replace(
        _T2,
        csf=(2.6, 3.8),
        cortex=(1.2, 1.45),
        lesion=(1.4, 2.2),
        lining=True,
        impurity=(0.3, 0.7),
        thicknesses_mm=(*_ROUTINE_MM, 1, 2),
        routine=True,
    ),
    "TIRM": replace(
        _FLAIR,
        csf=(0.1, 0.4),
        cortex=(1.2, 1.5),
        impurity=(0.2, 0.55),
        lesion=(1.35, 1.9),
        iron=(0.3, 1.2),
        thicknesses_mm=(1, 7, 1, 5, 1, 3, 6, 1.2),
        routine=True,
    ),
}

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
