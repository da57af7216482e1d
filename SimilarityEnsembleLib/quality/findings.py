"""What is measured on a scan of a brain, and on its tissues, to judge them."""

from dataclasses import dataclass, field

import numpy as np

from ..brain.survey import Survey
from ..classes import CSF, GM, TISSUES, WM
from ..grid.lattice import Lattice
from ..grid.separable import smooth
from ..recipes.brain_features import on_tissue_scale
from .atlas_fit import AtlasFit
from .masses import find_masses
from .places import region_ml

SHELL = (0.55, 0.85)  # of the mask smoothed by 2 mm: its outermost 2 mm
DEEP = 0.9  # of the same. The edge holds dura, vessels and fat in any scan


@dataclass(frozen=True)
class Findings:
    signals: dict[str, float] = field(default_factory=dict)
    places: dict[str, np.ndarray] = field(default_factory=dict)
    """For the signals that have one: booleans on the working grid."""

    def __or__(self, other: "Findings") -> "Findings":
        return Findings(self.signals | other.signals, self.places | other.places)


class Examination:
    """The part that needs no labels is done once, however often the scan is fused."""

    def __init__(self, survey: Survey, contrast: str, fit: AtlasFit) -> None:
        model, masked = survey.model, survey.masked
        volume, (fluid, grey, white) = masked.volume, model.tissues.levels(contrast)
        self._survey, self._surplus = survey, survey.surplus()
        self._lattice = Lattice(volume, 2.0)
        density = volume.rows(self._lattice.expand(self._lattice.smooth(self._lattice.share, 2.0)))
        self._shell = (density > SHELL[0]) & (density < SHELL[1])
        usable = np.zeros(len(density), bool)
        usable[masked.usable] = True
        raw, corrected = volume.rows(volume.intensities), volume.rows(model.corrected)
        self._scaled = on_tissue_scale(corrected, fluid, grey, white, model.tissues.spread())
        bright = (contrast == "T1") & usable & (density > DEEP) & (corrected > 1.35 * white)
        places = {
            "mass": find_masses(model, contrast) & (volume.paint(usable) > 0),
            "enhancement": volume.paint(bright) > 0,
            "clipping": volume.paint(raw >= 0.998 * np.percentile(raw[::5], 99.9)) > 0,
        }
        signals = {
            "mass": region_ml(survey, places["mass"]),
            "enhancement": region_ml(survey, places["enhancement"]),
            "clipping": np.count_nonzero(places["clipping"]) / len(raw),
            "omission": survey.omitted(),
            "likeness": fit.likeness,
            "unevenness": float(volume.rows(model.tissues.log_field)[::5].std()),
        }
        if contrast in ("T1", "FLAIR"):  # on the others, the bone at a good edge looks like tissue
            edge = volume.rows(smooth(volume.mask, 1.0, volume.grid.spacing_mm)) < 0.8
            signals["solid edge"] = float(np.mean(self._scaled[edge] > -1.5)) if edge.any() else 0.0
        self._of_scan = Findings(signals, places)

    def of_tissues(self, tissues: np.ndarray) -> Findings:
        """`tissues` holds, for each row, an index into TISSUES or -1."""
        volume, lattice = self._survey.masked.volume, self._lattice
        is_white = tissues == TISSUES.index(WM)
        solid = is_white | (tissues == TISSUES.index(GM))
        strays = solid & volume.rows(self._surplus)
        bare = lattice.smooth(lattice.shrink(volume.paint(is_white & self._shell)), 6.0)
        shell = lattice.smooth(lattice.shrink(volume.paint(self._shell)), 6.0)
        exposed = volume.paint(self._shell) * lattice.expand(bare > 0.3 * shell) > 0.5
        signals = {
            "surplus": np.count_nonzero(strays) / (int(solid.sum()) or 1),
            "exposure": np.count_nonzero(is_white & self._shell) / max(self._shell.sum(), 1),
        }
        rows = self._survey.masked.sample(20_000, 0, np.flatnonzero(is_white))
        signals["grain"] = _grain(self._survey, self._scaled, rows)
        places = {"surplus": volume.paint(strays) > 0, "exposure": exposed}
        return self._of_scan | Findings(signals, places)


def _grain(survey: Survey, scaled: np.ndarray, rows: np.ndarray) -> float:
    """How much neighbours in white matter differ, where grey and white matter differ by 2."""
    volume = survey.masked.volume
    if not len(rows):
        return 0.0
    image, voxels = volume.paint(scaled), volume.voxels[rows]
    step = np.array(image.strides)[np.argmin(volume.grid.spacing_mm)] // image.itemsize
    return float(np.median(np.abs(image.take(voxels + 2 * step, mode="clip") - scaled[rows])))


def of_volumes(tissues_ml: dict[str, float], missing: float) -> Findings:
    tissue = max(tissues_ml[GM] + tissues_ml[WM], 1e-9)
    signals = {
        "tissue": tissue,
        "whole tissue": tissue / max(1 - missing, 0.1),
        "white share": tissues_ml[WM] / tissue,
        "fluid share": tissues_ml[CSF] / (tissue + tissues_ml[CSF]),
    }
    return Findings(signals)
