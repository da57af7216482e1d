"""A scan with its features and distances, which can be fused again with other weights."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import SimpleITK as sitk

from ..errors import InputError
from ..fusion.maps import label_map, uncertainty
from ..fusion.staple import raters
from ..inputs.labels import read_labels
from ..inputs.scan import ImageSource
from ..members.pool import Pool
from ..members.recognition import suits
from ..members.visit import Visit
from ..options import LESION_TASK, PREPARING_SETTINGS, TISSUE_TASK, Settings
from ..progress import Progress, Stages, silent
from ..quality.findings import Findings
from ..quality.notes import NO_LESIONS, visit_notes
from ..quality.verdict import Judge
from ..threads import serial_blas, thread_map
from ..weighting.novelty import novelty
from ..weighting.weigh import Blend, Labelled, readable, weigh
from .ballot import LOCAL_SAMPLES, Ballot
from .lesion_search import LesionSearch, as_white_matter
from .result import Result, Weighting


class PreparedScan(Ballot):
    """`Ensemble.prepare` makes one."""

    def __init__(
        self,
        pool: Pool,
        lesion_pool: Pool | None,
        power: float,
        visit: Visit,
        settings: Settings,
        seconds: dict[str, float],
    ) -> None:
        view = visit.best(lambda contrast: any(suits(m, contrast) for m in pool.members))
        super().__init__(pool, visit, view, settings)
        readable(pool, self.features.companions)
        self._power, self._seconds = power, seconds
        self._outlet = visit.outlet(self.view)
        self._judge = Judge(self.features, self.target(), settings.force)
        self.lesions = None
        if lesion_pool:
            self.lesions = LesionSearch(lesion_pool, visit, self.view, settings, self._judge.mass)
        self._notes: tuple[str, ...] = ()
        if self.lesions and self.lesions.is_a_lost_stand_in:
            self.lesions, self._notes = None, (NO_LESIONS,)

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

        `invert`, `seed`, `contrast`, `force` and `tissues_only` stay as they were when the scan was
        prepared. Any other value than that or the default raises InputError.
        """
        settings = self._as_prepared(settings)
        if reference is not None and settings.similarity != "supervised":
            raise InputError(
                f"A reference is of no use to the {settings.similarity} similarity. "
                "Choose the supervised similarity, or leave the reference out."
            )
        power = self._power if settings.power is None else settings.power
        stages, off = Stages(), [disabled] if isinstance(disabled, str | int) else list(disabled)
        of_lesions = set(self.lesions.pool.names if self.lesions else ()) - set(self.pool.names)
        with stages("Weighing the members", 0):
            blend = weigh(
                self.target(LOCAL_SAMPLES if settings.local else None),
                settings,
                power,
                reference=self._labelled(reference),
                strokes=self._labelled(strokes),
                disabled=[name for name in off if name not in of_lesions],
            )
            lesions = self.lesions.weigh(settings, of_lesions & {*off}) if self.lesions else None
        self._seconds |= stages.seconds
        blend = raters(blend) if settings.fusion == "staple" else blend
        return replace(self._weighting(settings, power, blend), lesions=lesions)

    @serial_blas()
    def fuse(self, weighting: Weighting, progress: Progress = silent) -> Result:
        classes, outlet, scan = self.pool.classes, self._outlet, self._outlet.scan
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
        indices, lesions, further = fused.argmax(axis=0), None, Findings()
        if self.lesions and weighting.lesions:
            with stages("Finding lesions", 0.9):
                tissues = np.take(classes.tissue_indices, indices)
                lesions, further = self.lesions.find(weighting.lesions, tissues, outlet.mask)
        with stages("Returning to the scan's grid", 0.93):
            inside = outlet.on_input_voxels(fused)
            if lesions:
                as_white_matter(inside, classes, outlet, lesions)
            labels, counts = label_map(inside, classes)
            volumes = dict(zip(classes.values(), (counts * scan.voxel_ml).tolist(), strict=True))
            label_image, doubt, *probabilities = thread_map(
                outlet.image, [labels, uncertainty(inside), *inside]
            )
        with stages("Judging the result", 0.95):
            if self.view is not self.visit.first:
                further |= Findings({"beyond": self.visit.beyond_first(self.view)})
            judged = self._judge.judge(weighting.blend.overall, indices, volumes, further)
            suspect = judged.suspect
        return Result(
            scan=scan,
            recipe=self.pool.recipe,
            classes=classes,
            labels=label_image,
            probabilities=dict(zip(classes.values(), probabilities, strict=True)),
            uncertainty=doubt,
            mask=scan.like(outlet.mask.view(np.uint8)),
            mask_origin=self.masked.mask_origin,
            weighting=weighting,
            volumes_ml=volumes,
            quality=judged.quality,
            notes=(
                *visit_notes(self.visit, self.view, self._read(weighting)),
                *self._notes,
                *judged.notes,
            ),
            seconds=self._seconds | stages.seconds,
            contrast=self.visit.first.contrast,
            suspect=None if suspect is None else scan.like(self.visit.on_first(self.view, suspect)),
            lesions=lesions,
            others=tuple(view.contrast or "" for view in self.visit.views[1:]),
        )

    def _read(self, weighting: Weighting) -> dict[str, set[str]]:
        """For each task, the contrasts that its members with a weight read."""
        votes = {TISSUE_TASK: (self, weighting), LESION_TASK: (self.lesions, weighting.lesions)}
        return {task: own.contrasts_read(w) for task, (own, w) in votes.items() if own and w}

    def fuse_member(self, name: str, settings: Settings) -> Result:
        """One member's own segmentation."""
        alone = np.zeros(len(self.pool.members))
        alone[self.pool.index(name)] = 1
        readable(self.pool, self.features.companions, alone > 0)
        blend = Blend(self.target().distances("bag"), alone)
        return self.fuse(self._weighting(settings, self._power, blend))

    @serial_blas()
    def novelty(self, weighting: Weighting) -> sitk.Image:
        """Each voxel's squared distance to the nearest sample that the heavy members hold."""
        maps = self.features.maps(self.pool.shared_features)
        terms = novelty(maps, self.pool, weighting.blend.overall)
        return self._outlet.image(self._outlet.on_input_voxels(terms[None])[0])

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
        checked = read_labels(source, self._outlet.scan, classes=self.pool.classes)
        labels = self.visit.label_rows(self.view, checked.indices)
        count = self.pool.recipe.target_samples
        rows = masked.sample(count, self.settings.seed, np.flatnonzero(labels >= 0))
        if not len(rows):
            raise InputError(
                f"{masked.scan.name}: no labelled voxel lies inside the mask. "
                "Label some tissue in this scan."
            )
        return self.features.vectors(self.pool.features, rows), labels[rows]
