"""Noticing labels that are not numbered as they are taken to be."""

import numpy as np

from ..classes import TISSUE_CLASSES, TISSUES, Classes
from ..errors import InputError

_MAX_UNNAMED = 12
_STRAY_SHARE = 1e-3
_COARSE_MM = 2.0
_MIN_FILL = 0.2  # of the labels' bounding box; a brain fills about half, strokes far less
_MIN_WM_SHARE = 0.05
_CLEARLY = 1.1  # a closer call is no evidence
_CSF, _GM, _WM = range(3)


def name_values(name: str, counts: dict[int, int]) -> Classes:
    """The classes of labels that come with no map, from the voxel count of each value."""
    if len(counts) > _MAX_UNNAMED:
        raise InputError(
            f"{name} has {len(counts)} different values. If it is FreeSurfer's, use the label map "
            "aseg. If it is a scan, give its labels. Otherwise name the values in a label map."
        )
    if counts.keys() == TISSUE_CLASSES.keys():
        return TISSUE_CLASSES
    after_gap = counts.keys() > TISSUE_CLASSES.keys() and max(counts) != len(counts)
    for value, count in counts.items():
        rare = count < _STRAY_SHARE * sum(counts.values())
        if value < 0 or (value not in TISSUE_CLASSES and after_gap and value > len(counts)) or rare:
            raise InputError(
                f"{name} has the stray value {value} in {count:,} voxels. Correct them, or give a "
                "label map that names it as a class or as unlabelled."
            )
    return Classes({value: f"class{value}" for value in counts})


def check_tissue_numbering(
    name: str, indices: np.ndarray, classes: Classes, spacing_zyx_mm: np.ndarray
) -> None:
    """Refuse CSF, GM and WM that do not lie as in a brain. Shape alone holds for any contrast."""
    if not classes.cover_brain:
        return
    standard = np.full(len(classes) + 1, -1, np.int8)  # the last is for unlabelled voxels
    for position, tissue in enumerate(TISSUES):
        standard[classes.indices_in(tissue)] = position
    if fault := _fault(standard[indices], spacing_zyx_mm):
        raise InputError(
            f"{name} is not numbered as it was taken to be: {fault}. The tissues look swapped. "
            "Without a label map, 1 is CSF, 2 is GM and 3 is WM. Use the label map fmriprep for "
            "1 GM, 2 WM, 3 CSF, or name the values in a file, as for classes that are no tissues."
        )


def _fault(indices: np.ndarray, spacing_zyx_mm: np.ndarray) -> str:
    from scipy import ndimage

    steps = np.maximum(np.rint(_COARSE_MM / spacing_zyx_mm), 1).astype(int)
    coarse = indices[:: steps[0], :: steps[1], :: steps[2]]
    boxes = ndimage.find_objects((coarse >= 0).view(np.uint8))
    if not boxes or (coarse[boxes[0]] >= 0).mean() < _MIN_FILL:
        return ""  # strokes have no surface to measure from
    # One voxel of margin, but none where the field of view cuts the brain, which is no surface.
    coarse = coarse[tuple(slice(max(side.start - 1, 0), side.stop + 1) for side in boxes[0])]
    brain = coarse >= 0
    csf, grey, white = np.bincount(coarse[brain], minlength=3) / np.count_nonzero(brain)
    if grey == 0 or white < _MIN_WM_SHARE * (2 if csf > grey else 1):
        return f"it has {csf:.0%} CSF, {grey:.0%} GM and {white:.0%} WM"
    rim = np.bincount(coarse[ndimage.binary_dilation(coarse == _WM) & brain], minlength=3)
    if rim[_CSF] > _CLEARLY * rim[_GM]:
        return "its WM borders more on CSF than on GM"
    if (filled := ndimage.binary_fill_holes(brain)).all():
        return ""
    depth_mm = ndimage.distance_transform_edt(filled, spacing_zyx_mm * steps)
    grey_mm, white_mm = (depth_mm[coarse == tissue].mean() for tissue in (_GM, _WM))
    if grey_mm > _CLEARLY * white_mm:
        return f"its WM lies at a mean depth of {white_mm:.1f} mm, and its GM at {grey_mm:.1f} mm"
    if grey < min(csf, white) and depth_mm[coarse == _CSF].mean() > _CLEARLY * white_mm:
        return "its CSF is a core that is larger than its GM"
    return ""
