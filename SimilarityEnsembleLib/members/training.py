"""Training one member, from one image and nothing else."""

from typing import Any

import numpy as np

from ..errors import InputError
from ..grid.masked_scan import MaskedScan
from ..grid.separable import smooth
from ..inputs.label_maps import LabelMapSource
from ..inputs.scan import ImageSource, Scan
from ..options import DEFAULT_RECIPE, LESION_TASK, TISSUE_TASK, Settings
from ..recipes.companions import companion_features
from ..recipes.features import Features
from ..recipes.recipe import Recipe
from ..threads import serial_blas, thread_count
from .file import MIN_BAG
from .forest import Forest
from .lesion_samples import lesion_samples
from .member import Member, neutral_name
from .source import Source
from .visit import Others

BAG_STEPS = 32  # in one unit of a lesion feature. Rounding to them halves the file's bag
RIM_SIGMA_MM = 3.0
RIM_DENSITY = 0.98  # the smoothed mask falls below this within about 6 mm of its surface


def train_member(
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
    seed: int = Settings.seed,
) -> Member:
    """Train one member on an image and its labels, each a path or a SimpleITK image.

    For the `task` "lesions", they are a FLAIR and its lesion mask, which is None if it is healthy.
    `others` are further contrasts of the visit, which the member then needs too.
    `label_map` says what the label values mean. `contrast` is T1, T2, PD or FLAIR, and by default
    is recognised. `study` and `name` are stored in the member.
    Raises InputError for input that cannot be used.
    """
    source = Source.read(
        image,
        labels,
        task=task,
        others=others,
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
    labels = source.label_rows()
    labelled = np.flatnonzero(labels >= 0)
    counts = np.bincount(labels[labelled], minlength=class_count)
    bag_rows = recipe.bag_rows(features, recipe.bag_size, source.seed)
    for_lesions = recipe.task == LESION_TASK
    has_classes = counts[0] if for_lesions else np.count_nonzero(counts) > 1
    if min(len(labelled), len(bag_rows)) < MIN_BAG or not has_classes:
        raise InputError(
            f"{source.scan.name}: the mask holds too few labelled voxels, or only one class. "
            "Check that the labels and the mask belong to this image."
        )
    names, vectors, truth = training_samples(source, features, labels)
    volume, rows = masked.volume, training_rows(source, masked, labels)
    density = volume.rows(smooth(volume.mask, RIM_SIGMA_MM, volume.grid.spacing_mm))
    rim = np.bincount(labels[rows[density[rows] < RIM_DENSITY]], minlength=class_count)
    levels = [np.median(vectors[truth == c, 0]) if c in truth else 0 for c in range(class_count)]
    contrast = features.contrast or source.labelled_contrast()
    companions = [c for c in features.companions if companion_features(c)[0] in names]
    is_signed = recipe.uses_atlas and not for_lesions
    bag = np.clip(features.vectors(names, bag_rows), -1e4, 1e4)
    id_ = source.id()
    return Member(
        id=id_,
        image_hash=source.image_hash(),
        name=source.name or neutral_name(id_),
        study=source.study,
        recipe=recipe,
        recipe_version=recipe.version,
        features=names,
        # Inverted, a scan is of another contrast.
        contrasts=(contrast, *companions) if contrast and not source.invert else (),
        signature=features.survey.model.tissues.signature if is_signed else (),
        classes=source.labels.classes,
        shares=_rounded(counts / len(masked.usable)),
        levels=_rounded(np.array(levels)),
        rim_shares=_rounded(rim / max(rim.sum(), 1)),
        settings={"samples": len(truth), "invert": source.invert, "seed": source.seed},
        bag=(np.rint(bag * BAG_STEPS) / BAG_STEPS if for_lesions else bag).astype(np.float16),
        bag_labels=labels[bag_rows].astype(np.int8),
        forest=fit_forest(vectors, truth, class_count, recipe, source.seed),
    )


def training_samples(
    source: Source, features: Features, labels: np.ndarray
) -> tuple[tuple[str, ...], np.ndarray, np.ndarray]:
    """The names of the features that the forest reads, vectors of them, and their classes."""
    if source.recipe.task == LESION_TASK:
        return lesion_samples(source, features, labels)
    names = source.recipe.features_for(features)
    rows = training_rows(source, features.survey.masked, labels)
    return names, features.vectors(names, rows), labels[rows]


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
    from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier

    model = (ExtraTreesClassifier if recipe.random_cuts else RandomForestClassifier)(
        recipe.trees,
        max_features=recipe.split_features,
        min_samples_leaf=recipe.leaf_samples,
        random_state=seed % 2**32,
        n_jobs=thread_count(),
    )
    return model.fit(vectors, labels)


def _rounded(values: np.ndarray) -> tuple[float, ...]:
    return tuple(round(float(value), 5) for value in values)
