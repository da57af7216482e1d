"""A source: one labelled image, read and checked for training."""

from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk

from ..errors import InputError
from ..hashing import content_hash
from ..inputs.label_maps import LabelMapSource
from ..inputs.labels import Labels, read_labels
from ..inputs.masks import read_mask
from ..inputs.scan import ImageSource, Scan, read_scan
from ..options import DEFAULT_RECIPE, contrast_named
from ..recipes.features import Features
from ..recipes.recipe import Recipe, recipe_named
from .contrast import labelled_contrast
from .file import MAX_TEXT
from .recognition import recognised_contrast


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

    @classmethod
    def read(
        cls,
        image: ImageSource | Scan,
        labels: ImageSource,
        *,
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
        chosen, scan = recipe_named(recipe), read_scan(image)
        checked = read_labels(labels, scan, label_map)
        for text in (study, name, *checked.classes.values()):
            if len(text) > MAX_TEXT or not text.isprintable():
                raise InputError(
                    f"{scan.name}: the name {text[:40]!r} is not one line of at most "
                    f"{MAX_TEXT} printable characters. Retype it."
                )
        return cls(scan, checked, mask, exclude, chosen, invert, contrast, study, name, seed)

    def image_hash(self) -> str:
        """Of the voxels along anatomical axes, so a corrected orientation makes a new image."""
        image = sitk.DICOMOrient(self.scan.image, "LPS")
        return content_hash(sitk.GetArrayViewFromImage(image), np.round(image.GetSpacing(), 3))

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
        return content_hash(self.image_hash(), self.labels.indices, mask, how, *optional)

    def features(self) -> Features:
        survey = self.recipe.survey(self.scan, self.mask, self.exclude)
        contrast = self.contrast
        if contrast is None and self.recipe.uses_atlas:
            signature = survey.model.tissues.signature
            contrast = recognised_contrast(signature, (), self.labelled_contrast())
        return Features(survey, self.invert, contrast)

    def labelled_contrast(self) -> str | None:
        intensities, indices = sitk.GetArrayViewFromImage(self.scan.image), self.labels.indices
        known = (indices >= 0) & (intensities > 0)
        return labelled_contrast(intensities[known], indices[known], self.labels.classes)
