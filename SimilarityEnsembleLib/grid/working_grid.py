"""The working grid: anatomical axes, cropped to the region, no finer than needed.

It keeps the scan's own lattice, so most scans are never interpolated. It depends only on the
region, so axis order, flips and empty space around the head change nothing.
"""

from dataclasses import dataclass
from itertools import permutations

import numpy as np
import SimpleITK as sitk

from .frame import Frame
from .separable import expand, shrink

FINEST_MM = 0.8  # finer axes are averaged down to 1 mm
MARGIN_MM = 6.0
CUT_SHARE = 0.2  # an end this large, against the widest cross-section, was cut off


@dataclass(frozen=True)
class WorkingGrid:
    """Array axes run towards superior, posterior and left, as nearly as the lattice allows."""

    input_shape: tuple[int, ...]
    order: tuple[int, ...]
    flipped: tuple[int, ...]
    box: tuple[slice, ...]
    widths: tuple[float, ...]
    """Input voxels in one working voxel, along each axis."""
    margins: tuple[tuple[int, int], ...]
    """Empty voxels added at both ends of each axis: none where the region was cut off."""
    axes_mm: np.ndarray
    """Column i is one working voxel's step along array axis i, in (S, P, L) millimetres."""

    @classmethod
    def around(cls, region: np.ndarray, image: sitk.Image) -> "WorkingGrid":
        """The grid for a region, given as a boolean array on the image's own grid."""
        cosines = np.reshape(image.GetDirection(), (3, 3))[::-1, ::-1]
        order = max(permutations(range(3)), key=lambda o: np.abs(cosines[range(3), o]).sum())
        axes = (cosines * image.GetSpacing()[::-1])[:, order]
        signs = np.where(np.diag(axes) < 0, -1, 1)
        flipped = tuple(int(axis) for axis in np.flatnonzero(signs < 0))
        oriented = np.flip(region.transpose(order), flipped)
        box, widths, margins = [], [], []
        # Rounded, because headers store one spacing with several round-offs.
        for axis, spacing in enumerate(np.linalg.norm(axes, axis=0).round(4)):
            areas = np.count_nonzero(oriented, axis=tuple({0, 1, 2} - {axis}))
            first, last = np.flatnonzero(areas)[[0, -1]]
            width = 1 / spacing if spacing < FINEST_MM else 1.0
            margin = int(np.ceil(MARGIN_MM / (spacing * width) - 1e-3))
            low, high = (margin * (areas[end] < CUT_SHARE * areas.max()) for end in (first, last))
            box.append(slice(first, last + 1))
            widths.append(float(width))
            margins.append((int(low), int(high)))
        axes_mm = (axes * signs * widths).round(4)
        return cls(region.shape, order, flipped, tuple(box), tuple(widths), tuple(margins), axes_mm)

    @property
    def spacing_mm(self) -> tuple[float, ...]:
        return tuple(float(step) for step in np.linalg.norm(self.axes_mm, axis=0).round(3))

    @property
    def cut_off(self) -> bool:
        """Whether the region ends abruptly on some side."""
        return not np.all(self.margins)

    @property
    def coarser(self) -> bool:
        """Whether the working voxels are larger than the input's."""
        return max(self.widths) > 1

    def offset_in(self, other: "WorkingGrid") -> np.ndarray:
        """What to add to voxel indices to get those of another region of the same image."""

        def first(grid: WorkingGrid) -> np.ndarray:
            starts = [side.start for side in grid.box]
            return np.divide(starts, grid.widths) - [low for low, _ in grid.margins]

        return first(self) - first(other)

    def frame(self, of_input: Frame) -> Frame:
        """Where the working voxels lie, given where the input's do."""
        matrix, shape = np.diag([0.0, 0, 0, 1]), []
        for axis, (side, width, margins) in enumerate(
            zip(self.box, self.widths, self.margins, strict=True)
        ):
            source, first = self.order[axis], side.start + (0.5 - margins[0]) * width - 0.5
            matrix[source, [axis, 3]] = width, first
            if axis in self.flipped:
                matrix[source, [axis, 3]] = -width, self.input_shape[source] - 1 - first
            shape.append(int(np.ceil((side.stop - side.start) / width - 1e-6)) + sum(margins))
        return Frame(tuple(shape), of_input.affine @ matrix)

    def input_voxels(self, mask: np.ndarray) -> np.ndarray:
        """Flat indices of a mask on the input's grid, in the order of the working axes."""
        indices = np.arange(mask.size, dtype=np.min_scalar_type(mask.size)).reshape(mask.shape)
        return self.crop(indices)[self.crop(mask)].astype(np.intp)

    def to_working(self, array: np.ndarray) -> np.ndarray:
        """An array on the input's grid, averaged onto this one as float32."""
        return np.pad(shrink(self.crop(array), self.widths), self.margins)

    def to_input(self, array: np.ndarray, smoothness: float = 1.0) -> np.ndarray:
        """An array on this grid, interpolated onto the input's, with 0 outside the crop."""
        pairs = zip(array.shape, self.margins, strict=True)
        inner = array[tuple(slice(low, size - high) for size, (low, high) in pairs)]
        output = np.zeros(self.input_shape, np.float32)
        view = self.crop(output)
        view[...] = expand(inner, self.widths, view.shape, smoothness)
        return output

    def crop(self, array: np.ndarray) -> np.ndarray:
        """A view of an array on the input's grid: the region's box, along the working axes."""
        return np.flip(array.transpose(self.order), self.flipped)[self.box]
