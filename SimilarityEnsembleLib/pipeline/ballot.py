"""One pool's vote on one scan. Tissues and lesions both go this way."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from ..fusion.fuse import fuse
from ..fusion.plan import USUAL, Patience
from ..fusion.staple import staple
from ..members.pool import Pool
from ..members.visit import View, Visit
from ..options import LESION_TASK, Settings
from ..recipes.candidates import candidates
from ..threads import serial_blas
from ..weighting.target import Target
from ..weighting.weigh import Blend
from .result import MemberWeight, Weighting

LOCAL_SAMPLES = 10_000  # each anchor of the local weights sees only a part of the sample


class Ballot:
    def __init__(self, pool: Pool, visit: Visit, view: View, settings: Settings) -> None:
        self.pool, self.visit, self.view, self.settings = pool, visit, view, settings
        self.features, self.masked = visit.features(view), view.survey.masked
        self._targets: dict[int, Target] = {}

    @cached_property
    def rows(self) -> np.ndarray:
        """Those whose class the forests decide."""
        return (
            candidates(self.features)
            if self.pool.recipe.task == LESION_TASK
            else self.masked.usable
        )

    @serial_blas()
    def target(self, samples: int | None = None) -> Target:
        """The sample that distances are measured on, by default of the recipe's size."""
        samples = samples or self.pool.recipe.target_samples
        if samples not in self._targets:
            rows = self.pool.recipe.bag_rows(self.features, samples, self.settings.seed)
            positions = self.masked.volume.positions(rows).T
            vectors = self.features.vectors(self.pool.features, rows)
            # An inverted scan is meant to pass for another contrast.
            contrast = None if self.features.invert else self.features.contrast
            self._targets[samples] = Target(
                self.pool,
                vectors,
                positions,
                self.settings.seed,
                contrast,
                self.features.companions,
            )
        return self._targets[samples]

    @serial_blas()
    def probabilities(
        self,
        blend: Blend,
        settings: Settings,
        rows: np.ndarray | slice = slice(None),
        patience: Patience = USUAL,
        advance: Callable[[float], None] = lambda done: None,
    ) -> np.ndarray:
        """(classes, rows) on the working grid. `advance` hears the share done."""
        maps = [one[rows] for one in self.features.maps(self.pool.features)]
        forests, exact = self.pool.forests, settings.exact
        voters = [forests[index] for index in np.flatnonzero(blend.overall)]
        if settings.fusion == "staple" and len(voters) > 1:
            sample = self.target(LOCAL_SAMPLES).vectors
            return staple(maps, voters, sample, exact=exact, advance=advance)
        positions = self._positions[:, rows] if settings.local else None
        return fuse(
            maps,
            forests,
            blend,
            exact=exact,
            patience=patience,
            positions=positions,
            advance=advance,
        )

    def contrasts_read(self, weighting: Weighting) -> set[str]:
        voters = (self.pool.members[index] for index in np.flatnonzero(weighting.blend.overall))
        return {self.features.contrast or "", *(c for one in voters for c in one.contrasts[1:])}

    @cached_property
    def _positions(self) -> np.ndarray:
        return self.masked.volume.positions()

    def _weighting(self, settings: Settings, power: float, blend: Blend) -> Weighting:
        studies = [member.study for member in self.pool.members]
        distances = [None] * len(studies) if blend.distances is None else blend.distances.tolist()
        members = map(MemberWeight, self.pool.names, studies, distances, blend.overall.tolist())
        return Weighting(settings, power, tuple(members), blend)
