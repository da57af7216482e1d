"""What segmenting a scan gives."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import scipy
import SimpleITK as sitk

from ..classes import Classes
from ..inputs.scan import Scan
from ..options import Settings
from ..quality.verdict import Quality
from ..recipes.recipe import Recipe
from ..version import __version__
from ..weighting.weigh import Blend
from .lesion_table import ZONES, Lesion


@dataclass(frozen=True)
class MemberWeight:
    name: str
    study: str
    distance: float | None
    weight: float


@dataclass(frozen=True)
class Weighting:
    """The members' weights for one scan, in the ensemble's order."""

    settings: Settings
    power: float
    members: tuple[MemberWeight, ...]
    blend: Blend
    lesions: "Weighting | None" = None
    """The lesion members' weights, if lesions are looked for."""

    @property
    def effective_members(self) -> float:
        """How many equal weights would be as concentrated as these."""
        return 1 / sum(member.weight**2 for member in self.members)

    @property
    def study_shares(self) -> dict[str, float]:
        shares: dict[str, float] = {}
        for member in self.members:
            shares[member.study] = shares.get(member.study, 0.0) + member.weight
        return shares


@dataclass(frozen=True)
class Lesions:
    """White-matter lesions, on the input's grid."""

    mask: sitk.Image
    probability: sitk.Image
    table: tuple[Lesion, ...]
    """The largest first."""
    members: tuple[MemberWeight, ...]
    flair: sitk.Image | None = None
    """The scan that they were found on, aligned."""

    COLUMNS = ("lesion", "volume_ml", "zone", "side", "right_mm", "anterior_mm", "superior_mm")

    @property
    def ml(self) -> float:
        return float(sum(lesion.ml for lesion in self.table))

    @property
    def count(self) -> int:
        return len(self.table)

    @property
    def weights(self) -> dict[str, float]:
        return {member.name: member.weight for member in self.members}

    def rows(self) -> list[dict[str, Any]]:
        """The table, for a spreadsheet."""
        cells = [
            (number, round(one.ml, 4), one.zone, one.side, *(round(mm, 1) for mm in one.ras_mm))
            for number, one in enumerate(self.table, 1)
        ]
        return [dict(zip(self.COLUMNS, row, strict=True)) for row in cells]

    def summary(self) -> dict[str, Any]:
        by_zone = {zone: [one.ml for one in self.table if one.zone == zone] for zone in ZONES}
        return {
            "ml": self.ml,
            "count": self.count,
            "zones": {zone: {"ml": sum(own), "count": len(own)} for zone, own in by_zone.items()},
            "members": [asdict(member) for member in self.members],
        }


@dataclass(frozen=True)
class Result:
    """Every image lies on the input's own grid, and is 0 outside the mask."""

    scan: Scan
    recipe: Recipe
    classes: Classes
    labels: sitk.Image
    probabilities: dict[str, sitk.Image]
    uncertainty: sitk.Image
    """0 where one class is certain, and 1 where all are equally likely."""
    mask: sitk.Image
    mask_origin: str
    weighting: Weighting
    volumes_ml: dict[str, float]
    quality: Quality
    notes: tuple[str, ...]
    """Sentences that belong beside the volumes."""
    seconds: dict[str, float]
    contrast: str | None
    """As stated or recognised. Only recipes with the atlas recognise it."""
    suspect: sitk.Image | None
    """1 where the verdict points, if it points somewhere."""
    lesions: Lesions | None
    """None without a FLAIR."""
    others: tuple[str, ...]
    """The contrasts of the scans that went with this one."""

    @property
    def weights(self) -> dict[str, float]:
        return {member.name: member.weight for member in self.weighting.members}

    @property
    def tissues_ml(self) -> dict[str, float]:
        """The volumes of CSF, GM and WM, each with the classes that are a part of it."""
        return self.classes.tissues_ml(self.volumes_ml)

    def summary(self) -> dict[str, Any]:
        """The result without its images, ready for JSON."""
        import sklearn

        return {
            "contrast": self.contrast,
            "others": list(self.others),
            "volumes_ml": self.volumes_ml,
            "tissues_ml": self.tissues_ml,
            "lesions": self.lesions and self.lesions.summary(),
            "classes": self.classes.to_json(),
            "quality": asdict(self.quality) | {"reasons": list(self.quality.reasons)},
            "notes": list(self.notes),
            "members": [asdict(member) for member in self.weighting.members],
            "effective_members": self.weighting.effective_members,
            "settings": asdict(self.weighting.settings)
            | {"power": self.weighting.power, "recipe": self.recipe.name, "mask": self.mask_origin},
            "versions": {
                "SimilarityEnsemble": __version__,
                "recipe": self.recipe.version,
                "numpy": np.__version__,
                "scipy": scipy.__version__,
                "scikit-learn": sklearn.__version__,
                "SimpleITK": sitk.__version__,
            },
            "seconds": {stage: round(seconds, 3) for stage, seconds in self.seconds.items()},
        }
