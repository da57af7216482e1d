"""Another contrast of the same visit, as features on this scan's grid."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..brain.survey import Survey
from ..grid.frame import Frame
from ..grid.separable import smooth

_KINDS = (
    *("intensity", "intensity at 1 mm", "intensity at 2 mm"),
    *("white matter within 1.5 mm", "white matter within 3 mm", "fluid within 2 mm"),
    *("whitest within 3 mm", "hollow within 3 mm"),
)


def companion_features(contrast: str) -> tuple[str, ...]:
    return tuple(f"{contrast} {kind}" for kind in _KINDS)


@dataclass(frozen=True)
class Companion:
    survey: Survey
    contrast: str
    frame: Frame
    """Its working grid, in the world of the scan that it goes with."""

    def maps(self, survey: Survey, invert: bool, contrast: str | None) -> np.ndarray:
        """(features, rows of `survey`). White matter is at 1 and grey at -1, in every contrast."""
        model, volume = self.survey.model, survey.masked.volume
        fluid, grey, white = model.tissues.levels(self.contrast)
        spacing, sign = volume.grid.spacing_mm, 1 if white > grey else -1
        scaled = sign * model.tissues.scaled(model.corrected, self.contrast)
        beyond = sign * float(model.tissues.scaled(np.array([fluid]), self.contrast)[0])
        image = survey.masked.frame.averaged((scaled - beyond) * model.signal.mask, self.frame)
        image += beyond
        soft, whiteness = smooth(image, 1.0, spacing), np.clip(image + 0.5, 0, 1)
        box = [2 * int(3 / step + 0.5) + 1 for step in spacing]
        whitest = ndimage.maximum_filter(soft, box)
        maps = [
            *(image / 3, soft / 3, smooth(image, 2.0, spacing) / 3),
            *(smooth(whiteness, sigma_mm, spacing) for sigma_mm in (1.5, 3.0)),
            smooth(np.clip(np.abs(image) - 1.5, 0, 1) * (image * beyond > 0), 2.0, spacing),
            whitest / 3,
            (ndimage.minimum_filter(whitest, box) - soft) / 2,
        ]
        return np.array([volume.rows(one) for one in maps])
