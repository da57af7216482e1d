"""A region of the brain in words: its side, its size and its position."""

import numpy as np

from ..brain.survey import Survey

ENDS = ("bottom", "top", "front", "back", "right side", "left side")
MOSTLY = 0.8


def region_ml(survey: Survey, region: np.ndarray) -> float:
    """`region` holds booleans on the working grid, or for its rows."""
    voxel_ml = abs(np.linalg.det(survey.masked.volume.grid.axes_mm)) / 1000
    return float(np.count_nonzero(region) * voxel_ml)


def describe(survey: Survey, region: np.ndarray, has_sides: bool) -> dict[str, str]:
    """Its `side`, and its whole `place`: "24 mL on the right, centred 31 mm above and ..."."""
    affine = survey.model.placement.affine
    points = affine[:, :3] @ np.array(np.nonzero(region))[:, ::7] + affine[:, 3:]
    left = np.mean(points[2] > 0)
    side = "the left" if left > MOSTLY else "the right" if left < 1 - MOSTLY else "both sides"
    side = side if has_sides else "a side that the header leaves in doubt"
    up, back, _ = points.mean(axis=1)
    place = (
        f"{region_ml(survey, region):.0f} mL on {side}, centred {abs(up):.0f} mm "
        f"{'above' if up > 0 else 'below'} and {abs(back):.0f} mm "
        f"{'behind' if back > 0 else 'in front of'} the brain's middle"
    )
    return {"side": side, "place": place}
