"""The scans of one head that are segmented together, each surveyed on its own working grid."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import SimpleITK as sitk

from ..brain.pairing import head_motion
from ..brain.survey import Survey
from ..errors import InputError
from ..grid.elsewhere import Elsewhere
from ..grid.frame import Frame, transformed
from ..grid.masked_scan import MaskedScan
from ..inputs.masks import read_mask
from ..inputs.scan import ImageSource, Scan, read_scan
from ..options import CONTRASTS
from ..recipes.companions import Companion
from ..recipes.features import Features
from ..recipes.recipe import Recipe
from ..threads import thread_map
from .member import Member
from .recognition import recognised_contrast

Others = ImageSource | Scan | Sequence[ImageSource | Scan] | None


def read_others(others: Others) -> tuple[Scan, ...]:
    """One image may stand for a list of one."""
    if not isinstance(others, list | tuple):
        return () if others is None else (read_scan(others),)
    if len(others) >= len(CONTRASTS):
        raise InputError(
            f"{len(others)} other scans were given, and there are only {len(CONTRASTS)} contrasts. "
            "Give one scan of each."
        )
    return tuple(map(read_scan, others))


@dataclass(frozen=True, eq=False)
class View:
    survey: Survey
    contrast: str | None
    motion: np.ndarray = field(default_factory=lambda: np.eye(4))
    """From its own world to the one that the visit's scans share."""

    @property
    def scan_frame(self) -> Frame:
        return Frame.of(self.survey.masked.scan.grid).moved(self.motion)

    @property
    def frame(self) -> Frame:
        """Of the working grid."""
        return self.survey.masked.frame.moved(self.motion)


class Visit:
    def __init__(
        self, views: Sequence[View], invert: bool = False, excluded: np.ndarray | None = None
    ) -> None:
        """Masks, labels and results lie on the first view's scan, as does `excluded`."""
        self.views, self.first, self.invert = tuple(views), views[0], invert
        self._excluded = excluded
        self._features: dict[View, Features] = {}

    def view(self, contrast: str) -> View | None:
        return next((view for view in self.views if view.contrast == contrast), None)

    def best(self, suits: Callable[[str], bool] = lambda contrast: True) -> View:
        """The view that shows the tissues best, of those whose contrast suits."""
        views = (self.view(contrast) for contrast in CONTRASTS if suits(contrast))
        return next(filter(None, views), self.first)

    def features(self, view: View) -> Features:
        if view not in self._features:
            into_view = np.linalg.inv(view.motion)
            companions = [
                Companion(other.survey, contrast, other.frame.moved(into_view))
                for contrast in CONTRASTS
                if (other := self.view(contrast)) and other is not view
            ]
            self._features[view] = Features(view.survey, self.invert, view.contrast, companions)
        return self._features[view]

    def label_rows(self, view: View, indices: np.ndarray) -> np.ndarray:
        """Class indices on the first scan's grid as one for each of a view's rows."""
        if view is not self.first:
            indices = view.scan_frame.nearest(indices + 1, self.first.scan_frame) - 1
        return view.survey.masked.label_rows(indices)

    def on_first(self, view: View, array: np.ndarray) -> np.ndarray:
        """From the grid of a view's scan to that of the first."""
        return (
            array if view is self.first else self.first.scan_frame.nearest(array, view.scan_frame)
        )

    def beyond_first(self, view: View) -> float:
        """The share of a view's brain that lies outside the first scan, and so in no result."""
        volume, target = view.survey.masked.volume, self.first.scan_frame
        voxels = np.array(np.unravel_index(volume.voxels[::23], volume.mask.shape))
        indices = np.rint(transformed(np.linalg.solve(target.affine, view.frame.affine), voxels)).T
        return float(np.mean(((indices < 0) | (indices >= target.shape)).any(axis=1)))

    def outlet(self, view: View) -> MaskedScan | Elsewhere:
        """The way from a view's rows to the first scan's grid."""
        own, first = view.survey.masked, self.first.survey.masked
        if view is self.first:
            return own
        mask = first.mask if first.mask_origin == "given" else self.on_first(view, own.mask)
        mask = mask if self._excluded is None else mask & ~self._excluded
        return Elsewhere(own.volume, view.frame, first.scan, self.first.scan_frame, mask)


def survey_visit(
    scans: Sequence[Scan],
    recipe: Recipe,
    members: Sequence[Member],
    contrast_of_first: Callable[[Survey], str | None],
    *,
    mask: ImageSource | None = None,
    exclude: ImageSource | None = None,
    invert: bool = False,
) -> Visit:
    """`mask` and `exclude` lie on the first scan. `members` help to recognise the others."""
    first, *others = scans
    if not others:
        survey = recipe.survey(first, mask, exclude)
        return Visit([View(survey, contrast_of_first(survey))], invert)
    if invert:
        raise InputError(f"{first.name}: an inverted scan cannot go with others. Give it alone.")

    def surveyed(scan: Scan) -> Survey:
        survey = recipe.survey(scan, *((mask, exclude) if scan is first else (None, None)))
        _ = survey.model
        return survey

    survey, *surveys = thread_map(surveyed, scans)
    views = [View(survey, contrast_of_first(survey))]
    for other in surveys:
        expected = "T1" if views[0].contrast == "FLAIR" else "FLAIR"
        signature = other.model.tissues.signature
        views.append(View(other, recognised_contrast(signature, members, expected)))
    _check_distinct(views)
    # Always towards the same scan, so that their order changes nothing.
    fixed = Visit(views).best()
    views = [view if view is fixed else _aligned(view, fixed) for view in views]
    excluded = None if exclude is None else read_mask(exclude, first, allow_empty=True)
    if mask is not None or exclude is not None:
        given = None if mask is None else read_mask(mask, first)
        views[1:] = [_with_regions(view, views[0], recipe, given, excluded) for view in views[1:]]
    return Visit(views, excluded=excluded)


def _aligned(view: View, fixed: View) -> View:
    motion = head_motion(fixed.survey, view.survey, "FLAIR" in (view.contrast, fixed.contrast))
    return replace(view, motion=np.linalg.inv(motion))


def _with_regions(
    view: View, first: View, recipe: Recipe, mask: np.ndarray | None, excluded: np.ndarray | None
) -> View:
    scan = view.survey.masked.scan

    def carried(region: np.ndarray | None) -> sitk.Image | None:
        return (
            None if region is None else scan.like(view.scan_frame.nearest(region, first.scan_frame))
        )

    return replace(view, survey=recipe.survey(scan, carried(mask), carried(excluded)))


def _check_distinct(views: Sequence[View]) -> None:
    seen: dict[str | None, str] = {}
    for view in views:
        name = view.survey.masked.scan.name
        if view.contrast in seen:
            raise InputError(
                f"{seen[view.contrast]} and {name} both seem to be {view.contrast}. Give one scan "
                "of each contrast. If one was mistaken, give that one first and state its contrast."
            )
        seen[view.contrast] = name
