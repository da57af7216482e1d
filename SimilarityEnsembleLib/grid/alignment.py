"""Lining up two images of one object rigidly, whatever their contrasts, by mutual information."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from .frame import Frame, transformed
from .sampling import draw
from .separable import smooth

BINS = 24
LEVELS = ((3.0, 4000, 14), (0.8, 20_000, 14))  # smoothing in mm, points, and steps
LEAST_POINTS = 200
DETAIL_MM = (1.0, 3.0)
INNER = 0.9  # of the mask smoothed by 3 mm, so about 4 mm inside it


@dataclass(frozen=True)
class Picture:
    intensities: np.ndarray
    """0 outside the mask."""
    mask: np.ndarray
    frame: Frame

    def smoothed(self, sigma_mm: float) -> np.ndarray:
        """Over the mask alone, whose edge lies elsewhere in the other image."""
        spacing = self.frame.spacing_mm.tolist()
        return smooth(self.intensities, sigma_mm, spacing) / (
            smooth(self.mask, sigma_mm, spacing) + np.float32(1e-4)
        )

    def sample(self, count: int) -> np.ndarray:
        """(3, count) millimetres, off the lattice: on it, interpolation favours some shifts."""
        voxels = np.flatnonzero(self.mask)
        indices = np.unravel_index(np.sort(voxels[draw(voxels, count)]), self.mask.shape)
        jitter = np.random.default_rng(0).uniform(-0.5, 0.5, np.shape(indices))
        return self.frame.points(indices + jitter)

    def at(self, array: np.ndarray, points: np.ndarray, order: int = 1) -> np.ndarray:
        """An array on this picture's frame, at points (3, n). It is 0 beyond the frame."""
        indices = transformed(np.linalg.inv(self.frame.affine), points)
        return ndimage.map_coordinates(array, indices, order=order)


def rigid_alignment(fixed: Picture, moving: Picture, starts: Iterable[np.ndarray]) -> np.ndarray:
    """The (4, 4) motion from points of `fixed` to those of `moving`, from the best start."""
    motions = list(starts)
    for sigma_mm, count, steps in LEVELS:
        points, image = fixed.sample(count), moving.smoothed(sigma_mm)
        levels = _levels(fixed.at(fixed.smoothed(sigma_mm), points))
        fits = [_improved(motion, points, levels, moving, image, steps) for motion in motions]
        motions = [max(fits, key=lambda fit: fit[1])[0]]
    return motions[0]


def shared_detail(fixed: Picture, moving: Picture, motion: np.ndarray) -> float:
    """Nats of mutual information between what is finer than a few millimetres in each."""
    points = fixed.sample(60_000)
    values, inner = [], np.ones(points.shape[1], bool)
    for picture, places in ((fixed, points), (moving, transformed(motion, points))):
        fine, coarse = map(picture.smoothed, DETAIL_MM)
        values.append(picture.at(fine - coarse, places))
        density = smooth(picture.mask, 3.0, picture.frame.spacing_mm.tolist())
        inner &= picture.at(density, places) > INNER
    if np.count_nonzero(inner) < LEAST_POINTS:
        return 0.0
    return _information(*(_levels(one[inner]) for one in values))[0]


def _improved(
    motion: np.ndarray,
    points: np.ndarray,
    levels: np.ndarray,
    moving: Picture,
    image: np.ndarray,
    steps: int,
) -> tuple[np.ndarray, float]:
    """By Fisher scoring. Also gives the information, over all points, before the last step."""
    to_indices, information = np.linalg.inv(moving.frame.affine), 0.0
    for _ in range(steps):
        moved = transformed(motion, points)
        inside = moving.at(moving.mask.view(np.uint8), moved, 0) > 0
        if np.count_nonzero(inside) < LEAST_POINTS:
            return motion, 0.0
        moved = moved[:, inside]
        values = moving.at(image, moved)
        half_steps = moving.frame.affine[:3, :3].T[:, :, None] / 2
        slopes = [moving.at(image, moved + h) - moving.at(image, moved - h) for h in half_steps]
        own = _levels(values)
        information, pull = _information(levels[inside], own)
        information *= inside.mean()
        force = (to_indices[:3, :3].T @ slopes) * pull * (own.std() / (values.std() + 1e-30))
        centre = moved.mean(axis=1, keepdims=True)
        scores = np.vstack([np.cross(moved - centre, force, axis=0), force])
        change = np.linalg.solve(scores @ scores.T + 1e-6 * np.eye(6), 1.5 * scores.sum(axis=1))
        step = np.eye(4)
        step[:3, :3] = Rotation.from_rotvec(change[:3]).as_matrix()
        step[:3, 3:] = centre + change[3:, None] - step[:3, :3] @ centre
        motion = step @ motion
    return motion, information


def _levels(values: np.ndarray) -> np.ndarray:
    """As fractional bins."""
    low, high = np.percentile(values, [0.5, 99.5])
    return np.clip((values - low) / ((high - low) or 1), 0, 1) * (BINS - 1)


def _information(first: np.ndarray, second: np.ndarray) -> tuple[float, np.ndarray]:
    """Their mutual information, and how each point's part of it grows with its second level."""
    cells = np.rint(first).astype(np.intp) * BINS + np.rint(second).astype(np.intp)
    counts = np.bincount(cells, minlength=BINS**2).reshape(BINS, BINS) / len(cells)
    joint = ndimage.gaussian_filter(counts, 0.8) + 1e-6
    logs = np.log(joint / joint.sum(axis=0) / joint.sum(axis=1, keepdims=True))
    pull = ndimage.map_coordinates(np.gradient(logs, axis=1), [first, second], order=1)
    return float((joint * logs).sum()), pull
