"""Intensities of any type, scale and background, as magnitudes on a background of 0."""

import itertools

import numpy as np

from ..errors import InputError

_WILD_RANGES = 2.0  # a voxel this many tissue ranges beyond the tissues is a fault of the file
_RIPPLE = 0.03  # of bright tissue: what resampling leaves below 0 around a stripped brain
_STILL = 1e-3  # of the same
_FEW = 1e-3  # of the voxels


def clean_intensities(voxels: np.ndarray, name: str) -> np.ndarray:
    """float32, finite, 0 on the background and above 0 elsewhere. A clean scan is unchanged."""
    with np.errstate(over="ignore"):
        values = voxels.astype(np.float32)
    level = _background_level(values)
    head = np.isfinite(values) & (values != level)
    tissue = values[head]
    if tissue.size == 0 or (lowest := float(tissue.min())) == (highest := float(tissue.max())):
        raise InputError(
            f"{name} is constant, or has only two values like a mask. Give the scan itself."
        )
    if level != 0 and lowest < level < highest:
        head = np.isfinite(values) & ~_reaches_border(values == level)
        tissue = values[head]

    dark, bright = map(float, np.percentile(tissue, [1, 99], overwrite_input=True))
    margin = _WILD_RANGES * (max(bright - dark, abs(bright)) or highest - lowest)
    floor, ceiling = dark - margin, bright + margin
    if lowest < floor:
        lowest = float(tissue[tissue >= floor].min())
    has_no_offset = level == 0 or np.isnan(level)  # ripples can leave no constant background
    rings = has_no_offset and dark < 0 and np.median(tissue[tissue < 0]) > -_RIPPLE * bright
    del tissue
    zero = 0.0 if rings else _true_zero(values, level, lowest, dark)

    wild = np.isinf(values) | (head & ((values > ceiling) | (values < floor)))
    if np.count_nonzero(missing := np.isnan(values)) < _FEW * values.size:
        wild |= missing
    if zero == 0:  # a spline's ripples never quite end
        head &= np.abs(values) > (_STILL * bright if rings else 0)
    np.clip(values, floor, ceiling, out=values)
    values -= zero
    values[head & (values <= 0)] = 1e-4 * (ceiling - zero)  # dark, yet not background
    values[~head] = 0
    if 0 < np.count_nonzero(wild) < _FEW * values.size:
        _fill_from_neighbours(values, wild)
    return values


def _faces(array: np.ndarray) -> np.ndarray:
    return np.concatenate([array.take([0, -1], axis).ravel() for axis in range(3)])


def _background_level(values: np.ndarray) -> float:
    """The constant that surrounds the head, or NaN if there is none."""
    faces = _faces(values)
    levels, counts = np.unique(faces[np.isfinite(faces)], return_counts=True)
    if levels.size == 0:
        return np.nan
    commonest = counts.argmax()
    share = counts[commonest] / faces.size
    return float(levels[commonest]) if share > (0.1 if commonest == 0 else 0.5) else np.nan


def _reaches_border(region: np.ndarray) -> np.ndarray:
    """Tells the background from tissue that happens to have the same value."""
    from scipy import ndimage

    parts, count = ndimage.label(region)
    outside = np.zeros(count + 1, bool)
    outside[_faces(parts)] = True
    outside[0] = False
    return outside[parts]


def _true_zero(values: np.ndarray, level: float, lowest: float, dark: float) -> float:
    """The value that stands for no signal. Bias correction divides, so an offset would harm it.

    An offset moves the background with the tissues, while padding leaves the tissues where they
    were. A scan's darkest voxel is near no signal, which tells the two apart.
    """
    if level < min(lowest, 0) and abs(values.mean(dtype=float)) < 0.01 * -level:
        return level  # z-scored as a whole
    candidates = [value for value, fits in ((0.0, dark >= 0), (level, level < lowest)) if fits]
    return min(candidates, key=lambda value: abs(value - lowest), default=lowest)


def _fill_from_neighbours(values: np.ndarray, where: np.ndarray) -> None:
    centres, last = np.argwhere(where), np.array(values.shape) - 1
    neighbours = [
        values[tuple(np.clip(centres + step, 0, last).T)]
        for step in itertools.product((-1, 0, 1), repeat=3)
    ]
    values[where] = np.median(neighbours, axis=0)
