"""Telling a label map from a scan: labels come in patches of exactly one value."""

import numpy as np

from ..errors import InputError
from .volume import Volume

_STEP_MM = 2.0
# On the benchmark data, scans have at most 0.1 and label maps at least 0.6.
_FLAT_SHARE = 0.35
_SAMPLED_LINES = 48  # along each of the two other axes


def flat_share(volume: Volume) -> float:
    """The share of the brighter voxels that equal the one 2 mm on, along the least flat axis.

    The darker ones are left out, since air is flat in a scan that was stored with few bits.
    """
    shares = []
    for axis, spacing_mm in enumerate(volume.grid.spacing_mm[::-1]):
        lines = np.moveaxis(volume.voxels, axis, 0)
        first, second = (max(1, size // _SAMPLED_LINES) for size in lines.shape[1:])
        lines = np.nan_to_num(lines[:, ::first, ::second].astype(float), posinf=0, neginf=0)
        values, counts = np.unique(lines, return_counts=True)
        counted = (lines != values[counts.argmax()]) & (lines > lines.mean())
        lag = max(1, round(_STEP_MM / spacing_mm))
        pairs = counted[:-lag] & counted[lag:]
        shares.append((lines[:-lag] == lines[lag:])[pairs].sum() / max(pairs.sum(), 1))
    return float(min(shares))


def refuse_label_map(volume: Volume) -> None:
    if flat_share(volume) > _FLAT_SHARE:
        raise InputError(
            f"{volume.name} is a label map, not a scan: it is made of patches of one value. "
            "Give the scan itself. If this is one, it was clipped: export it without a window."
        )
