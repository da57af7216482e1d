import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from SimilarityEnsembleLib import Ensemble, InputError, Settings
from SimilarityEnsembleLib.members.folder import member_files
from SimilarityEnsembleLib.members.pool import Pool
from SimilarityEnsembleLib.members.training import fit_forest
from SimilarityEnsembleLib.recipes.recipe import BRAIN, PAPER
from SimilarityEnsembleLib.weighting.target import Target
from SimilarityEnsembleLib.weighting.tuning import best_power, tune_power
from SimilarityEnsembleLib.weighting.weigh import recipe_weights, weigh


def cloud(seed, shift=0.0, count=1500):
    vectors = np.random.default_rng(seed).normal(0, 0.1, (count, 13)).astype(np.float32)
    vectors[:, 0] = np.random.default_rng(seed).uniform(-3, 3, count)
    vectors[:, 1] += shift
    return vectors


@pytest.fixture(scope="module")
def member_of(an_ensemble):
    def make(vectors, cuts=(-1, 1), **changes):
        labels = np.digitize(vectors[:, 0], cuts)
        forest = fit_forest(vectors, labels, 3, replace(BRAIN, trees=4, split_features=13), 0)
        parts = {"bag": vectors, "bag_labels": labels, "forest": forest, "levels": (-2, 0, 2)}
        return replace(an_ensemble.members[0], recipe=BRAIN, **parts | changes)

    return make


def target_of(members, vectors):
    return Target(
        Pool(members), vectors, np.random.default_rng(0).random((len(vectors), 3)), seed=0
    )


@pytest.mark.parametrize("measure", ["bag", "divergence"])
def test_a_far_member_flattens_the_papers_weights_but_not_the_defaults(member_of, measure):
    def ratio(recipe, distances):
        pool = Pool([replace(member_of(cloud(0)), recipe=recipe)])
        everyone = np.ones(len(distances), bool)
        weights = recipe_weights(np.array(distances), everyone, 10, pool, measure)
        return weights[1] / weights[0]

    assert ratio(PAPER, [1, 1.5, 2]) < 0.001
    assert ratio(PAPER, [1, 1.5, 2, 500]) > 0.98
    assert ratio(BRAIN, [1, 1.5, 2, 500]) == pytest.approx(ratio(BRAIN, [1, 1.5, 2]))
    assert ratio(BRAIN, [1, 1.5, 2]) < 0.7


def test_a_larger_bag_does_not_bring_a_member_nearer(member_of):
    large = member_of(cloud(1))
    distances = target_of([large, replace(large, bag=large.bag[:200])], cloud(2)).distances("bag")
    assert distances[0] == distances[1]


def test_t2s_prefers_a_member_that_has_seen_all_of_the_target(member_of):
    wide = member_of(np.random.default_rng(0).permutation(np.vstack([cloud(1), cloud(2, 5)])))
    narrow = member_of(cloud(3) * np.float32([0.3] + [1] * 12))
    target = target_of([wide, narrow], cloud(4))
    t2s, s2t, both = (target.distances("bag", way) for way in ("t2s", "s2t", "symmetric"))
    assert (t2s.argmin(), s2t.argmin()) == (0, 1)
    np.testing.assert_allclose(both, (t2s + s2t) / 2)


def test_local_weights_follow_the_member_that_fits_each_region(member_of):
    vectors = np.vstack([cloud(1), cloud(2, 3)])
    target = target_of([member_of(cloud(3)), member_of(cloud(4, 3))], vectors)
    target.positions[:, 0] = np.repeat([0.1, 0.9], 1500)
    anchors = weigh(target, Settings(local=True), 3).anchors
    assert anchors[:9, 0].min() > 0.99
    assert anchors[-9:, 1].min() > 0.99


def test_strokes_favour_the_member_that_agrees_with_them(member_of):
    members = [member_of(cloud(1), cuts) for cuts in ((-1, 1), (-1, 1.5))]
    target = target_of(members, cloud(2))
    painted = target.vectors[np.abs(target.vectors[:, 0] - 1.25) < 0.2]
    for label, favourite in ((2, 0), (1, 1)):
        weights = weigh(target, Settings(), 3, strokes=(painted, np.full(len(painted), label)))
        assert weights.overall[favourite] > 0.8


def test_strokes_of_one_tissue_do_not_reward_predicting_it_everywhere(member_of):
    members = [member_of(cloud(1), cuts) for cuts in ((-1, 1.2), (-1, 1.1), (-2.9, -2.8))]
    target = target_of(members, cloud(2))
    painted = target.vectors[target.vectors[:, 0] > 1]
    weights = weigh(target, Settings(), 3, strokes=(painted, np.full(len(painted), 2)))
    assert weights.overall[2] < 0.01


def test_tuning_picks_a_high_power_where_only_the_nearest_source_is_right(member_of):
    # Three pairs of studies. Each pair has its own look and its own labelling rule.
    members = [
        member_of(cloud(seed, 0.12 * (seed // 2)), (-1, seed // 2), study=str(seed))
        for seed in range(6)
    ]
    assert best_power(members) >= 10


def test_a_tuned_power_holds_only_for_the_members_it_was_tuned_for(a_models_folder, tmp_path):
    folder = shutil.copytree(a_models_folder, tmp_path / "models")
    power = tune_power(folder)
    stored = json.loads((folder / "ensemble.json").read_text())
    assert stored["power"] == power
    (folder / "ensemble.json").write_text(json.dumps(stored | {"power": 37}))
    assert Ensemble.load(folder).power == 37
    member_files(folder)[0].unlink()
    assert Ensemble.load(folder).power == 10
    (folder / "ensemble.json").write_text("{")
    with pytest.raises(InputError, match="damaged"):
        Ensemble.load(folder)
