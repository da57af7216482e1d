"""Training one member, from one image and nothing else."""

from typing import Any

import numpy as np

from ..errors import InputError
from ..grid.masked_scan import MaskedScan
from ..grid.separable import smooth
from ..inputs.label_maps import LabelMapSource
from ..inputs.scan import ImageSource, Scan
from ..options import DEFAULT_RECIPE, Settings
from ..recipes.features import Features
from ..recipes.recipe import Recipe
from ..threads import serial_blas, thread_count
from .file import MIN_BAG
from .forest import Forest
from .member import Member, neutral_name
from .source import Source

RIM_SIGMA_MM = 3.0
RIM_DENSITY = 0.98  # the smoothed mask falls below this within about 6 mm of its surface


def train_member(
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
    seed: int = Settings.seed,
) -> Member:
    """Train one member on an image and its labels, each a path or a SimpleITK image.

    `label_map` says what the label values mean. `contrast` is T1, T2, PD or FLAIR, and by default
    is recognised. `study` and `name` are stored in the member.
    Raises InputError for input that cannot be used.
    """
    source = Source.read(
        image,
        labels,
        recipe=recipe,
        label_map=label_map,
        mask=mask,
        exclude=exclude,
        invert=invert,
        contrast=contrast,
        study=study,
        name=name,
        seed=seed,
    )
    return fit_member(source, source.features())


@serial_blas()
def fit_member(source: Source, features: Features) -> Member:
    recipe, class_count, masked = source.recipe, len(source.labels.classes), features.survey.masked
    labels = masked.label_rows(source.labels.indices)
    labelled = np.flatnonzero(labels >= 0)
    counts = np.bincount(labels[labelled], minlength=class_count)
    bag_rows = recipe.bag_rows(masked, recipe.bag_size, source.seed)
    if min(len(labelled), len(bag_rows)) < MIN_BAG or np.count_nonzero(counts) < 2:
        raise InputError(
            f"{source.scan.name}: the mask holds too few labelled voxels, or only one class. "
            "Check that the labels and the mask belong to this image."
        )
    rows = training_rows(source, masked, labels)
    names = recipe.features_for(features.contrast)
    vectors, truth = features.vectors(names, rows), labels[rows]
    volume = masked.volume
    density = volume.rows(smooth(volume.mask, RIM_SIGMA_MM, volume.grid.spacing_mm))
    rim = np.bincount(truth[density[rows] < RIM_DENSITY], minlength=class_count)
    levels = [np.median(vectors[truth == c, 0]) if c in truth else 0 for c in range(class_count)]
    contrast = features.contrast or source.labelled_contrast()
    id_ = source.id()
    return Member(
        id=id_,
        image_hash=source.image_hash(),
        name=source.name or neutral_name(id_),
        study=source.study,
        recipe=recipe,
        recipe_version=recipe.version,
        features=names,
        contrasts=(contrast,) if contrast and not source.invert else (),  # inverted, it is another
        signature=features.survey.model.tissues.signature if recipe.uses_atlas else (),
        classes=source.labels.classes,
        shares=_rounded(counts / len(masked.usable)),
        levels=_rounded(np.array(levels)),
        rim_shares=_rounded(rim / max(rim.sum(), 1)),
        settings={"samples": len(rows), "invert": source.invert, "seed": source.seed},
        bag=np.clip(features.vectors(names, bag_rows), -1e4, 1e4).astype(np.float16),
        bag_labels=labels[bag_rows].astype(np.int8),
        forest=fit_forest(vectors, truth, class_count, recipe, source.seed),
    )


def training_rows(source: Source, masked: MaskedScan, labels: np.ndarray) -> np.ndarray:
    """A random sample of the labelled rows, in random order, with rare classes topped up."""
    recipe, seed = source.recipe, source.seed
    rows = masked.sample(recipe.samples, seed, np.flatnonzero(labels >= 0))
    counts = np.bincount(labels[rows], minlength=len(source.labels.classes))
    for rare in np.flatnonzero(counts < recipe.least_class_samples):
        more = masked.sample(recipe.least_class_samples, seed, np.flatnonzero(labels == rare))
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
