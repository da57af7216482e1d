import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestClassifier

from SimilarityEnsembleLib.fusion.fuse import fuse
from SimilarityEnsembleLib.fusion.plan import staged_draws
from SimilarityEnsembleLib.members.forest import Forest
from SimilarityEnsembleLib.weighting.local import anchor_shares
from SimilarityEnsembleLib.weighting.weigh import Blend

WEIGHTS = np.array([0.5, 0.3, 0.15, 0.05])


def noisy_classes(seed, count):
    rng = np.random.default_rng(seed)
    vectors = rng.normal(size=(count, 5)).astype(np.float32)
    score = vectors[:, 0] + 0.3 * vectors[:, 1] + rng.normal(0.1 * seed, 0.2, count)
    return vectors, np.digitize(score, [-0.7, 0.0, 0.9])


@pytest.fixture(scope="module")
def models():
    """Forests of different sizes on four classes. The last never saw class 1."""
    fitted = []
    for seed, trees in enumerate((100, 60, 100, 30)):
        vectors, labels = noisy_classes(seed, 1500)
        kept = (labels != 1) | (seed != 3)
        model = RandomForestClassifier(trees, min_samples_leaf=1 + seed, random_state=0)
        fitted.append(model.fit(vectors[kept], labels[kept]))
    return fitted


@pytest.fixture(scope="module")
def forests(models):
    return [Forest.from_sklearn(model, 4) for model in models]


@pytest.fixture(scope="module")
def vectors():
    return noisy_classes(9, 20_000)[0]


@pytest.fixture(scope="module")
def opinions(models, vectors):
    """(members, classes, voxels), from scikit-learn."""
    said = np.zeros((len(models), 4, len(vectors)))
    for row, model in zip(said, models, strict=True):
        row[model.classes_] = model.predict_proba(vectors).T
    return said


def test_exact_fusion_is_the_weighted_sum_of_predict_proba(forests, vectors, opinions):
    fused = fuse(vectors.T, forests, Blend(None, WEIGHTS), exact=True)
    np.testing.assert_allclose(fused, np.tensordot(WEIGHTS, opinions, 1), atol=1e-5)


def test_a_value_next_to_a_threshold_goes_the_way_scikit_learn_sends_it(models, forests):
    thresholds = models[0].estimators_[0].tree_.threshold.astype(np.float32)
    edges = np.concatenate([np.nextafter(thresholds, -9), thresholds, np.nextafter(thresholds, 9)])
    vectors = np.tile(edges[:, None], 5)
    np.testing.assert_allclose(forests[0].predict(vectors), models[0].predict_proba(vectors), 1e-5)


def test_default_fusion_gives_nearly_the_same_answer(forests, vectors, opinions):
    fused = fuse(vectors.T, forests, Blend(None, WEIGHTS))
    expected = np.tensordot(WEIGHTS, opinions, 1)
    assert np.mean(fused.argmax(axis=0) == expected.argmax(axis=0)) >= 0.997
    assert 0 < np.abs(fused - expected).mean() <= 0.02


@pytest.mark.parametrize(("exact", "tolerance"), [(True, 1e-6), (False, 0.02)])
def test_local_weights_differ_from_voxel_to_voxel(forests, vectors, opinions, exact, tolerance):
    rng = np.random.default_rng(0)
    positions = rng.random((3, len(vectors)), np.float32)
    anchors = rng.dirichlet(np.full(4, 0.5), 27)
    weights = Blend(None, anchors.mean(axis=0), anchors)
    fused = fuse(vectors.T, forests, weights, exact=exact, positions=positions)
    expected = np.einsum("vm,mcv->cv", anchor_shares(positions.T) @ anchors, opinions)
    assert np.abs(fused - expected).mean() < tolerance


@given(st.lists(st.tuples(st.floats(1e-6, 1), st.integers(1, 200)), min_size=1, max_size=40))
def test_trees_are_drawn_in_proportion_to_weight_whatever_the_forest_size(members):
    weights, sizes = np.array([m[0] for m in members]), [m[1] for m in members]
    weights /= weights.sum()
    counts = np.zeros(len(weights))
    for draw in staged_draws(weights, sizes):
        for member, trees in draw.trees.items():
            assert max(tree for tree, _ in trees) < sizes[member]
            counts[member] += sum(share for _, share in trees)
        slack = 4 / counts.sum() if draw.worth < np.inf else 1e-9
        np.testing.assert_allclose(counts / counts.sum(), weights, atol=slack)
