"""Finding the brain in a scan, whatever its tilt and however much of the head is there."""

import numpy as np

from ..grid.lattice import Lattice
from ..grid.working_volume import WorkingVolume
from .atlas import Atlas
from .registration import Evidence, Placement, fit_affine, fit_warp

STEP_MM = 4.0
SCALP_TO_CENTRE_MM = 85.0
PITCHES = (0, -25, 25)
# The signs of the superior, posterior and left axes. No fit can tell left from right.
UPRIGHT, REVERSALS = (1, 1, 1), ((1, -1, 1), (-1, 1, 1), (-1, -1, 1))
CLEARLY_BETTER = 0.03  # nats. On real scans the right way round wins by 0.05 or more
FAIR_FIT = 0.35  # nats. Brains have over 0.5, and other things about 0
SETTLING_STEPS, SETTLING_PACE = 12, 0.6  # two starts then end within 0.15 mm, on eight heads


def place_atlas_affinely(
    volume: WorkingVolume, intensities: np.ndarray, atlas: Atlas, stripped: bool
) -> Placement:
    """The best of several starts. It is mirrored only if the header's axes are clearly reversed."""
    evidence = Evidence(Lattice(volume, STEP_MM), intensities, stripped)
    upright = _best_start(evidence, atlas, _starts(evidence, UPRIGHT), 3)
    glimpses = {
        signs: _best_start(evidence, atlas, _starts(evidence, signs)[: len(PITCHES)], 1).information
        for signs in REVERSALS
    }
    best, signs = _followed(evidence, atlas, upright), max(glimpses, key=glimpses.__getitem__)
    if glimpses[signs] > upright.information:
        other = _followed(
            evidence, atlas, _best_start(evidence, atlas, _starts(evidence, signs), 3)
        )
        if other.information > max(best.information + CLEARLY_BETTER, FAIR_FIT):
            return other
    return best


def _best_start(evidence: Evidence, atlas: Atlas, tried: list[Placement], second: int) -> Placement:
    """Try all briefly, and the best `second` of them for longer."""
    for keep, steps, points in ((len(tried), 4, 1000), (second, 8, 2000)):
        tried = [fit_affine(evidence, atlas.blurred, one, steps, points) for one in tried[:keep]]
        tried.sort(key=lambda placement: -placement.information)
    return tried[0]


def _followed(evidence: Evidence, atlas: Atlas, start: Placement) -> Placement:
    return fit_affine(evidence, atlas.sharp, fit_affine(evidence, atlas.blurred, start, 6), 6)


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


def _starts(evidence: Evidence, signs: tuple[int, int, int]) -> list[Placement]:
    """The first few are the likeliest: one for each pitch."""
    grid = evidence.lattice.volume.grid
    axes_mm = np.diag(signs) @ grid.axes_mm
    solid = evidence.bins > (0 if evidence.stripped else 3)
    points = axes_mm @ evidence.indices[:, solid if solid.any() else slice(None)]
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
    poses = [(_turn(2, pitch), shift) for shift in shifts for pitch in PITCHES]
    poses += [(_turn(axis, angle), shifts[0]) for axis in (0, 1) for angle in (-25, 25)]
    return [
        Placement(np.column_stack([turn @ axes_mm, -turn @ (centre + shift)]))
        for turn, shift in poses
    ]


def _turn(axis: int, degrees: float) -> np.ndarray:
    cross, angle = np.cross(np.eye(3), np.eye(3)[axis]), np.radians(degrees)
    return np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross
