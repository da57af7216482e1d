"""What is simply true of a scan and its ensemble, and belongs beside the volumes."""

from collections.abc import Iterator

from ..classes import TISSUES
from ..members.pool import Pool
from ..members.visit import View, Visit
from ..options import CONTRASTS, LESION_TASK
from ..recipes.features import Features

THICK_MM = 2.5
NOTED_MISSING = 0.01
# Measured with the starter. docs/benchmarks.md has the method.
THICK_SLICES = "Slices of {mm:.1f} mm blur the cortex, which moves GM or WM by about {effect}."
NO_LESIONS = (
    "Lesions were not looked for, since the bundled lesion members know no FLAIR like this one. "
    "Train lesion members of your own."
)
OTHER_CONTRASTS = {
    "T2": "On T2, GM differs from the same visit's T1 by about 3%, and by up to 11%.",
    "PD": "On PD, CSF can be as bright as GM, and is then found only in part.",
    "FLAIR": "On FLAIR, GM differs from the same visit's T1 by about 5%, and by up to 17%.",
}


def ensemble_notes(pool: Pool, without_sulci: float) -> Iterator[str]:
    """`without_sulci` is the weight of the members that call only the ventricles CSF."""
    classes = pool.classes
    if classes.cover_brain and without_sulci > 0.5:
        yield "The members call only the ventricles CSF, and count the sulci as GM."
    elif classes.cover_brain:
        yield "Total CSF includes the sulci, and so depends on the brain mask."
    elif pool.recipe.finds_brain:
        yield (
            "The classes do not make up CSF, GM and WM, so the verdict does not check the "
            "volumes, or look for a mass."
        )


def visit_notes(visit: Visit, of_tissues: View, read: dict[str, set[str]]) -> Iterator[str]:
    """`read` holds the contrasts that each task's members read."""
    if len(visit.views) > 1:
        sources = [
            f"The {task} are from the {' and the '.join(c for c in CONTRASTS if c in contrasts)}."
            for task, contrasts in read.items()
        ]
        yield " ".join(sources)
    if LESION_TASK in read:
        yield "White-matter lesions count as WM. Their load leaves out any suspect mass."
    for view in visit.views:
        if view is not of_tissues and not any(view.contrast in one for one in read.values()):
            yield f"The {view.contrast} was not used, since no member with a weight reads it."


def scan_notes(features: Features, missing: float, end: str) -> Iterator[str]:
    """For a brain's tissues."""
    if missing >= NOTED_MISSING:
        yield f"About {missing:.0%} of the brain is missing, mostly at the {end}."
    if (mm := max(features.survey.masked.volume.grid.spacing_mm)) > THICK_MM:
        yield THICK_SLICES.format(mm=mm, effect="2%" if mm < 5 else "7%")
    if features.survey.model.uneven_slices:
        yield "The brightness jumps between slices, and was evened out."
    if features.invert:
        yield "The intensities were inverted, so the contrast was not checked."
    if features.contrast in OTHER_CONTRASTS:
        yield f"{OTHER_CONTRASTS[features.contrast]} Compare only scans of one contrast."


def class_notes(pool: Pool) -> Iterator[str]:
    classes = pool.classes
    for tissue in TISSUES:
        if parts := [name for name, parent in classes.parents.items() if parent == tissue]:
            yield f"{tissue} total includes {', '.join(parts)}."
    strays = [row.name for row in classes.rows if row.value and not row.tissue]
    if strays and classes.cover_brain:
        yield f"In no tissue, and so left out of the checks on volumes: {', '.join(strays)}."
