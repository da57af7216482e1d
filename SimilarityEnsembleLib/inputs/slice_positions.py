"""Whether slices, each with a position of its own, make one regular volume."""

import numpy as np

from ..errors import InputError

SAME_PLACE_MM = 1e-3
_STEP_TOLERANCE = 0.1  # of a slice: far above rounded positions, far below a missing slice


def check_even(name: str, positions_mm: np.ndarray) -> None:
    steps = np.diff(positions_mm, axis=0)
    lengths = np.linalg.norm(steps, axis=1)
    if lengths.min() < SAME_PLACE_MM:
        raise InputError(
            f"{name} has several images at one position: it is a time series, has several echoes, "
            "or holds copies of its files. Keep the files of one volume."
        )
    if np.abs(steps - np.median(steps, axis=0)).max() > _STEP_TOLERANCE * np.median(lengths):
        raise InputError(
            f"{name} has missing or unevenly spaced slices: they lie {lengths.min():.3g} to "
            f"{lengths.max():.3g} mm apart. Copy the whole series again."
        )


def mean_step_mm(positions_mm: np.ndarray) -> np.ndarray:
    return np.diff(positions_mm, axis=0).mean(axis=0)
