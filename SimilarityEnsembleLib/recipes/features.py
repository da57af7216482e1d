"""Every feature by its name, and one scan's values of them.

A name stands for a meaning, on which stored members rely. A new meaning takes a new name.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..brain.survey import Survey
from ..grid.sampling import vectors_at
from ..options import CONTRASTS
from ..threads import thread_map
from .brain_features import APPEARANCE, ATLAS, appearance_maps, atlas_maps
from .companions import Companion, companion_features
from .lesion_features import LESION_FEATURES, WITH_T1, lesion_maps
from .paper_features import PAPER_FEATURES, paper_maps
from .surroundings import SURROUNDINGS, surroundings_maps


@dataclass(frozen=True)
class Family:
    """Features that are computed together."""

    names: tuple[str, ...]
    compute: Callable[[Survey, bool, str | None], np.ndarray]
    """Takes the survey, whether to invert and the contrast, and gives (names, rows)."""


FAMILIES = [
    Family(APPEARANCE, appearance_maps),
    Family(ATLAS, atlas_maps),
    Family(SURROUNDINGS, surroundings_maps),
    Family(PAPER_FEATURES, paper_maps),
    Family(LESION_FEATURES, lesion_maps),
]


_OF_COMPANIONS = {name for contrast in CONTRASTS for name in companion_features(contrast)}


def is_known(name: str) -> bool:
    return name in (*_OF_COMPANIONS, *WITH_T1) or any(name in family.names for family in FAMILIES)


class Features:
    """One scan's features. Each is computed once, for the first ensemble that reads it."""

    def __init__(
        self,
        survey: Survey,
        invert: bool = False,
        contrast: str | None = None,
        companions: Sequence[Companion] = (),
    ) -> None:
        """Features on the tissues' scale need the `contrast`."""
        self.survey, self.invert, self.contrast = survey, invert, contrast
        self.companions = tuple(companion.contrast for companion in companions)
        self._families = FAMILIES + [
            Family(companion_features(one.contrast), one.maps) for one in companions
        ]
        self._maps: dict[str, np.ndarray] = {}

    def maps(self, names: Sequence[str]) -> list[np.ndarray]:
        """For each name, its float32 value at every row of the masked scan.

        Those of an absent companion are 0. The members that read them get no weight.
        """
        missing = set(names) - self._maps.keys()
        if families := [family for family in self._families if missing.intersection(family.names)]:
            how = self.survey, self.invert, self.contrast
            computed = thread_map(lambda family: family.compute(*how), families)
            for family, values in zip(families, computed, strict=True):
                self._maps.update(zip(family.names, np.asarray(values, np.float32), strict=True))
        if absent := (missing & _OF_COMPANIONS) - self._maps.keys():
            zeros = np.zeros(len(self.survey.masked.volume.voxels), np.float32)
            self._maps |= dict.fromkeys(absent, zeros)
        for name in missing.intersection(WITH_T1):
            parts, combine = WITH_T1[name]
            self._maps[name] = combine(*self.maps(parts))
        return [self._maps[name] for name in names]

    def vectors(self, names: Sequence[str], rows: np.ndarray) -> np.ndarray:
        """float32 (rows, names)."""
        return vectors_at(self.maps(names), rows)
