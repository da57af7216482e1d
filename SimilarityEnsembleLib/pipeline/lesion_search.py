"""White-matter lesions: a second ensemble's vote, on a visit's FLAIR."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache, cached_property

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from ..classes import CSF, GM, TISSUES, WM, Classes
from ..grid.elsewhere import Elsewhere
from ..grid.frame import Frame
from ..grid.lattice import Lattice
from ..grid.masked_scan import MaskedScan
from ..members.folder import bundled_members
from ..members.pool import Pool
from ..members.visit import View, Visit
from ..options import LESION_TASK, SAMPLE_SIMILARITIES, Settings
from ..quality.findings import Examination, Findings
from ..quality.limits import LIMITS, LOST, VERDICTS
from ..quality.places import region_ml
from ..quality.signals import remoteness
from ..weighting.weigh import weigh
from .ballot import Ballot
from .lesion_table import SURE, Landmarks, lesions_in
from .result import Lesions, Weighting

MASS_MARGIN_MM = 5.0  # a suspect region's outline is coarse, and oedema or gliosis reaches beyond
OF_THE_IMAGE = ("grain", "blur", "banding", "clipping")
MOSTLY_MASS = 0.4
DISPUTE_ML = 5.0  # added to the load, so that a few small lesions raise no alarm


@cache
def bundled_pool() -> Pool:
    return Pool(bundled_members(LESION_TASK))


class LesionSearch(Ballot):
    def __init__(
        self,
        pool: Pool,
        visit: Visit,
        of_tissues: View,
        settings: Settings,
        tissue_mass: Callable[[], np.ndarray | None],
    ) -> None:
        """`tissue_mass` gives the masses that were found on the tissues' own view."""
        flair = visit.view("FLAIR")
        assert flair is not None
        super().__init__(pool, visit, flair, settings)
        self._of_tissues, self._tissue_mass = of_tissues, tissue_mass
        self._last: tuple[tuple, np.ndarray] | None = None

    @property
    def is_a_lost_stand_in(self) -> bool:
        """Members that nobody asked for must not spoil the result of a user's own."""
        return self.pool is bundled_pool() and remoteness(self.target()) > LOST

    def weigh(self, settings: Settings, disabled: Iterable[str] = ()) -> Weighting:
        """Measures that need tissues or their labels give way to the bag distance."""
        similarity = settings.similarity
        if similarity not in (*SAMPLE_SIMILARITIES, "uniform"):
            similarity = "bag"
        settings = replace(settings, similarity=similarity, local=False, fusion="weighted")
        power = self.pool.recipe.power if settings.power is None else settings.power
        blend = weigh(self.target(), settings, power, disabled=disabled)
        return self._weighting(settings, power, blend)

    def chances(self, weighting: Weighting) -> np.ndarray:
        """Each row's probability of being a lesion, which is 0 in and around a mass."""
        key = weighting.blend.overall.tobytes(), weighting.settings.exact
        if self._last is None or self._last[0] != key:
            chances = np.zeros(len(self.masked.volume.voxels), np.float32)
            if len(self.rows):
                fused = self.probabilities(weighting.blend, weighting.settings, self.rows)
                chances[self.rows] = fused[1]
            self._last = key, self._without_masses(chances)
        return self._last[1]

    def find(
        self, weighting: Weighting, tissues: np.ndarray, within: np.ndarray
    ) -> tuple[Lesions, Findings]:
        """`tissues` labels the rows of their own view, and `within` is the result's mask."""
        chances, outlet = self.chances(weighting), self.visit.outlet(self.view)
        image = outlet.image(outlet.on_input_voxels(chances[None])[0])
        probability = np.clip(sitk.GetArrayViewFromImage(image), 0, 1) * within
        frame, mask = Frame.of(outlet.scan.grid), np.zeros_like(within)
        pieces = lesions_in(probability, frame.spacing_mm)
        for indices in pieces:
            mask[tuple(indices)] = True
        landmarks = Landmarks(self._of_tissues.survey, tissues)
        to_working = np.linalg.solve(
            self._of_tissues.frame.affine, self.visit.first.scan_frame.affine
        )
        table = tuple(landmarks.lesion(indices, frame, to_working) for indices in pieces)
        like = outlet.scan.like
        lesions = Lesions(like(mask), like(probability), table, weighting.members, self._flair())
        return lesions, self._findings(weighting, lesions.ml, tissues)

    def _flair(self) -> sitk.Image:
        first, own = self.visit.first, self.masked.scan.image
        if self.view is first:
            return own
        voxels = first.scan_frame.linear(sitk.GetArrayViewFromImage(own), self.view.scan_frame)
        return first.survey.masked.scan.like(voxels)

    def _findings(self, weighting: Weighting, load_ml: float, tissues: np.ndarray) -> Findings:
        """Places lie on the tissues' working grid."""
        own, weights = self._of_tissues.survey, weighting.blend.overall
        mass = self._beside_tissues(self._mass) & own.masked.in_use
        if (theirs := self._tissue_mass()) is not None:
            mass |= theirs
        seen = own.masked.volume.rows(self._beside_tissues(self.view.survey.model.signal.mask))
        is_white = tissues == TISSUES.index(WM)
        signals = {
            "lesion load": load_ml,
            "lesion remoteness": remoteness(self.target(), weights > 0),
            "unseen": np.count_nonzero(is_white & ~seen) / (int(is_white.sum()) or 1),
            "mass": region_ml(own, mass),
        }
        if self.view is not self._of_tissues:
            signals["FLAIR fault"] = self._fault(tissues)
        found = Findings(signals, {"mass": lambda: mass})
        bundled = {member.id for member in bundled_pool().members}
        if all(self.pool.members[index].id in bundled for index in np.flatnonzero(weights)):
            return found
        return found | self._dispute(self.chances(weighting) > 0.5)

    def _fault(self, tissues: np.ndarray) -> int:
        """The worst verdict on the FLAIR's own image, as a position in VERDICTS."""
        painted = self._of_tissues.survey.masked.volume.paint(tissues + 1)
        own = self.masked.volume.rows(self.view.frame.nearest(painted, self._of_tissues.frame)) - 1
        signals = self._examination.of_tissues(own).signals
        limits = (limit for limit in LIMITS if limit.signal in OF_THE_IMAGE)
        return max(VERDICTS.index(limit.verdict(signals[limit.signal])) for limit in limits)

    @cached_property
    def _examination(self) -> Examination:
        return Examination(self.view.survey, "FLAIR")

    def _dispute(self, ours: np.ndarray) -> Findings:
        """A user's few members can all be wrong alike, so the bundled ones are asked too."""
        theirs, survey = self._second_opinion, self.view.survey
        loads = [region_ml(survey, one) for one in (ours, theirs, ours != theirs)]
        signals = {
            "bundled load": loads[1],
            "lesion dispute": loads[2] / ((loads[0] + loads[1]) / 2 + DISPUTE_ML),
        }
        differing = self.masked.volume.paint(ours != theirs) > 0
        return Findings(signals, {"lesion dispute": lambda: self._beside_tissues(differing)})

    @cached_property
    def _second_opinion(self) -> np.ndarray:
        how = self.visit, self._of_tissues, self.settings, self._tissue_mass
        search = LesionSearch(bundled_pool(), *how)
        search._mass = self._mass
        return search.chances(search.weigh(Settings())) > 0.5

    def _beside_tissues(self, region: np.ndarray) -> np.ndarray:
        if self.view is self._of_tissues:
            return region
        return self._of_tissues.frame.nearest(region, self.view.frame)

    @cached_property
    def _mass(self) -> np.ndarray:
        """On the FLAIR's working grid: what either scan shows."""
        theirs = self._tissue_mass()
        if theirs is not None and self.view is self._of_tissues:
            return theirs
        mass = self._examination.mass.copy()
        if theirs is not None and theirs.any():
            mass |= self.view.frame.nearest(theirs, self._of_tissues.frame)
        return mass

    def _without_masses(self, chances: np.ndarray) -> np.ndarray:
        if not self._mass.any():
            return chances
        volume = self.masked.volume
        lattice = Lattice(volume, 2.0)
        near = (
            volume.rows(lattice.expand(lattice.smooth(lattice.shrink(self._mass), MASS_MARGIN_MM)))
            > 0.12
        )
        pieces = volume.rows(ndimage.label(volume.paint(chances) > 0.3)[0])
        is_mass = np.bincount(pieces, near - MOSTLY_MASS) > 0
        is_mass[0] = False
        return chances * ~(near | is_mass[pieces])


def as_white_matter(
    inside: np.ndarray, classes: Classes, outlet: MaskedScan | Elsewhere, lesions: Lesions
) -> None:
    """In place, on (classes, voxels): a lesion's probability goes to white matter.

    A voxel whose class is in no tissue keeps it.
    """
    if not classes.cover_brain:
        return
    mask, chances = (
        outlet.values(sitk.GetArrayViewFromImage(one))
        for one in (lesions.mask, lesions.probability)
    )
    chances = np.maximum(chances, np.float32(SURE) * mask)
    voxels = np.flatnonzero(chances)
    of_tissue = [*classes.indices_in(CSF), *classes.indices_in(GM), *classes.indices_in(WM)]
    voxels = voxels[np.isin(inside[:, voxels].argmax(axis=0), of_tissue)]
    whites = np.array(classes.indices_in(WM))
    whitest = whites[inside[np.ix_(whites, voxels)].argmax(axis=0)]
    inside[:, voxels] *= 1 - chances[voxels]
    inside[whitest, voxels] += chances[voxels]
