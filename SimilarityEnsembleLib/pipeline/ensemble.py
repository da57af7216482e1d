"""An ensemble: the members of one or more folders, and the way to segment with them."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from ..errors import InputError
from ..hashing import content_hash
from ..inputs.scan import ImageSource, Scan, read_scan
from ..members.folder import Folder, read_folders
from ..members.member import Member
from ..members.pool import Pool
from ..members.recognition import recognised_contrast
from ..options import STARTER, Settings
from ..progress import Progress, Stages, silent
from ..recipes.features import Features
from ..weighting.tuning import stored_power
from .prepared_scan import PreparedScan
from .result import Result

ScanSource = ImageSource | Scan | PreparedScan


class Ensemble(Pool):
    def __init__(self, members: Iterable[Member], power: float | None = None) -> None:
        """Raises InputError for mixed recipes or classes. `power` replaces the recipe's p."""
        super().__init__(members)
        chosen = Settings(power=power).power
        self.power = self.recipe.power if chosen is None else chosen

    @classmethod
    def load(cls, *folders: Folder) -> "Ensemble":
        """Read and check the members of the folders. `starter`, the default, is the bundled one."""
        folders = folders or (STARTER,)
        members = read_folders(folders)
        return cls(members, stored_power(folders, members))

    @property
    def fingerprint(self) -> str:
        """Changes whenever a result's content could."""
        content = [(m.id, m.digest, m.name, m.study) for m in self.members], self.power
        return content_hash(content)

    def describe(self) -> dict[str, Any]:
        """What the ensemble holds, ready for JSON."""
        return {
            "recipe": self.recipe.name,
            "recipe_version": max(member.recipe_version for member in self.members),
            "classes": dict(self.classes),
            "parents": self.classes.parents,
            "shared_features": list(self.shared_features),
            "power": self.power,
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
                    "shares": dict(zip(self.classes.values(), member.shares, strict=True)),
                }
                for name, member in zip(self.names, self.members, strict=True)
            ],
        }

    def prepare(
        self,
        source: ScanSource,
        settings: Settings | None = None,
        *,
        mask: ImageSource | None = None,
        exclude: ImageSource | None = None,
        progress: Progress = silent,
    ) -> PreparedScan:
        """Do the work that no weighting changes. Of the settings, `invert`, `seed`,
        `contrast` and `force` count.

        A scan that any ensemble has prepared can be the source. Its mask, inversion, contrast,
        survey and its features are then taken over, and its seed unless another is given.
        """
        settings, stages = settings or Settings(), Stages(progress)
        if isinstance(source, PreparedScan):
            self._check_shareable(source, settings, mask is not None or exclude is not None)
            features = source.features
            settings = replace(
                settings,
                invert=features.invert,
                seed=settings.seed or source.settings.seed,
                contrast=settings.contrast or source.settings.contrast,
                force=settings.force or source.settings.force,
            )
        else:
            with stages("Reading the scan", 0.0):
                scan = read_scan(source)
            with stages("Finding the mask", 0.1):
                survey = self.recipe.survey(scan, mask, exclude)
            features = Features(survey, settings.invert)
        with stages("Computing features", 0.3):
            contrast = settings.contrast or features.contrast
            if contrast is None and self.recipe.uses_atlas:
                contrast = recognised_contrast(
                    features.survey.model.tissues.signature, self.members
                )
            if contrast != features.contrast:
                features = Features(features.survey, features.invert, contrast)
            return PreparedScan(self, self.power, features, settings, stages.seconds)

    def _check_shareable(self, other: PreparedScan, settings: Settings, has_regions: bool) -> None:
        masked, theirs = other.masked, other.pool.recipe
        if has_regions or (settings.invert and not other.features.invert):
            raise InputError(
                f"{masked.scan.name} is already prepared, so its mask, exclusion and inversion are "
                "fixed. To change them, give the image itself."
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
        progress: Progress = silent,
    ) -> Result:
        """Segment a scan: a path, a SimpleITK image, or a scan that any ensemble has prepared.

        `mask` is the region to segment, and `exclude` a region to leave out. `reference` holds the
        labels that the supervised similarity needs, and `disabled` the names of members that get
        no weight. The keywords from `similarity` to `force` are the fields of `Settings`.
        Raises InputError for input that cannot be used.
        """
        settings = Settings(
            similarity, direction, power, local, fusion, invert, exact, seed, contrast, force
        )
        if settings.similarity == "supervised" and reference is None:
            raise InputError("The supervised similarity needs labels. Give a reference label map.")
        prepared = self.prepare(source, settings, mask=mask, exclude=exclude, progress=progress)
        progress("Weighing the members", 0.55)
        weighting = prepared.weigh(settings, reference=reference, disabled=disabled)
        return prepared.fuse(weighting, progress)
