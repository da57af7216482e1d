"""What a recipe makes of a volume."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class Features:
    values: np.ndarray
    """float32 (features, voxels). The first feature is the normalised intensity."""
    findings: dict[str, float] = field(default_factory=dict)
    """Measurements made on the way, which the verdict draws on."""
