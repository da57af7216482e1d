"""Training one member, from one image and nothing else."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import SimpleITK as sitk

from ..errors import InputError
from ..grid.masked_scan import DescribedScan, describe
from ..grid.separable import smooth
from ..hashing import content_hash
from ..inputs.labels import Labels, read_labels
from ..inputs.masks import read_mask
from ..inputs.scan import ImageSource, Scan, read_scan
from ..options import DEFAULT_RECIPE
from ..recipes.recipe import Recipe, recipe_named
from ..threads import thread_count
from .file import MAX_TEXT, MIN_BAG
from .forest import Forest
from .member import Member, neutral_name

LabelMap = str | os.PathLike[str] | Mapping[int, str] | None

RIM_SIGMA_MM = 3.0
RIM_DENSITY = 0.98  # the smoothed mask falls below this within about 6 mm of its surface


@dataclass(frozen=True)
class Source:
    """A training image, read and checked, with the way it is to be trained."""

    scan: Scan
    labels: Labels
    mask: ImageSource | None
    exclude: ImageSource | None
    recipe: Recipe
    invert: bool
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
        label_map: LabelMap = None,
        mask: ImageSource | None = None,
        exclude: ImageSource | None = None,
        invert: bool = False,
        study: str = "",
        name: str = "",
        seed: int = 0,
    ) -> "Source":
        chosen, scan = recipe_named(recipe), read_scan(image)
        checked = read_labels(labels, scan, label_map)
        for text in (study, name, *checked.classes.values()):
            if len(text) > MAX_TEXT or not text.isprintable():
                raise InputError(
                    f"{scan.name}: the name {text[:40]!r} is not one line of at most "
                    f"{MAX_TEXT} printable characters. Retype it."
                )
        return cls(scan, checked, mask, exclude, chosen, invert, study, name, seed)

    def image_hash(self) -> str:
        """Of the voxels along anatomical axes, so a corrected orientation makes a new image."""
        image = sitk.DICOMOrient(self.scan.image, "LPS")
        return content_hash(sitk.GetArrayViewFromImage(image), np.round(image.GetSpacing(), 3))

    def excluded(self) -> np.ndarray:
        assert self.exclude is not None
        return read_mask(self.exclude, self.scan, allow_empty=True)

    def id(self) -> str:
        mask = None if self.mask is None else read_mask(self.mask, self.scan)
        how = (self.recipe.name, self.recipe.version, self.invert, self.seed, self.labels.classes)
        excluded = [] if self.exclude is None else [self.excluded()]
        return content_hash(self.image_hash(), self.labels.indices, mask, how, *excluded)

    def describe(self) -> DescribedScan:
        return describe(
            self.scan, self.recipe, mask=self.mask, exclude=self.exclude, invert=self.invert
        )


def train_member(image: ImageSource | Scan, labels: ImageSource, **options: Any) -> Member:
    """Train one member. The options are those of `Source.read`."""
    source = Source.read(image, labels, **options)
    return fit_member(source, source.describe())


def fit_member(source: Source, described: DescribedScan) -> Member:
    recipe, class_count = source.recipe, len(source.labels.classes)
    labels = described.label_rows(source.labels.indices)
    labelled = np.flatnonzero(labels >= 0)
    counts = np.bincount(labels[labelled], minlength=class_count)
    if len(labelled) < MIN_BAG or np.count_nonzero(counts) < 2:
        raise InputError(
            f"{source.scan.name}: the mask holds too few labelled voxels, or only one class. "
            "Check that the labels and the mask belong to this image."
        )
    rows = training_rows(source, described, labels)
    vectors, truth = described.vectors(rows), labels[rows]
    # The bag stands for the image as a target would be sampled: from the whole mask.
    bag_rows = described.sample(recipe.bag_size, source.seed)
    volume = described.volume
    density = volume.rows(smooth(volume.mask, RIM_SIGMA_MM, volume.grid.spacing_mm))
    rim = np.bincount(truth[density[rows] < RIM_DENSITY], minlength=class_count)
    levels = [np.median(vectors[truth == c, 0]) if c in truth else 0 for c in range(class_count)]
    id_ = source.id()
    return Member(
        id=id_,
        image_hash=source.image_hash(),
        name=source.name or neutral_name(id_),
        study=source.study,
        recipe=recipe,
        classes=source.labels.classes,
        shares=_rounded(counts / len(described.usable)),
        levels=_rounded(np.array(levels)),
        rim_shares=_rounded(rim / max(rim.sum(), 1)),
        settings={"samples": len(rows), "invert": source.invert, "seed": source.seed},
        bag=np.clip(described.vectors(bag_rows), -1e4, 1e4).astype(np.float16),
        bag_labels=labels[bag_rows].astype(np.int8),
        forest=fit_forest(vectors, truth, class_count, recipe, source.seed),
    )


def training_rows(source: Source, described: DescribedScan, labels: np.ndarray) -> np.ndarray:
    """A random sample of the labelled rows, in random order, with rare classes topped up."""
    recipe, seed = source.recipe, source.seed
    rows = described.sample(recipe.samples, seed, np.flatnonzero(labels >= 0))
    counts = np.bincount(labels[rows], minlength=len(source.labels.classes))
    for rare in np.flatnonzero(counts < recipe.least_class_samples):
        more = described.sample(recipe.least_class_samples, seed, np.flatnonzero(labels == rare))
        rows = np.random.default_rng(seed).permutation(np.append(rows[labels[rows] != rare], more))
    return rows


def fit_forest(
    vectors: np.ndarray, labels: np.ndarray, class_count: int, recipe: Recipe, seed: int
) -> Forest:
    return Forest.from_sklearn(fit_model(vectors, labels, recipe, seed), class_count)


def fit_model(vectors: np.ndarray, labels: np.ndarray, recipe: Recipe, seed: int) -> Any:
    from sklearn.ensemble import RandomForestClassifier

    model = RandomForestClassifier(
        recipe.trees,
        max_features=recipe.split_features,
        min_samples_leaf=recipe.leaf_samples,
        random_state=seed % 2**32,
        n_jobs=thread_count(),
    )
    return model.fit(vectors, labels)


def _rounded(values: np.ndarray) -> tuple[float, ...]:
    return tuple(round(float(value), 5) for value in values)
