"""The cells around the atlas's brain surface, and what a network needs to tell which are brain.

Each cell sees the scan along the line that runs through it out of the brain. Marrow and fat can be
as bright as cortex, but on that line they lie beyond a layer of fluid or bone.
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy import ndimage

from ..grid.lattice import Lattice
from ..grid.separable import expand, smooth
from ..resources import ATLAS_FOLDER
from . import atlas as parts
from .atlas import Field, bundled_atlas
from .network import Chain, Network
from .registration import Placement

RIM_FILES = {False: ATLAS_FOLDER / "rim-of-head.npz", True: ATLAS_FOLDER / "rim-of-stripped.npz"}
"""By whether the scan is stripped."""
LOSS_FILE = ATLAS_FOLDER / "loss-of-stripped.npz"
MOST_LOST = 6  # cells of tissue beyond one on the outline, for which a probability of 1 stands
STEP_MM = 2.0
INSIDE_MM, OUTSIDE_MM = 16.0, 14.0  # the brain's surface lies this near to the atlas's
COARSE_MM = 4.0
SHARP_OFFSETS_MM = (-12, -9, -6, -4, -2, 0, 2, 4, 6, 9, 12, 16)
SMOOTH_OFFSETS_MM = (-10, -5, 0, 5, 10)
GUESS_OFFSETS_MM, NEAR_OFFSETS_MM = (-6, -4, -2, 0, 2, 4), (-5, 0, 5)


@cache
def _height() -> Field:
    """Millimetres outside the surface of the atlas's brain, negative within it."""
    blurred = bundled_atlas().blurred
    brain = ndimage.binary_fill_holes(blurred.values[..., parts.VENTRICLES :].sum(axis=-1) > 100)
    outside, inside = (ndimage.distance_transform_edt(side) for side in (~brain, brain))
    height = smooth(outside - inside + brain - 0.5, 1.0, (1, 1, 1)) * np.float32(blurred.step)
    return Field(height[..., None], blurred.corner, blurred.step)


@dataclass(frozen=True)
class Rim:
    """Its arrays cover a box of the lattice."""

    box: tuple[slice, ...]
    spacing_mm: tuple[float, ...]
    deep: np.ndarray
    """Cells that are brain for certain."""
    cells: np.ndarray
    """Flat indices of the cells in doubt."""
    lines: dict[int, np.ndarray]
    """For each offset in millimetres, the flat indices of the cells that far outwards."""
    inputs: np.ndarray
    """(inputs, cells): what every pass reads."""
    expected: np.ndarray
    """The atlas's own guess."""

    @classmethod
    def of(
        cls, lattice: Lattice, intensities: np.ndarray, placement: Placement, stripped: bool
    ) -> "Rim | None":
        """None if the surface of the atlas's brain lies outside the scan."""
        spacing = lattice.widths * lattice.volume.grid.spacing_mm
        factors = np.maximum(COARSE_MM / spacing, 1)
        shape = np.ceil(lattice.share.shape / factors - 1e-6).astype(int)
        centres = (np.indices(shape).reshape(3, -1).T + 0.5) * factors * lattice.widths - 0.5
        coarse = _height().at(placement(centres.T)).reshape(shape)
        height = expand(coarse, factors.tolist(), lattice.share.shape)
        if not ((height < 0) & (height > -INSIDE_MM) & (lattice.share > 0.5)).any():
            return None
        (box,) = ndimage.find_objects((height < OUTSIDE_MM + 8).view(np.uint8))
        height, share = height[box], lattice.share[box]
        # A strip's edge must keep its brightness, or cut white matter would look like cortex.
        image = (lattice.mean if stripped else lattice.shrink)(intensities)[box]
        level = np.median(image[(height < 0) & (share > 0.5)])
        image = np.log(np.minimum(image / (level + np.float32(1e-9)), 5) + np.float32(0.25))
        share = ((share > 0) | (not stripped)).astype(np.float32)
        cells = np.flatnonzero((height > -INSIDE_MM) & (height < OUTSIDE_MM) & (share > 0))
        here = np.array(np.unravel_index(cells, height.shape), np.float32)
        slopes = np.array([slope.take(cells) for slope in _slopes(height, spacing)])
        outwards = slopes / (np.linalg.norm(slopes, axis=0) + np.float32(1e-6))
        step = outwards / spacing[:, None].astype(np.float32)
        lines = {
            mm: np.ravel_multi_index(
                tuple(np.rint(here + mm * step).astype(np.intp)), height.shape, mode="clip"
            )
            for mm in {*SHARP_OFFSETS_MM, *SMOOTH_OFFSETS_MM}
        }
        corner = np.array([[side.start] for side in box])
        placed = placement((here + corner + 0.5) * lattice.widths[:, None] - 0.5)
        priors = bundled_atlas().sharp.nearest(placed).T / np.float32(255)
        mm = spacing.tolist()
        blurred, values = smooth(image, 2.5, mm), image.take(cells)
        texture = np.sqrt(smooth((image - blurred) ** 2, 2.5, mm))
        of_scan, outline = _part_levels(values[::5], priors[:, ::5]), []
        if stripped:  # in a head, what is 0 is only the scanner's habit
            outline = [share.take(lines[offset]) for offset in (2, 4, 9)]
            outline.append(smooth(share, 4.0, mm).take(cells))
            of_scan += _shells(values, outline[-1])
        inputs = [
            *(image.take(lines[offset]) for offset in SHARP_OFFSETS_MM),
            *(blurred.take(lines[offset]) for offset in SMOOTH_OFFSETS_MM),
            *(texture.take(lines[offset]) for offset in NEAR_OFFSETS_MM),
            *outline,
            *priors,
            height.take(cells),
            *placed[:2],
            np.abs(placed[2]),
            np.abs(outwards.T) @ spacing,  # how much the voxels blur the line
            *(np.full(len(cells), value) for value in of_scan),
        ]
        deep = (height <= -INSIDE_MM) & (share > 0)
        expected = np.clip(0.5 - height / 8, 0, 1) * (share > 0)
        kept = {offset: lines[offset] for offset in (*GUESS_OFFSETS_MM, *NEAR_OFFSETS_MM)}
        return cls(box, tuple(mm), deep, cells, kept, np.array(inputs, np.float32), expected)

    def outline(self, lattice: Lattice) -> "Rim":
        """The cells on a strip's surface, of which other networks ask what was lost beyond them."""
        kept = outline_of(lattice.share > 0)[self.box].take(self.cells)
        return replace(
            self,
            deep=np.zeros_like(self.deep),
            cells=self.cells[kept],
            lines={offset: line[kept] for offset, line in self.lines.items()},
            inputs=self.inputs[:, kept],
            expected=np.zeros_like(self.expected),
        )

    def context(self, guess: np.ndarray) -> np.ndarray:
        """(inputs, cells): how the pass before saw the surroundings of each cell."""
        near, wide = (smooth(guess, sigma, self.spacing_mm) for sigma in (2.5, 6.0))
        shift = smooth(guess - self.expected, 10.0, self.spacing_mm)
        maps = [guess.take(self.lines[mm]) for mm in GUESS_OFFSETS_MM]
        maps += [near.take(self.lines[mm]) for mm in NEAR_OFFSETS_MM]
        overall = np.full_like(maps[0], (guess - self.expected).take(self.cells).mean())
        return np.array([*maps, wide.take(self.cells), shift.take(self.cells), overall])

    def improved(self, guess: np.ndarray, network: Network) -> np.ndarray:
        """One pass: a probability for every cell of the box."""
        better = self.deep.astype(np.float32)
        better.put(self.cells, network(np.vstack([self.inputs, self.context(guess)])))
        return better

    def answer(self, chain: Chain) -> np.ndarray:
        guess = self.expected
        for network in chain:
            guess = self.improved(guess, network)
        return guess


def outline_of(region: np.ndarray) -> np.ndarray:
    """Where the array ends, the scan was cut off and not stripped."""
    return region & ~ndimage.binary_erosion(region, border_value=1)


def _slopes(height: np.ndarray, spacing: np.ndarray) -> list[np.ndarray]:
    return [
        np.gradient(height, np.float32(step), axis=axis) if size > 1 else np.zeros_like(height)
        for axis, (size, step) in enumerate(zip(height.shape, spacing, strict=True))
    ]


def _part_levels(values: np.ndarray, priors: np.ndarray) -> list[float]:
    """What stands in for the contrast: how bright the fluid, the cortex and the WM are."""
    weights = priors[[parts.OUTER_CSF, parts.CORTEX, parts.WHITE]] ** 3 + np.float32(1e-9)
    return [
        level
        for one in weights
        for level in np.percentile(values, [25, 85], weights=one, method="inverted_cdf")
    ]


def _shells(values: np.ndarray, density: np.ndarray) -> list[float]:
    """The brightness of layers under the scan's own surface. A loose strip has a dark one."""
    layer = np.digitize(density, (0.55, 0.7, 0.8, 0.9, 0.97))
    return (np.bincount(layer, values, 6) / (np.bincount(layer, minlength=6) + 100)).tolist()
