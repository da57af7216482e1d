"""An ensemble: the members of one or more folders, and the way to segment with them."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from typing import Any

from ..errors import InputError
from ..grid.masked_scan import describe
from ..inputs.scan import ImageSource, Scan, read_scan
from ..members.folder import Folder, read_folders
from ..members.member import Member
from ..options import STARTER, Settings
from ..progress import Progress, Stages, silent
from ..quality.verdict import refuse_unless_brain
from ..weighting.tuning import stored_power
from .prepared_scan import PreparedScan
from .result import Result


class Ensemble:
    def __init__(self, members: Sequence[Member], power: float | None = None) -> None:
        """Members of one recipe and one set of classes. `power` replaces the recipe's p."""
        self.members = tuple(members)
        self.recipe = members[0].recipe
        self.classes = members[0].classes
        self.power = self.recipe.power if power is None else power
        uses = Counter(member.name for member in members)
        self.names = tuple(
            member.name if uses[member.name] == 1 else f"{member.name} ({member.id[:6]})"
            for member in members
        )

    @classmethod
    def load(cls, *folders: Folder) -> "Ensemble":
        """Read and check the members of the folders. `starter`, the default, is the bundled one."""
        folders = folders or (STARTER,)
        members = read_folders(folders)
        return cls(members, stored_power(folders, members))

    @property
    def fingerprint(self) -> str:
        """Changes whenever a result's content could."""
        content = [(member.id, member.name, member.study) for member in self.members], self.power
        return hashlib.sha256(repr(content).encode()).hexdigest()[:20]

    def describe(self) -> dict[str, Any]:
        """What the ensemble holds, ready for JSON."""
        return {
            "recipe": self.recipe.name,
            "recipe_version": self.recipe.version,
            "classes": self.classes,
            "power": self.power,
            "members": [
                {
                    "name": name,
                    "study": member.study,
                    "id": member.id,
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
        source: ImageSource | Scan,
        settings: Settings | None = None,
        *,
        mask: ImageSource | None = None,
        exclude: ImageSource | None = None,
        progress: Progress = silent,
    ) -> PreparedScan:
        """Do the work that no weighting changes. Of the settings, `invert` and `seed` count."""
        settings = settings or Settings()
        stages = Stages(progress)
        with stages("Reading the scan", 0.0):
            scan = read_scan(source)
        described = describe(
            scan, self.recipe, mask=mask, exclude=exclude, invert=settings.invert, stages=stages
        )
        prepared = PreparedScan(self, described, settings.seed, stages.seconds)
        refuse_unless_brain(described, prepared.target())
        return prepared

    def segment(
        self,
        source: ImageSource | Scan,
        *,
        mask: ImageSource | None = None,
        exclude: ImageSource | None = None,
        reference: ImageSource | None = None,
        progress: Progress = silent,
        **options: Any,
    ) -> Result:
        """Segment a scan, given as a path or a SimpleITK image. `options` are `Settings` fields."""
        settings = Settings(**options)
        if settings.similarity == "supervised" and reference is None:
            raise InputError("The supervised similarity needs labels. Give a reference label map.")
        prepared = self.prepare(source, settings, mask=mask, exclude=exclude, progress=progress)
        progress("Weighing the members", 0.55)
        return prepared.fuse(prepared.weigh(settings, reference=reference), progress)
