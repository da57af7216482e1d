"""What is measured on a scan of a brain, and on its tissues, to judge them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from ..brain.survey import Survey
from ..classes import CSF, GM, TISSUES, WM
from ..grid.lattice import Lattice
from .artefacts import Band, blur, grain
from .masses import find_masses
from .places import region_ml
from .unfamiliar import DEEP

SHELL = (0.55, 0.85)  # of the mask smoothed by 2 mm: its outermost 2 mm
SAMPLES = 20_000


@dataclass(frozen=True)
class Findings:
    signals: dict[str, float] = field(default_factory=dict)
    places: dict[str, Callable[[], np.ndarray]] = field(default_factory=dict)
    """For the signals that have one: what gives it as booleans on the working grid."""

    def __or__(self, other: "Findings") -> "Findings":
        return Findings(self.signals | other.signals, self.places | other.places)


class Examination:
    """The part that needs no labels is done once, however often the scan is fused."""

    def __init__(self, survey: Survey, contrast: str) -> None:
        model, masked = survey.model, survey.masked
        volume, white = masked.volume, model.tissues.levels(contrast)[2]
        self._masked, (self._surplus, cut) = masked, survey.misfit()
        self._lattice = Lattice(volume, 2.0)
        density = volume.rows(self._lattice.expand(self._lattice.smooth(self._lattice.share, 2.0)))
        self._shell = (density > SHELL[0]) & (density < SHELL[1])
        usable = volume.rows(in_use := masked.in_use)
        raw, corrected = volume.rows(volume.intensities), volume.rows(model.corrected)
        self._scaled = model.tissues.scaled(corrected, contrast)
        self.mass = mass = find_masses(survey, contrast)
        band = Band.of(model, contrast, in_use & ~mass)
        bright = (contrast == "T1") & usable & (density > DEEP) & (corrected > 1.35 * white)
        clipped = raw >= 0.998 * np.percentile(raw[::5], 99.9)
        core = model.coarse
        within = volume.rows(core.expand(core.smooth(core.share, 4.0))) > 0.97
        inner = masked.sample(SAMPLES, 0, np.flatnonzero(usable & within))
        signals = {
            "mass": region_ml(survey, mass),
            "enhancement": region_ml(survey, bright),
            "clipping": np.count_nonzero(clipped) / len(raw),
            "omission": survey.omitted(),
            "blur": blur(model, volume.voxels[inner]),
            "banding": band.depth,
            "unevenness": float(volume.rows(model.tissues.log_field)[::5].std()),
        }
        places = {
            "mass": lambda: mass,
            "enhancement": lambda: volume.paint(bright) > 0,
            "clipping": lambda: volume.paint(clipped) > 0,
            "banding": band.place,
        }
        if cut:
            signals["cut"], places["cut"] = cut.severity, partial(cut.place, volume)
        self._of_scan = Findings(signals, places)

    def of_tissues(self, tissues: np.ndarray) -> Findings:
        """`tissues` holds, for each row, an index into TISSUES or -1."""
        volume = self._masked.volume
        is_white = tissues == TISSUES.index(WM)
        solid = is_white | (tissues == TISSUES.index(GM))
        strays, bare = solid & volume.rows(self._surplus), is_white & self._shell
        white = self._masked.sample(SAMPLES, 0, np.flatnonzero(is_white))
        signals = {
            "surplus": np.count_nonzero(strays) / (int(solid.sum()) or 1),
            "exposure": np.count_nonzero(bare) / max(self._shell.sum(), 1),
            "grain": grain(volume, self._scaled, white),
        }
        places = {
            "surplus": lambda: volume.paint(strays) > 0,
            "exposure": lambda: self._bared(bare),
        }
        return self._of_scan | Findings(signals, places)

    def _bared(self, bare: np.ndarray) -> np.ndarray:
        """The patches of the mask's surface that hold much white matter."""
        volume, lattice = self._masked.volume, self._lattice
        near, shell = (
            lattice.smooth(lattice.shrink(volume.paint(rows)), 6.0) for rows in (bare, self._shell)
        )
        return volume.paint(self._shell) * lattice.expand(near > 0.3 * shell) > 0.5


def of_volumes(tissues_ml: dict[str, float], missing: float) -> Findings:
    tissue = max(tissues_ml[GM] + tissues_ml[WM], 1e-9)
    signals = {
        "tissue": tissue,
        "whole tissue": tissue / max(1 - missing, 0.1),
        "white share": tissues_ml[WM] / tissue,
        "fluid share": tissues_ml[CSF] / (tissue + tissues_ml[CSF]),
    }
    return Findings(signals)
