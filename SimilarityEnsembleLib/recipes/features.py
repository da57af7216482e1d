"""What a recipe makes of a volume."""

from dataclasses import dataclass

import numpy as np

from ..quality.atlas_fit import Findings


@dataclass(frozen=True)
class Features:
    values: np.ndarray
    """float32 (features, voxels). The first feature is the normalised intensity."""
    findings: Findings | None = None
    """From a recipe that places the atlas."""
