"""A scan with its features and distances, which can be fused again with other weights."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np
import SimpleITK as sitk

from ..errors import InputError
from ..fusion.fuse import fuse
from ..fusion.maps import label_map, uncertainty
from ..fusion.plan import USUAL, Patience
from ..fusion.staple import raters, staple
from ..inputs.labels import read_labels
from ..inputs.scan import ImageSource
from ..members.pool import Pool
from ..options import PREPARING_SETTINGS, Settings
from ..progress import Progress, Stages, silent
from ..quality.verdict import Judge
from ..recipes.features import Features
from ..threads import serial_blas, thread_map
from ..weighting.novelty import novelty
from ..weighting.target import Target
from ..weighting.weigh import Blend, Labelled, weigh
from .result import MemberWeight, Result, Weighting

LOCAL_SAMPLES = 10_000  # each anchor of the local weights sees only a part of the sample


class PreparedScan:
    """`Ensemble.prepare` makes one."""

    def __init__(
        self,
        pool: Pool,
        power: float,
        features: Features,
        settings: Settings,
        seconds: dict[str, float],
    ) -> None:
        self.pool, self.features, self.masked = pool, features, features.survey.masked
        self.settings = settings
        self._power, self._seconds = power, seconds
        self._targets: dict[int, Target] = {}
        self._judge = Judge(features, self.target(), settings.force)

    @serial_blas()
    def weigh(
        self,
        settings: Settings,
        *,
        reference: ImageSource | None = None,
        strokes: ImageSource | None = None,
        disabled: Iterable[str] = (),
    ) -> Weighting:
        """Weigh the members. `strokes` labels a few voxels, and `disabled` names members.

        `invert`, `seed`, `contrast` and `force` stay as they were when the scan was prepared. Any
        other value than that or the default raises InputError.
        """
        settings = self._as_prepared(settings)
        if reference is not None and settings.similarity != "supervised":
            raise InputError(
                f"A reference is of no use to the {settings.similarity} similarity. "
                "Choose the supervised similarity, or leave the reference out."
            )
        power = self._power if settings.power is None else settings.power
        stages = Stages()
        with stages("Weighing the members", 0):
            blend = weigh(
                self.target(LOCAL_SAMPLES if settings.local else None),
                settings,
                power,
                reference=self._labelled(reference),
                strokes=self._labelled(strokes),
                disabled=disabled,
            )
        self._seconds |= stages.seconds
        blend = raters(blend) if settings.fusion == "staple" else blend
        return self._weighting(settings, power, blend)

    @serial_blas()
    def fuse(self, weighting: Weighting, progress: Progress = silent) -> Result:
        classes, masked, scan = self.pool.classes, self.masked, self.masked.scan
        if tuple(member.name for member in weighting.members) != self.pool.names:
            raise InputError("These are the weights of another ensemble. Weigh this one's members.")
        weighting = replace(weighting, settings=self._as_prepared(weighting.settings))
        stages = Stages(progress)
        with stages("Fusing the forests", 0.65):
            fused = self.probabilities(
                weighting.blend,
                weighting.settings,
                advance=lambda done: progress("Fusing the forests", 0.65 + 0.25 * done),
            )
        with stages("Returning to the scan's grid", 0.9):
            inside = masked.on_input_voxels(fused)
            labels, counts = label_map(inside, classes)
            volumes = dict(zip(classes.values(), (counts * scan.voxel_ml).tolist(), strict=True))
            label_image, doubt, *probabilities = thread_map(
                masked.image, [labels, uncertainty(inside), *inside]
            )
        with stages("Judging the result", 0.95):
            judged = self._judge.judge(weighting.blend.overall, fused.argmax(axis=0), volumes)
        return Result(
            scan=scan,
            recipe=self.pool.recipe,
            classes=classes,
            labels=label_image,
            probabilities=dict(zip(classes.values(), probabilities, strict=True)),
            uncertainty=doubt,
            mask=scan.like(masked.mask.view(np.uint8)),
            mask_origin=masked.mask_origin,
            weighting=weighting,
            volumes_ml=volumes,
            quality=judged.quality,
            notes=judged.notes,
            seconds=self._seconds | stages.seconds,
            contrast=self.features.contrast,
            suspect=None if judged.suspect is None else scan.like(judged.suspect),
        )

    def fuse_member(self, name: str, settings: Settings) -> Result:
        """One member's own segmentation."""
        alone = np.zeros(len(self.pool.members))
        alone[self.pool.index(name)] = 1
        blend = Blend(self.target().distances("bag"), alone)
        return self.fuse(self._weighting(settings, self._power, blend))

    @serial_blas()
    def novelty(self, weighting: Weighting) -> sitk.Image:
        """Each voxel's squared distance to the nearest sample that the heavy members hold."""
        maps = self.features.maps(self.pool.shared_features)
        terms = novelty(maps, self.pool, weighting.blend.overall)
        return self.masked.image(self.masked.on_input_voxels(terms[None])[0])

    @serial_blas()
    def target(self, samples: int | None = None) -> Target:
        """The sample that distances are measured on, by default of the recipe's size."""
        samples = samples or self.pool.recipe.target_samples
        if samples not in self._targets:
            rows = self.pool.recipe.bag_rows(self.masked, samples, self.settings.seed)
            positions = self.masked.volume.positions(rows).T
            vectors = self.features.vectors(self.pool.features, rows)
            # An inverted scan is meant to pass for another contrast.
            contrast = None if self.features.invert else self.features.contrast
            self._targets[samples] = Target(
                self.pool, vectors, positions, self.settings.seed, contrast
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

    @cached_property
    def _positions(self) -> np.ndarray:
        return self.masked.volume.positions()

    def _as_prepared(self, settings: Settings) -> Settings:
        """A default stands for "as before", since it cannot be told from a value left out."""
        fixed = {name: getattr(self.settings, name) for name in PREPARING_SETTINGS}
        for name, used in fixed.items():
            if (asked := getattr(settings, name)) not in (used, getattr(Settings, name)):
                raise InputError(
                    f"The scan was prepared with {name}={used}, so {name}={asked} would have no "
                    "effect. Prepare it again with these settings."
                )
        return replace(settings, **fixed)

    def _labelled(self, source: ImageSource | None) -> Labelled | None:
        if source is None:
            return None
        masked = self.masked
        checked = read_labels(source, masked.scan, classes=self.pool.classes)
        labels = masked.label_rows(checked.indices)
        count = self.pool.recipe.target_samples
        rows = masked.sample(count, self.settings.seed, np.flatnonzero(labels >= 0))
        if not len(rows):
            raise InputError(
                f"{masked.scan.name}: no labelled voxel lies inside the mask. "
                "Label some tissue in this scan."
            )
        return self.features.vectors(self.pool.features, rows), labels[rows]

    def _weighting(self, settings: Settings, power: float, blend: Blend) -> Weighting:
        studies = [member.study for member in self.pool.members]
        distances = [None] * len(studies) if blend.distances is None else blend.distances.tolist()
        members = map(MemberWeight, self.pool.names, studies, distances, blend.overall.tolist())
        return Weighting(settings, power, tuple(members), blend)
