"""The second pass over a scan: every method's score with the scan as the target."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import SimpleITK as sitk

from ..errors import InputError
from ..fusion.maps import most_likely
from ..fusion.plan import Patience
from ..options import LESION_TASK, Settings
from ..pipeline.ballot import Ballot
from ..pipeline.prepared_scan import PreparedScan
from ..pipeline.result import Result
from ..threads import serial_blas, thread_map
from ..weighting.weigh import Blend, Labelled, weigh
from . import methods, svm
from .cases import Case
from .folds import Fold, Models, load_models
from .scores import Reference, Score
from .sources import Experiment, source_key
from .work import key_of

WEIGHING_SAMPLES = 10_000
SCORING_SAMPLES = 100_000
SCORING_PATIENCE = Patience(margin_errors=3.0, enough=np.inf)  # since methods differ by little


@dataclass(frozen=True)
class Trial:
    case: Case
    key: str
    fold: Fold


@dataclass(frozen=True)
class Measured:
    scores: dict[str, Score]
    sources: list[str]
    """The keys that `weights` and `distances` follow."""
    weights: dict[str, list[float]]
    distances: dict[str, list[float]]
    tuned_power: float
    verdict: str
    quality_score: float


def measure(experiment: Experiment, trial: Trial) -> Measured:
    key = key_of(trial.key, trial.fold.key)
    found = experiment.work.remembered(key, lambda: asdict(_measure(experiment, trial)))
    scores = {method: Score(**score) for method, score in found["scores"].items()}
    return Measured(**found | {"scores": scores})


@serial_blas()
def _measure(experiment: Experiment, trial: Trial) -> Measured:
    source = experiment.read(trial.case, trial.fold.recipe)
    if source_key(source) != trial.key:
        raise InputError(f"{source.scan.name} or its labels changed during the run. Run it again.")
    models, reference = load_models(experiment, trial.fold), Reference.of(source)
    of_lesions = source.recipe.task == LESION_TASK
    contrast = source.contrast or ("FLAIR" if of_lesions and not source.others else None)
    settings = Settings(invert=source.invert, seed=source.seed, contrast=contrast)
    prepared = models.ensemble.prepare(
        source.scan, settings, mask=source.mask, exclude=source.exclude, others=source.others
    )
    ballot = prepared.lesions if of_lesions else prepared
    if ballot is None or ballot.pool is not models.pool:
        raise InputError(
            f"{source.scan.name}: the other studies' members need contrasts that it lacks. Give "
            "every row the same contrasts."
        )

    labels = prepared.visit.label_rows(ballot.view, reference.indices)
    rows = ballot.masked.sample(SCORING_SAMPLES, source.seed, ballot.rows[labels[ballot.rows] >= 0])
    vectors, truth = ballot.features.vectors(models.pool.features, rows), labels[rows]
    oracle = vectors[:WEIGHING_SAMPLES], truth[:WEIGHING_SAMPLES]
    weightings = _weightings(ballot, models, oracle)
    fusions = {name: (blend, methods.WEIGHTINGS[name]) for name, blend in weightings.items()}
    fusions[methods.STAPLE] = weightings[methods.UNIFORM], Settings(fusion="staple")
    given = {
        name: most_likely(ballot.probabilities(*how, rows, SCORING_PATIENCE))
        for name, how in fusions.items()
    }
    result = prepared.fuse(prepared.weigh(settings))
    vectors = ballot.features.vectors(source.recipe.features, rows)

    mixture = svm.mixture_weights(ballot.target(WEIGHING_SAMPLES).terms("divergence"))
    drawn = svm.draw_samples(mixture, lambda i: experiment.samples(models.keys[i]), source.seed)
    # Side by side, because each keeps only one core busy.
    steps: list[Callable[[], Any]] = [
        lambda: reference.score_map(_class_indices(result, of_lesions)),
        lambda: svm.svm_labels(drawn, vectors),
        lambda: models.pooled.predict(vectors).argmax(axis=1),
    ]
    whole, *baselines = thread_map(lambda step: step(), steps)
    given.update(zip((methods.SVM, methods.POOLED), baselines, strict=True))
    weightings[methods.SVM] = Blend(None, mixture)
    return Measured(
        scores=reference.score_sample(truth, given, _asked(prepared, ballot))
        | {methods.WHOLE: whole},
        sources=list(models.keys),
        weights={name: weights.overall.tolist() for name, weights in weightings.items()},
        distances={
            name: weights.distances.tolist()
            for name, weights in weightings.items()
            if weights.distances is not None
        },
        tuned_power=models.tuned_power,
        verdict=result.quality.verdict,
        quality_score=float(result.quality.score),
    )


def _asked(prepared: PreparedScan, ballot: Ballot) -> np.ndarray:
    """The voxels of the scan that the forests are asked about."""
    outlet, asked = prepared.visit.outlet(ballot.view), np.zeros(len(ballot.masked.volume.voxels))
    if ballot is prepared:
        return outlet.mask
    asked[ballot.rows] = 1
    return sitk.GetArrayFromImage(outlet.image(outlet.on_input_voxels(asked[None])[0])) > 0.5


def _class_indices(result: Result, of_lesions: bool) -> np.ndarray:
    if of_lesions and result.lesions:
        return sitk.GetArrayFromImage(result.lesions.mask).astype(np.int16)
    index_of = np.full(max(result.classes) + 1, -1, np.int16)
    index_of[list(result.classes)] = range(len(result.classes))
    return index_of[sitk.GetArrayViewFromImage(result.labels)]


def _weightings(ballot: Ballot, models: Models, oracle: Labelled) -> dict[str, Blend]:
    return {
        name: weigh(
            ballot.target(WEIGHING_SAMPLES),
            settings,
            models.tuned_power if name == methods.TUNED else models.pool.recipe.power,
            reference=oracle if name == methods.SUPERVISED else None,
        )
        for name, settings in methods.WEIGHTINGS.items()
    }
