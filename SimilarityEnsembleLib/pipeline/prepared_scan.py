"""A scan with its features and distances, which can be fused again with other weights."""

from collections.abc import Callable, Collection
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import SimpleITK as sitk

from ..errors import InputError
from ..fusion.fuse import fuse
from ..fusion.maps import label_map, uncertainty
from ..fusion.staple import raters, staple
from ..grid.masked_scan import DescribedScan
from ..inputs.labels import read_labels
from ..inputs.scan import ImageSource
from ..options import Settings
from ..progress import Progress, Stages, silent
from ..quality.verdict import judge
from ..threads import thread_map
from ..weighting.novelty import novelty
from ..weighting.target import Target
from ..weighting.weigh import Blend, Labelled, weigh
from .result import MemberWeight, Result, Weighting

if TYPE_CHECKING:
    from .ensemble import Ensemble

LOCAL_SAMPLES = 10_000  # each anchor of the local weights sees only a part of the sample


class PreparedScan:
    def __init__(
        self, ensemble: "Ensemble", described: DescribedScan, seed: int, seconds: dict[str, float]
    ) -> None:
        self.ensemble = ensemble
        self.described = described
        self._seed = seed
        self._seconds = seconds
        self._targets: dict[int, Target] = {}

    def weigh(
        self,
        settings: Settings,
        *,
        reference: ImageSource | None = None,
        strokes: ImageSource | None = None,
        disabled: Collection[int] = (),
    ) -> Weighting:
        """Weigh the members. `strokes` labels a few voxels, and `disabled` holds member indices."""
        if reference is not None and settings.similarity != "supervised":
            raise InputError(
                f"A reference is of no use to the {settings.similarity} similarity. "
                "Choose the supervised similarity, or leave the reference out."
            )
        power = self.ensemble.power if settings.power is None else settings.power
        stages = Stages()
        with stages("Weighing the members", 0):
            weights = weigh(
                self.target(LOCAL_SAMPLES if settings.local else None),
                settings,
                power,
                reference=self._labelled(reference),
                strokes=self._labelled(strokes),
                disabled=disabled,
            )
        self._seconds |= stages.seconds
        weights = raters(weights) if settings.fusion == "staple" else weights
        return self._weighting(settings, power, weights)

    def fuse(self, weighting: Weighting, progress: Progress = silent) -> Result:
        ensemble, described, scan = self.ensemble, self.described, self.described.scan
        stages = Stages(progress)
        with stages("Fusing the forests", 0.65):
            fused = self._fused(
                weighting, lambda done: progress("Fusing the forests", 0.65 + 0.25 * done)
            )
        with stages("Returning to the scan's grid", 0.9):
            inside = described.on_input_voxels(fused)
            labels, counts = label_map(inside, ensemble.classes)
            sizes = (counts * scan.voxel_ml).tolist()
            volumes = dict(zip(ensemble.classes.values(), sizes, strict=True))
            label_image, doubt, *probabilities = thread_map(
                described.image, [labels, uncertainty(inside), *inside]
            )
        with stages("Judging the result", 0.95):
            quality, notes = judge(described, self.target(), weighting.blend.overall, volumes)
        return Result(
            scan=scan,
            recipe=ensemble.recipe,
            classes=ensemble.classes,
            labels=label_image,
            probabilities=dict(zip(ensemble.classes.values(), probabilities, strict=True)),
            uncertainty=doubt,
            mask=scan.like(described.mask.view(np.uint8)),
            mask_origin=described.mask_origin,
            weighting=weighting,
            volumes_ml=volumes,
            quality=quality,
            notes=notes,
            seconds=self._seconds | stages.seconds,
        )

    def fuse_member(self, index: int, settings: Settings) -> Result:
        """One member's own segmentation."""
        alone = np.zeros(len(self.ensemble.members))
        alone[index] = 1
        weights = Blend(self.target().distances("bag"), alone)
        return self.fuse(self._weighting(settings, self.ensemble.power, weights))

    def novelty(self, weighting: Weighting) -> sitk.Image:
        """Each voxel's squared distance to the nearest sample that the heavy members hold."""
        terms = novelty(self.described.features.values, self.target(), weighting.blend.overall)
        return self.described.image(self.described.on_input_voxels(terms[None])[0])

    def target(self, samples: int | None = None) -> Target:
        """The sample that distances are measured on, by default of the recipe's size."""
        samples = samples or self.ensemble.recipe.target_samples
        if samples not in self._targets:
            rows = self.described.sample(samples, self._seed)
            positions = self.described.volume.positions(rows).T
            vectors = self.described.vectors(rows)
            self._targets[samples] = Target(self.ensemble.members, vectors, positions, self._seed)
        return self._targets[samples]

    @cached_property
    def _positions(self) -> np.ndarray:
        return self.described.volume.positions()

    def _fused(self, weighting: Weighting, advance: Callable[[float], None]) -> np.ndarray:
        settings, weights = weighting.settings, weighting.blend
        values = self.described.features.values
        forests = [member.forest for member in self.ensemble.members]
        voters = [forests[index] for index in np.flatnonzero(weights.overall)]
        if settings.fusion == "staple" and len(voters) > 1:
            sample = self.target(LOCAL_SAMPLES).vectors
            return staple(values, voters, sample, exact=settings.exact, advance=advance)
        positions = self._positions if settings.local else None
        return fuse(
            values, forests, weights, exact=settings.exact, positions=positions, advance=advance
        )

    def _labelled(self, source: ImageSource | None) -> Labelled | None:
        if source is None:
            return None
        described = self.described
        checked = read_labels(source, described.scan, classes=self.ensemble.classes)
        labels = described.label_rows(checked.indices)
        count = self.ensemble.recipe.target_samples
        rows = described.sample(count, self._seed, np.flatnonzero(labels >= 0))
        if not len(rows):
            raise InputError(
                f"{described.scan.name}: no labelled voxel lies inside the mask. "
                "Label some tissue in this scan."
            )
        return described.vectors(rows), labels[rows]

    def _weighting(self, settings: Settings, power: float, weights: Blend) -> Weighting:
        ensemble = self.ensemble
        count = len(ensemble.members)
        distances = [None] * count if weights.distances is None else weights.distances.tolist()
        studies = [member.study for member in ensemble.members]
        members = map(MemberWeight, ensemble.names, studies, distances, weights.overall.tolist())
        return Weighting(settings, power, tuple(members), weights)
