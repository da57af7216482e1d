from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import SimpleITK as sitk
from phantoms import phantom
from scipy.stats import norm
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from SimilarityEnsembleLib import Settings
from SimilarityEnsembleLib.evaluation import folds, methods, svm
from SimilarityEnsembleLib.evaluation.trials import SCORING_PATIENCE
from SimilarityEnsembleLib.fusion.fuse import fuse
from SimilarityEnsembleLib.members.training import fit_forest
from SimilarityEnsembleLib.recipes.recipe import PAPER
from SimilarityEnsembleLib.weighting.weigh import Blend


def clouds(count, classes=3, seed=0, shift=0.0):
    rng = np.random.default_rng(seed)
    labels = rng.integers(classes, size=count)
    vectors = rng.normal(shift, 1, (count, 4)) + 1.5 * labels[:, None] * [1, -1, 0, 0]
    return (vectors * [1, 50, 1, 0.01]).astype(np.float32), labels


def test_the_mixture_finds_the_shares_that_the_target_was_drawn_in():
    rng = np.random.default_rng(0)
    target = np.concatenate([rng.normal(0, 1, 3500), rng.normal(2, 1, 1500)])
    terms = -norm.logpdf(target, np.array([[0], [2], [60]]))
    assert svm.mixture_weights(terms + 900) == pytest.approx([0.7, 0.3, 0], abs=0.03)


def test_the_svm_s_samples_follow_the_weights():
    def samples(source):
        return np.zeros((10_000, 1)), np.full(10_000, source)

    _, origins = svm.draw_samples(np.array([0.8, 0, 0.2]), samples, seed=0)
    assert np.bincount(origins) / svm.SAMPLES == pytest.approx([0.8, 0, 0.2], abs=0.02)


@pytest.mark.parametrize("classes", [2, 3, 5])
def test_the_svm_s_labels_are_scikit_learn_s(classes):
    (known, labels), (vectors, _) = clouds(400, classes), clouds(1000, classes, seed=1)
    expected = make_pipeline(StandardScaler(), SVC()).fit(known, 2 * labels).predict(vectors)
    assert np.mean(svm.svm_labels((known, 2 * labels), vectors) == expected) > 0.998


def test_staged_votes_give_the_labels_of_the_full_sum_under_every_weighting():
    forests = [fit_forest(*clouds(300, seed=s, shift=s / 3), 3, PAPER, s) for s in range(4)]
    rng, (vectors, _) = np.random.default_rng(0), clouds(5000, seed=9)
    positions = rng.random((5000, 3), np.float32)
    anchors = rng.dirichlet([0.3] * 4, 27)
    weightings = {
        "equal": Blend(None, np.full(4, 0.25)),
        "last": Blend(None, np.array([0, 0, 0, 1.0])),
        "local": Blend(None, anchors.mean(axis=0), anchors),
    }
    labels = {}
    for name, blend in weightings.items():
        fused = partial(fuse, vectors.T, forests, blend, positions=positions.T)
        labels[name] = fused(patience=SCORING_PATIENCE).argmax(axis=0)
        assert np.mean(labels[name] == fused(exact=True).argmax(axis=0)) > 0.998
    assert np.mean(labels["equal"] == labels["last"]) < 0.95


@pytest.mark.parametrize("method", [methods.UNIFORM, methods.BAG, methods.LOCAL, methods.STAPLE])
def test_a_scoring_sample_gets_the_probabilities_that_segment_gives_it(an_ensemble, method):
    prepared = an_ensemble.prepare(phantom(9, spacing_mm=6, noise=12)[0])
    settings = methods.WEIGHTINGS.get(method, Settings("uniform", fusion="staple"))
    weighting = prepared.weigh(replace(settings, exact=True))
    rows = prepared.masked.sample(2000, seed=1)
    whole = sitk.GetArrayFromImage(prepared.fuse(weighting).probabilities["GM"])
    expected = prepared.masked.volume.rows(prepared.masked.volume.grid.to_working(whole))[rows]
    given = prepared.probabilities(weighting.blend, weighting.settings, rows)[1]
    np.testing.assert_allclose(given, expected, atol=1e-5)


def test_a_pool_too_large_for_one_tree_is_dealt_out_so_that_every_sample_counts(monkeypatch):
    monkeypatch.setattr(folds, "POOLED_SAMPLES_PER_TREE", 400)
    vectors, labels = clouds(1000)
    order = np.argsort(labels)
    forest = folds.pooled_forest(vectors[order], labels[order], 3, replace(PAPER, trees=20), 0)
    forest.check(4, 3)
    assert len(forest) == 20
    assert forest.counts.sum() == pytest.approx(20 * 1000 / 3, abs=20)
    unseen, truth = clouds(1000, seed=1)
    assert np.mean(forest.predict(unseen).argmax(axis=1) == truth) > 0.75
