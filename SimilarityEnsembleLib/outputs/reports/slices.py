"""Slices along the patient's axes, however the scan is stored or tilted."""

from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk

TILE_PIXELS = 256
_QUANTILES = (0.15, 0.4, 0.6, 0.85)  # none lies in the midline, where a slice shows only CSF
_MARGIN = 1.2
_MAX_POINTS = 50_000

# In LPS: a slice's rightward and downward directions, and the letters at its left, right, top
# and bottom. The patient's right is on the viewer's left, as in Slicer.
_PLANES = (
    ((1, 0, 0), (0, 1, 0), "RLAP"),
    ((1, 0, 0), (0, 0, -1), "RLSI"),
    ((0, 1, 0), (0, 0, -1), "APSI"),
)


@dataclass(frozen=True)
class Slice:
    origin_mm: np.ndarray
    direction: np.ndarray
    pixel_mm: float
    sides: str
    """The letters at the left, right, top and bottom."""
    caption: str

    def cut(self, image: sitk.Image, interpolator: int = sitk.sitkLinear) -> np.ndarray:
        """(TILE_PIXELS, TILE_PIXELS) values, 0 beyond the image."""
        plane = sitk.Resample(
            image,
            (TILE_PIXELS, TILE_PIXELS, 1),
            sitk.Transform(),
            interpolator,
            self.origin_mm.tolist(),
            (self.pixel_mm,) * 3,
            self.direction.ravel().tolist(),
        )
        return sitk.GetArrayFromImage(plane)[0]


def choose_slices(
    mask: sitk.Image, labels: sitk.Image, focus: sitk.Image | None = None
) -> list[list[Slice]]:
    """Axial, coronal and sagittal rows that frame the mask.

    They pass through labelled voxels, so a small lesion against a background is not missed.
    Given a region to `focus` on, the two middle slices of each row pass through it.
    """
    region, labelled = _points_mm(mask), _points_mm(labels)
    through = labelled if len(labelled) else region
    low, high = region.min(axis=0), region.max(axis=0)
    middle = (low + high) / 2
    pixel_mm = _MARGIN * float((high - low).max() + max(mask.GetSpacing())) / TILE_PIXELS
    rows = []
    for right, down, sides in _PLANES:
        direction = np.column_stack([right, down, np.cross(right, down)]).astype(float)
        axis = int(np.abs(direction[:, 2]).argmax())
        corner = middle - np.add(right, down) * pixel_mm * (TILE_PIXELS - 1) / 2
        row = []
        levels = np.quantile(through[:, axis], _QUANTILES, method="nearest")
        if focus is not None and len(chosen := _points_mm(focus)):
            levels[1:3] = np.quantile(chosen[:, axis], (0.35, 0.65), method="nearest")
        for level in np.sort(levels):
            origin = np.where(np.arange(3) == axis, level, corner)
            offset = level - middle[axis]
            caption = f"{('RL', 'AP', 'IS')[axis][int(offset > 0)]} {abs(offset):.0f} mm"
            row.append(Slice(origin, direction, pixel_mm, sides, caption))
        rows.append(row)
    return rows


def _points_mm(image: sitk.Image) -> np.ndarray:
    """(points, 3): where some of the image's non-zero voxels lie."""
    voxels = sitk.GetArrayViewFromImage(image)
    found = np.flatnonzero(voxels != 0)
    indices = np.unravel_index(found[:: len(found) // _MAX_POINTS + 1], voxels.shape)
    axes = np.reshape(image.GetDirection(), (3, 3)) * image.GetSpacing()
    return np.einsum("ij,jn->ni", axes, indices[::-1]) + image.GetOrigin()
