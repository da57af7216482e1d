"""A source: one labelled image, read and checked for training."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import SimpleITK as sitk

from ..brain.survey import Survey
from ..classes import LESION_CLASSES
from ..errors import InputError
from ..hashing import content_hash
from ..inputs.label_maps import LabelMapSource
from ..inputs.labels import Labels, read_labels
from ..inputs.masks import read_mask
from ..inputs.scan import ImageSource, Scan, read_scan
from ..options import DEFAULT_RECIPE, LESION_TASK, TISSUE_TASK, contrast_named
from ..recipes.features import Features
from ..recipes.recipe import Recipe, recipe_named
from .contrast import labelled_contrast
from .file import MAX_TEXT
from .recognition import recognised_contrast
from .visit import Others, View, Visit, read_others, survey_visit


@dataclass(frozen=True)
class Source:
    """A training image, read and checked, with the way it is to be trained."""

    scan: Scan
    labels: Labels
    mask: ImageSource | None
    exclude: ImageSource | None
    recipe: Recipe
    invert: bool
    contrast: str | None
    """None leaves it to be recognised."""
    study: str
    name: str
    seed: int
    others: tuple[Scan, ...] = ()

    @classmethod
    def read(
        cls,
        image: ImageSource | Scan,
        labels: ImageSource | None,
        *,
        task: str = TISSUE_TASK,
        others: Others = None,
        recipe: str = DEFAULT_RECIPE,
        label_map: LabelMapSource = None,
        mask: ImageSource | None = None,
        exclude: ImageSource | None = None,
        invert: bool = False,
        contrast: str | None = None,
        study: str = "",
        name: str = "",
        seed: int = 0,
    ) -> "Source":
        contrast = contrast_named(contrast)
        chosen, scan = recipe_named(recipe, task), read_scan(image)
        if chosen.task == LESION_TASK:
            checked = _lesion_labels(labels, scan, label_map)
        elif labels is None:
            raise InputError(f"{scan.name} has no labels. Give every training scan its labels.")
        else:
            checked = read_labels(labels, scan, label_map)
        for text in (study, name, *checked.classes.values()):
            if len(text) > MAX_TEXT or not text.isprintable():
                raise InputError(
                    f"{scan.name}: the name {text[:40]!r} is not one line of at most "
                    f"{MAX_TEXT} printable characters. Retype it."
                )
        how = chosen, invert, contrast, study, name, seed
        return cls(scan, checked, mask, exclude, *how, read_others(others))

    def image_hash(self) -> str:
        """Of the voxels along anatomical axes, so a corrected orientation makes a new image."""
        return _image_hash(self.scan)

    def excluded(self) -> np.ndarray:
        assert self.exclude is not None
        return read_mask(self.exclude, self.scan, allow_empty=True)

    def id(self) -> str:
        mask = None if self.mask is None else read_mask(self.mask, self.scan)
        classes = self.labels.classes
        how = (self.recipe.name, self.recipe.version, self.invert, self.seed, dict(classes))
        # What a source lacks adds nothing, so that `train` knows the members of earlier versions.
        optional: list[object] = [] if self.exclude is None else [self.excluded()]
        optional += classes.parents.items()
        optional += [self.contrast] if self.contrast else []
        optional += sorted(map(_image_hash, self.others))
        return content_hash(self.image_hash(), self.labels.indices, mask, how, *optional)

    def features(self) -> Features:
        """Of the scan that the member works on: the FLAIR for lesions, or else the best."""
        return self._visit.features(self._view)

    def label_rows(self) -> np.ndarray:
        """A class index, or -1, for each row of the features."""
        return self._visit.label_rows(self._view, self.labels.indices)

    @cached_property
    def _visit(self) -> Visit:
        how = {"mask": self.mask, "exclude": self.exclude}
        scans = self.scan, *self.others
        return survey_visit(scans, self.recipe, (), self._contrast, invert=self.invert, **how)

    @property
    def _view(self) -> View:
        if self.recipe.task != LESION_TASK:
            return self._visit.best()
        if self.invert or not (flair := self._visit.view("FLAIR")):
            seems = "is inverted" if self.invert else f"seems to be {self._visit.first.contrast}"
            raise InputError(
                f"{self.scan.name} {seems}, and lesion members need a FLAIR. If it is one, state "
                "its contrast."
            )
        return flair

    def _contrast(self, survey: Survey) -> str | None:
        if self.contrast or not (self.recipe.uses_atlas or self.others):
            return self.contrast
        expected = "FLAIR" if self.recipe.task == LESION_TASK else self.labelled_contrast()
        return recognised_contrast(survey.model.tissues.signature, (), expected)

    def labelled_contrast(self) -> str | None:
        intensities, indices = sitk.GetArrayViewFromImage(self.scan.image), self.labels.indices
        known = (indices >= 0) & (intensities > 0)
        return labelled_contrast(intensities[known], indices[known], self.labels.classes)


def _image_hash(scan: Scan) -> str:
    image = sitk.DICOMOrient(scan.image, "LPS")
    return content_hash(sitk.GetArrayViewFromImage(image), np.round(image.GetSpacing(), 3))


def _lesion_labels(mask: ImageSource | None, scan: Scan, label_map: LabelMapSource) -> Labels:
    """A healthy scan has an empty mask, or none."""
    if label_map is not None:
        raise InputError(
            "A lesion mask needs no label map: all that is above 0.5 is lesion. Leave the map out, "
            "and give any other disease as a region to exclude."
        )
    indices = np.zeros(scan.grid.size_xyz[::-1], np.int16)
    if mask is not None:
        indices[read_mask(mask, scan, allow_empty=True)] = 1
    return Labels(indices, LESION_CLASSES)
