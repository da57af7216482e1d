"""Members of different ages and feature sets in one ensemble, and several ensembles on one scan."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given, settings
from hypothesis import strategies as st
from phantoms import agreement, phantom
from scipy.spatial import KDTree

from SimilarityEnsembleLib import Ensemble, InputError, Settings, train_member
from SimilarityEnsembleLib.brain import model, search
from SimilarityEnsembleLib.classes import Classes
from SimilarityEnsembleLib.members.folder import add_member
from SimilarityEnsembleLib.members.training import fit_forest
from SimilarityEnsembleLib.recipes import features, recipe
from SimilarityEnsembleLib.recipes.recipe import BRAIN
from SimilarityEnsembleLib.weighting.tuning import tune_power


def reading(member, names, name):
    """The member as if it had been trained on these features alone, in this order."""
    bag, kept = member.bag_of(names), member.bag_labels >= 0
    forest = fit_forest(bag[kept], member.bag_labels[kept], 3, replace(BRAIN, trees=3), 0)
    return replace(member, id=name, name=name, features=tuple(names), bag=bag, forest=forest)


@pytest.fixture(scope="module")
def a_brain_ensemble():
    """The default recipe, on two T1 phantoms and a T2."""
    plan = enumerate(("T1", "T1", "T2"), 1)
    return Ensemble([train_member(*phantom(seed, c), name=f"{c} {seed}") for seed, c in plan])


@pytest.fixture(scope="module")
def a_prepared_phantom(a_brain_ensemble):
    return a_brain_ensemble.prepare(phantom(50, spacing_mm=6)[0])


some_features = st.lists(st.sampled_from(BRAIN.features[1:]), min_size=3, unique=True)


@settings(max_examples=15)
@given(st.lists(some_features, min_size=2, max_size=3))
def test_each_member_reads_its_own_features_and_distances_the_shared_ones(
    a_brain_ensemble, a_prepared_phantom, sets
):
    members = [
        reading(member, ["intensity", *names], f"reader {index}")
        for index, (member, names) in enumerate(zip(a_brain_ensemble.members, sets, strict=False))
    ]
    prepared = Ensemble(members).prepare(a_prepared_phantom)
    weighting, maps = prepared.weigh(Settings()), prepared.features.maps
    votes = [member.forest.predict(np.array(maps(member.features)).T) for member in members]
    fused = prepared.probabilities(weighting.blend, Settings(exact=True))
    np.testing.assert_allclose(fused.T, np.tensordot(weighting.blend.overall, votes, 1), atol=1e-5)

    shared = ["intensity", *set(sets[0]).intersection(*sets)]
    sample = np.array(maps(shared)).T[prepared.masked.sample(BRAIN.target_samples, 0)]
    nearest = [KDTree(member.bag_of(shared)).query(sample)[0] for member in members]
    np.testing.assert_allclose(
        weighting.blend.distances, np.mean(np.square(nearest), 1), 1e-2, 1e-5
    )


def test_a_later_recipe_with_a_new_feature_pools_with_the_present_one(
    a_brain_ensemble, tmp_path, monkeypatch
):
    def squared(survey, invert, contrast):
        volume = survey.masked.volume
        return volume.rows(survey.model.corrected / survey.model.corrected.mean())[None] ** 2

    monkeypatch.setattr(
        features, "FAMILIES", [*features.FAMILIES, features.Family(("squared",), squared)]
    )
    later = replace(BRAIN, version=BRAIN.version + 1, features=(*BRAIN.features[:-1], "squared"))
    monkeypatch.setitem(recipe.RECIPES, "brain", later)
    for member in (a_brain_ensemble.members[0], train_member(*phantom(4), name="later")):
        add_member(member, tmp_path)
    tune_power(tmp_path)
    pooled, (image, truth) = Ensemble.load(tmp_path), phantom(51)
    assert sorted(member.recipe_version for member in pooled.members) == [
        BRAIN.version,
        later.version,
    ]
    assert set(pooled.features) - set(pooled.shared_features) == {"squared", BRAIN.features[-1]}
    prepared = pooled.prepare(image)
    for similarity in ("bag", "divergence", "clustering", "uniform"):
        result = prepared.fuse(prepared.weigh(Settings(similarity, power=0)))
        assert agreement(result.labels, truth) > 0.97
    assert result.weights == {"T1 1": 0.5, "later": 0.5}
    monkeypatch.undo()
    with pytest.raises(InputError, match="too new"):
        Ensemble.load(tmp_path)


def test_members_that_cannot_vote_together_are_refused(a_brain_ensemble, an_ensemble):
    first, second, _ = a_brain_ensemble.members
    renamed = replace(second, classes=Classes({1: "a", 2: "b", 3: "c"}))
    apart = [reading(first, BRAIN.features[:4], "a"), reading(first, BRAIN.features[4:], "b")]
    for members, cause in (
        ([first, an_ensemble.members[0]], "Mixed recipes: 'T"),
        ([first, renamed], "Mixed classes: 'T1 2' has 1 a, 2 b, 3 c"),
        (apart, "no feature in common"),
        ([], "no members"),
        (["starter"], "use Ensemble.load"),
    ):
        with pytest.raises(InputError, match=cause):
            Ensemble(members)
    with pytest.raises(InputError, match="power"):
        Ensemble([first], power=-1)


@pytest.mark.parametrize("contrast", ["T1", "T2", "FLAIR"])
def test_a_member_names_the_contrast_that_its_labels_show(contrast):
    member = train_member(*phantom(1, contrast, spacing_mm=8), recipe="general")
    assert member.contrasts == (contrast,)


def test_a_contrast_that_the_labels_cannot_show_is_stated_or_left_open():
    image, labels = phantom(spacing_mm=8)
    how = {"recipe": "general", "label_map": {0: "background", 1: "lesion"}}
    assert train_member(image, labels == 3, **how).contrasts == ()
    assert train_member(image, labels == 3, contrast="flair", **how).contrasts == ("FLAIR",)
    with pytest.raises(InputError, match="Unknown contrast 'CT'"):
        train_member(image, labels, contrast="CT")


def test_a_head_is_surveyed_once_for_two_ensembles(the_starter, a_head, a_head_result, monkeypatch):
    white = a_head_result.labels == 3
    second = Ensemble([train_member(a_head, white, label_map={0: "background", 1: "white"})])
    alone, calls = second.segment(a_head), Counter()
    for owner, name in ((search, "_followed"), (model, "even_slices")):

        def counted(*arguments, name=name, function=getattr(owner, name)):  # noqa: B008
            calls[name] += 1
            return function(*arguments)

        monkeypatch.setattr(owner, name, counted)
    prepared = the_starter.prepare(a_head)
    together = second.segment(prepared)
    assert calls == {"_followed": 1, "even_slices": 1}
    assert sitk.Hash(together.probabilities["white"]) == sitk.Hash(alone.probabilities["white"])
    assert agreement(together.labels, white) > 0.9
    with pytest.raises(InputError, match="weights of another ensemble"):
        prepared.fuse(together.weighting)


def test_a_shared_scan_brings_its_seed_unless_another_is_given(an_ensemble):
    prepared = an_ensemble.prepare(phantom(spacing_mm=8)[0], Settings(seed=5))
    results = an_ensemble.segment(prepared), an_ensemble.segment(prepared, seed=6)
    assert [result.weighting.settings.seed for result in results] == [5, 6]


def test_the_order_of_folders_does_not_choose_between_two_trainings_of_one_scan(
    a_brain_ensemble, tmp_path
):
    first, second, _ = a_brain_ensemble.members
    folders = tmp_path / "a", tmp_path / "b"
    add_member(first, folders[0])
    add_member(replace(first, forest=second.forest), folders[1])
    assert Ensemble.load(*folders).fingerprint == Ensemble.load(*folders[::-1]).fingerprint
    assert Ensemble.load(folders[0]).fingerprint != Ensemble.load(folders[1]).fingerprint
    assert len(set(Ensemble([first, first]).names)) == 2


def test_a_bag_holds_none_of_a_loose_masks_background():
    image, labels = phantom(spacing_mm=6)
    member = train_member(image, labels, mask=sitk.BinaryDilate(labels > 0, (2, 2, 2)))
    assert member.bag_labels.min() == 0  # the phantom's every voxel with signal is labelled


def test_a_prepared_scan_is_not_shared_where_the_result_would_differ(a_prepared_phantom):
    image, labels = phantom(spacing_mm=8)
    general = Ensemble([train_member(image, labels, recipe="general")])
    for changes in ({"mask": labels}, {"exclude": labels}, {"invert": True}):
        with pytest.raises(InputError, match="already prepared"):
            general.segment(a_prepared_phantom, **changes)
    with pytest.raises(InputError, match="finds another mask"):
        general.segment(a_prepared_phantom)
