"""Placing the atlas on a scan of any contrast.

Each part of the head has its own histogram of intensities, learned from the scan. The placement
and the histograms are improved in turn, to make the scan as likely as possible. That maximises
the mutual information between the scan and the atlas.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..grid.lattice import Lattice
from ..grid.sampling import draw
from .atlas import OUTER_CSF, PARTS, VENTRICLES, Atlas, Field

SAMPLES = 6000
BINS = 20
OUTSIDE = 0  # the bin of everything outside the mask

CRANIUM_MM = (100, 118, 92)  # half-axes of an ellipsoid that holds the atlas's scalp
STIFFNESS = 600.0  # how strongly the affine resists stretch and shear
WARP_STEPS = 16
WARP_RATE = 0.36  # with larger steps the nuclei swing about, on a phase that round-off decides
WARP_DAMPING = 0.003
POOLING_MM = 5.5  # smooths each step
ELASTIC_MM = 2.2  # smooths the whole displacement
FLOOR = 0.05  # of the likelihood, so that a point that nothing explains cannot pull hard


@dataclass(frozen=True)
class Placement:
    """The way from working voxel indices to atlas millimetres."""

    affine: np.ndarray
    """(3, 4)."""
    warp: Field | None = None
    information: float = 0.0
    """Nats of mutual information at each point: how well the atlas explains the scan."""

    def __call__(self, indices: np.ndarray) -> np.ndarray:
        points = self.affine[:, :3] @ indices + self.affine[:, 3:]
        return points if self.warp is None else points + self.warp.at(indices).T


class Evidence:
    """A scan on a lattice, as the intensity bin of each cell in or near the mask."""

    def __init__(
        self,
        lattice: Lattice,
        intensities: np.ndarray,
        stripped: bool,
        around: Placement | None = None,
    ) -> None:
        """With `around`, the face and neck are left out: they vary too much to help."""
        self.lattice, self.stripped = lattice, stripped
        self.cells = lattice.smooth(lattice.share, 5.0) > 0.02
        if around is not None and not stripped:
            placed = Placement(around.affine)(lattice.centres(self.cells))
            near = np.linalg.norm(placed.T / CRANIUM_MM, axis=1) < 1
            self.cells[self.cells] = near | (not near.any())
        self.indices = lattice.centres(self.cells)
        values, inside = lattice.mean(intensities)[self.cells], lattice.share[self.cells] >= 0.5
        low, high = np.percentile(values[inside] if inside.any() else values, [0.5, 99])
        level = np.clip((values - low) / ((high - low) or 1) * (BINS - 1), 0, BINS - 2)
        self.bins = np.where(inside, 1 + level.astype(np.intp), OUTSIDE)
        self.shuffled = draw(np.flatnonzero(self.cells), SAMPLES)

    def histograms(self, posteriors: np.ndarray, bins: np.ndarray) -> np.ndarray:
        """(bins, parts): how much likelier each bin is in each part than overall."""
        counts = np.eye(BINS, dtype=np.float32)[bins].T @ posteriors
        overall = counts.sum(axis=1, keepdims=True) / len(bins) + 1e-9
        counts += overall * (1 + 0.01 * counts.sum(axis=0))  # no bin is impossible anywhere
        # Small ventricles start out on white matter, and would learn to look like it. The fluid
        # around the brain shows which way they differ.
        fluid = counts[1:, OUTER_CSF] / overall[1:, 0]
        fluid = (fluid / fluid.max()) ** 3
        counts[1:, VENTRICLES] *= fluid / np.average(fluid, weights=counts[1:, VENTRICLES])
        if self.stripped:
            # Known in advance: nothing is left of the skull, and all is left of the brain.
            counts[1:, :OUTER_CSF] *= 0.02
            counts[OUTSIDE, OUTER_CSF + 1 :] *= 0.02
        return (counts / counts.sum(axis=0) / overall).astype(np.float32)


class _Fit:
    """The histograms of a registration under way."""

    def __init__(self, evidence: Evidence, field: Field, chosen: np.ndarray | None = None) -> None:
        """Works on the `chosen` cells; or on all, and then learns from a sample of them."""
        self._evidence, self._field = evidence, field
        self._bins = evidence.bins if chosen is None else evidence.bins[chosen]
        self._taught = np.sort(evidence.shuffled) if chosen is None else slice(None)
        self._ratios = np.ones((BINS, PARTS), np.float32)

    def learn(self, points: np.ndarray, rounds: int) -> None:
        priors, bins = self._field.at(points[:, self._taught]) + 0.1, self._bins[self._taught]
        for _ in range(rounds):
            self._ratios = self._evidence.histograms(self.posteriors(priors, bins), bins)

    def posteriors(self, priors: np.ndarray, bins: np.ndarray) -> np.ndarray:
        joint = priors * self._ratios.take(bins, axis=0)
        return joint / (joint @ np.ones(PARTS, np.float32))[:, None]

    def slopes(self, points: np.ndarray) -> tuple[np.ndarray, float]:
        """The gradient (3, n) of each point's log likelihood, and the mean log likelihood."""
        around, (z, y, x) = self._field.corners(points)
        corners = np.einsum("zyxnk,nk->zyxn", around, self._ratios.take(self._bins, axis=0))
        dz = corners[1] - corners[0]
        face = corners[0] + z * dz
        dz, dy = dz[0] + y * (dz[1] - dz[0]), face[1] - face[0]
        edge = face[0] + y * dy
        dx = edge[1] - edge[0]
        likelihood = edge[0] + x * dx + FLOOR * 255
        gradient = np.stack([dz[0] + x * (dz[1] - dz[0]), dy[0] + x * (dy[1] - dy[0]), dx])
        return gradient / (likelihood * self._field.step), float(np.log(likelihood / 255).mean())


def classify(evidence: Evidence, atlas: Atlas, placement: Placement) -> np.ndarray:
    """(cells, parts): how likely each part is, given a cell's place and its intensity."""
    placed, fit = placement(evidence.indices), _Fit(evidence, atlas.sharp)
    fit.learn(placed, 6)
    return fit.posteriors(atlas.sharp.at(placed) + 0.1, evidence.bins)


def fit_affine(
    evidence: Evidence,
    field: Field,
    start: Placement,
    steps: int,
    points: int = SAMPLES,
    pace: float = 1.5,
) -> Placement:
    """Improve an affine placement by Fisher scoring, on about `points` of the lattice's cells.

    The default `pace` overshoots, which gets far in few steps but never comes to rest.
    """
    chosen = np.sort(evidence.shuffled[:points])
    indices = np.vstack([evidence.indices[:, chosen], np.ones(len(chosen))])
    fit = _Fit(evidence, field, chosen)
    to_voxels = np.linalg.inv(evidence.lattice.volume.grid.axes_mm)
    affine, information = start.affine, 0.0
    for step in range(steps):
        placed = affine @ indices
        fit.learn(placed, 1 if step else 4)
        gradient, information = fit.slopes(placed)
        basis = np.vstack([placed, indices[3]]).astype(np.float32)
        scores = (gradient[:, None] * basis).reshape(12, -1)
        # Neighbouring cells are not independent, so all of them count as a fixed number.
        weight = 3000 / len(chosen)
        curvature, slope = _strain_penalty(affine[:, :3] @ to_voxels)
        curvature += weight * (scores @ scores.T) + 1e-2 * np.eye(12)
        change = np.linalg.solve(curvature, weight * scores.sum(axis=1) - slope).reshape(3, 4)
        change *= min(pace, 8 / (np.abs(change @ basis).max() + 1e-6))
        affine = affine + change @ np.vstack([affine, [0, 0, 0, 1]])
    return Placement(affine, None, information)


def _strain_penalty(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Curvature and slope, in the 12 parameters, of a penalty on all that is not a rotation."""
    left, stretches, _ = np.linalg.svd(matrix)
    strain = left @ np.diag(np.log(stretches)) @ left.T
    unit = np.eye(12).reshape(12, 3, 4)[:, :, :3]
    symmetric = ((unit + unit.transpose(0, 2, 1)) / 2).reshape(12, 9)
    return STIFFNESS * symmetric @ symmetric.T, STIFFNESS * symmetric @ strain.ravel()


def fit_warp(evidence: Evidence, atlas: Atlas, start: Placement) -> Placement:
    """Add a smooth displacement, by steps that pool each point's gradient with its neighbours'."""
    lattice, cells = evidence.lattice, evidence.cells
    base = Placement(start.affine)(evidence.indices).astype(np.float32)
    warp = np.zeros((4, *cells.shape), np.float32)
    push = np.zeros_like(warp)
    flat = np.flatnonzero(cells)
    fit, information = _Fit(evidence, atlas.sharp), 0.0
    for step in range(WARP_STEPS):
        placed = base + warp[:3].reshape(3, -1).take(flat, axis=1)
        fit.learn(placed, 1 if step else 4)
        gradient, information = fit.slopes(placed)
        push.reshape(4, -1)[:, flat] = np.vstack([gradient, (gradient**2).mean(axis=0)])
        *pull, curvature = (lattice.smooth(part, POOLING_MM) for part in push)
        for axis in range(3):
            change = WARP_RATE * pull[axis] / (curvature + WARP_DAMPING)
            warp[axis] = lattice.smooth(warp[axis] + change, ELASTIC_MM)
    values = np.ascontiguousarray(np.moveaxis(warp[:3], 0, -1))
    field = Field(values, lattice.widths / 2 - 0.5, lattice.widths)
    return replace(start, warp=field, information=information)
