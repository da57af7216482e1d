"""Finding the brain in a scan, whatever its tilt and however much of the head is there."""

from itertools import product

import numpy as np

from ..grid.lattice import Lattice
from ..grid.working_volume import WorkingVolume
from .atlas import Atlas
from .registration import Evidence, Placement, fit_affine, fit_warp

STEP_MM = 4.0
SCALP_TO_CENTRE_MM = 85.0
PITCHES = (0, -25, 25)
SETTLING_STEPS, SETTLING_PACE = 12, 0.6  # two starts then end within 0.15 mm, on eight heads


def place_atlas_affinely(
    volume: WorkingVolume, intensities: np.ndarray, atlas: Atlas, stripped: bool
) -> Placement:
    """Try several starts briefly, and follow the best to the end."""
    evidence = Evidence(Lattice(volume, STEP_MM), intensities, stripped)
    tried = _starts(evidence)
    for keep, steps, points in ((len(tried), 4, 1000), (3, 8, 2000)):
        tried = [fit_affine(evidence, atlas.blurred, one, steps, points) for one in tried[:keep]]
        tried.sort(key=lambda placement: -placement.information)
    best = fit_affine(evidence, atlas.blurred, tried[0], 6)
    return fit_affine(evidence, atlas.sharp, best, 6)


def settle_on_brain(
    volume: WorkingVolume, intensities: np.ndarray, atlas: Atlas, start: Placement
) -> Placement:
    """The affine placement at which short steps come to rest, from any start nearby."""
    evidence = Evidence(Lattice(volume, STEP_MM), intensities, stripped=True)
    for field in (atlas.blurred, atlas.sharp):
        start = fit_affine(evidence, field, start, SETTLING_STEPS, pace=SETTLING_PACE)
    return start


def refine_placement(
    volume: WorkingVolume, intensities: np.ndarray, atlas: Atlas, start: Placement, stripped: bool
) -> Placement:
    """Add the warp, on intensities that may since have been corrected."""
    evidence = Evidence(Lattice(volume, STEP_MM), intensities, stripped, around=start)
    return fit_warp(evidence, atlas, fit_affine(evidence, atlas.sharp, start, 4))


def _starts(evidence: Evidence) -> list[Placement]:
    grid = evidence.lattice.volume.grid
    solid = evidence.bins > (0 if evidence.stripped else 3)
    points = grid.axes_mm @ evidence.indices[:, solid if solid.any() else slice(None)]
    shifts = [np.zeros(3)]
    if evidence.stripped:
        centre = points.mean(axis=1)
    else:
        # Measured from the crown, because the length of neck in the scan varies.
        top = np.percentile(points[0], 99.9)
        centre = points[:, points[0] > top - 110].mean(axis=1)
        centre[0] = top - SCALP_TO_CENTRE_MM
    for axis, margins in enumerate(grid.margins):
        if np.ptp(points[axis]) < 135 and not all(margins):  # the brain's centre could be anywhere
            centre[axis] = points[axis].mean()
            shifts += [shift * np.eye(3)[axis] for shift in (-45, -22, 22, 45)]
    turns = [_turn(2, pitch) for pitch in PITCHES]
    poses = [*product(turns, shifts)]
    poses += [(_turn(axis, angle), shifts[0]) for axis in (0, 1) for angle in (-25, 25)]
    return [
        Placement(np.column_stack([turn @ grid.axes_mm, -turn @ (centre + shift)]))
        for turn, shift in poses
    ]


def _turn(axis: int, degrees: float) -> np.ndarray:
    cross, angle = np.cross(np.eye(3), np.eye(3)[axis]), np.radians(degrees)
    return np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross
