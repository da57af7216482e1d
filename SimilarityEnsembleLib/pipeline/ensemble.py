"""An ensemble: the members of one or more folders, and the way to segment with them."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

from ..brain.survey import Survey
from ..errors import InputError
from ..hashing import content_hash
from ..inputs.scan import ImageSource, Scan, read_scan
from ..members.folder import Folder, bundled_members, read_folders
from ..members.member import Member
from ..members.pool import Pool
from ..members.recognition import recognised_contrast
from ..members.visit import Others, View, Visit, read_others, survey_visit
from ..options import LESION_TASK, PREPARING_SETTINGS, STARTER, TISSUE_TASK, Settings
from ..progress import Progress, Stages, silent
from ..weighting.tuning import stored_power
from .lesion_search import bundled_pool
from .prepared_scan import PreparedScan
from .result import Result

ScanSource = ImageSource | Scan | PreparedScan


class Ensemble(Pool):
    """A pool of tissue members, which has a pool of lesion members with it."""

    def __init__(self, members: Iterable[Member], power: float | None = None) -> None:
        """Raises InputError for mixed recipes or classes. `power` replaces the recipe's p.

        For a task that none of the members has, the bundled ones stand in.
        """
        given = list(members)
        of_lesions = [m for m in given if isinstance(m, Member) and m.task == LESION_TASK]
        of_tissues = [m for m in given if not isinstance(m, Member) or m.task == TISSUE_TASK]
        super().__init__(of_tissues or (bundled_members(TISSUE_TASK) if of_lesions else ()))
        self.lesion_members, self._stands_in = tuple(of_lesions), not of_tissues
        chosen = Settings(power=power).power
        self.power = self.recipe.power if chosen is None else chosen

    @classmethod
    def load(cls, *folders: Folder) -> "Ensemble":
        """Read and check the members of the folders. `starter`, the default, is the bundled one."""
        folders = folders or (STARTER,)
        members = read_folders(folders)
        return cls(members, stored_power(folders, [m for m in members if m.task == TISSUE_TASK]))

    @property
    def fingerprint(self) -> str:
        """Changes whenever a result's content could."""
        members = *self.members, *self.lesion_members
        return content_hash(([(m.id, m.digest, m.name, m.study) for m in members], self.power))

    @property
    def is_of_brains(self) -> bool:
        """Whether lesions are looked for, and a visit's scans go together."""
        return self.classes.cover_brain or bool(self.lesion_members)

    def describe(self) -> dict[str, Any]:
        """What the ensemble holds, ready for JSON."""
        lesions = _described(self.lesion_pool) if self.lesion_members else None
        return _described(self) | {
            "power": self.power,
            "bundled_tissues": self._stands_in,
            "lesions": lesions,
        }

    def prepare(
        self,
        source: ScanSource,
        settings: Settings | None = None,
        *,
        mask: ImageSource | None = None,
        exclude: ImageSource | None = None,
        others: Others = None,
        progress: Progress = silent,
    ) -> PreparedScan:
        """Do the work that no weighting changes. Of the settings, `invert`, `seed`,
        `contrast`, `force` and `tissues_only` count.

        A scan that any ensemble has prepared can be the source. Its mask, inversion, contrast,
        survey, features and other scans are then taken over, and its seed unless another is given.
        """
        settings, stages = settings or Settings(), Stages(progress)
        if isinstance(source, PreparedScan):
            has_inputs = mask is not None or exclude is not None or bool(read_others(others))
            self._check_shareable(source, settings, has_inputs)
            visit = source.visit
            kept = {
                name: getattr(settings, name) or getattr(source.settings, name)
                for name in PREPARING_SETTINGS
            }
            settings, first = replace(settings, **kept), visit.first
            contrast = settings.contrast or first.contrast or self._contrast(first.survey)
            if contrast != first.contrast:
                visit = Visit([View(first.survey, contrast)], visit.invert)
        else:
            with stages("Reading the scan", 0.0):
                scans, stated = (read_scan(source), *read_others(others)), settings.contrast
            with stages("Finding the mask", 0.1):
                visit = survey_visit(
                    scans,
                    self.recipe,
                    self.members,
                    lambda survey: stated or self._contrast(survey, len(scans) > 1),
                    mask=mask,
                    exclude=exclude,
                    invert=settings.invert,
                )
        with stages("Computing features", 0.3):
            lesions = None if settings.tissues_only else self._lesion_voters(visit)
            return PreparedScan(self, lesions, self.power, visit, settings, stages.seconds)

    def _contrast(self, survey: Survey, has_others: bool = False) -> str | None:
        """Recipes with no atlas recognise it only where a FLAIR, and so lesions, may come."""
        expects_flair = self.lesion_members or any("FLAIR" in m.contrasts for m in self.members)
        if self.recipe.uses_atlas or has_others or (self.is_of_brains and expects_flair):
            return recognised_contrast(survey.model.tissues.signature, self.members)
        return None

    def _lesion_voters(self, visit: Visit) -> Pool | None:
        if visit.invert or not (visit.view("FLAIR") and self.is_of_brains):
            return None
        present = {view.contrast for view in visit.views}
        ill = [member for member in self.lesion_members if member.shares[1]]
        if any(present.issuperset(member.contrasts) for member in ill or self.lesion_members):
            return self.lesion_pool
        return bundled_pool()

    @cached_property
    def lesion_pool(self) -> Pool:
        """Of its own lesion members, which it must have."""
        return Pool(self.lesion_members)

    def _check_shareable(self, other: PreparedScan, settings: Settings, has_inputs: bool) -> None:
        masked, theirs = other.masked, other.pool.recipe
        restated = settings.contrast not in (None, other.visit.first.contrast)
        if (
            has_inputs
            or (settings.invert and not other.features.invert)
            or (restated and other.features.companions)
        ):
            raise InputError(
                f"{masked.scan.name} is already prepared, so its mask, exclusion, inversion and "
                "other scans are fixed. To change them, give the image itself."
            )
        if masked.mask_origin != "given" and theirs.finds_brain != self.recipe.finds_brain:
            raise InputError(
                f"{masked.scan.name} was prepared by the recipe {theirs.name!r}, which finds "
                f"another mask than {self.recipe.name!r}. Give the image itself."
            )

    def segment(
        self,
        source: ScanSource,
        *,
        mask: ImageSource | None = None,
        exclude: ImageSource | None = None,
        others: Others = None,
        reference: ImageSource | None = None,
        disabled: Iterable[str] = (),
        similarity: str = Settings.similarity,
        direction: str = Settings.direction,
        power: float | None = Settings.power,
        local: bool = Settings.local,
        fusion: str = Settings.fusion,
        invert: bool = Settings.invert,
        exact: bool = Settings.exact,
        seed: int = Settings.seed,
        contrast: str | None = Settings.contrast,
        force: bool = Settings.force,
        tissues_only: bool = Settings.tissues_only,
        progress: Progress = silent,
    ) -> Result:
        """Segment a scan: a path, a SimpleITK image, or a scan that any ensemble has prepared.

        `mask` is the region to segment, and `exclude` a region to leave out. `others` are further
        contrasts of the visit, on any grid. `reference` holds the labels that the supervised
        similarity needs, and `disabled` the names of members that get no weight. The keywords
        from `similarity` to `tissues_only` are the fields of `Settings`.
        Raises InputError for input that cannot be used.
        """
        settings = Settings(
            similarity,
            direction,
            power,
            local,
            fusion,
            invert,
            exact,
            seed,
            contrast,
            force,
            tissues_only,
        )
        if settings.similarity == "supervised" and reference is None:
            raise InputError("The supervised similarity needs labels. Give a reference label map.")
        prepared = self.prepare(
            source, settings, mask=mask, exclude=exclude, others=others, progress=progress
        )
        progress("Weighing the members", 0.55)
        weighting = prepared.weigh(settings, reference=reference, disabled=disabled)
        return prepared.fuse(weighting, progress)


def _described(pool: Pool) -> dict[str, Any]:
    return {
        "recipe": pool.recipe.name,
        "recipe_version": max(member.recipe_version for member in pool.members),
        "classes": dict(pool.classes),
        "parents": pool.classes.parents,
        "shared_features": list(pool.shared_features),
        "power": pool.recipe.power,
        "members": [
            {
                "name": name,
                "study": member.study,
                "id": member.id,
                "contrasts": list(member.contrasts),
                "features": list(member.features),
                "trees": len(member.forest),
                "samples": member.settings.get("samples"),
                "bag": len(member.bag),
                "shares": dict(zip(pool.classes.values(), member.shares, strict=True)),
            }
            for name, member in zip(pool.names, pool.members, strict=True)
        ],
    }
