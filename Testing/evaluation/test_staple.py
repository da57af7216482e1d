import numpy as np
import pytest
import SimpleITK as sitk
from phantoms import agreement, phantom

from SimilarityEnsembleLib import InputError, Settings
from SimilarityEnsembleLib.fusion.staple import Staple


def noisy_raters(truth, accuracies):
    rng = np.random.default_rng(0)
    return np.array(
        [np.where(rng.random(len(truth)) < a, truth, (truth + 1) % 3) for a in accuracies], np.uint8
    )


def test_the_labels_are_simpleitk_s_own_and_good_raters_beat_a_majority_of_poor_ones():
    truth = np.random.default_rng(1).choice(3, 5000, p=(0.1, 0.5, 0.4))
    said = noisy_raters(truth, (0.97, 0.95, 0.6, 0.6, 0.55))
    labels = Staple.fit(said, 3).probabilities(said).argmax(axis=1)
    theirs = sitk.MultiLabelSTAPLE([sitk.GetImageFromArray(row[None]) for row in said])
    majority = np.eye(3)[said].sum(axis=0).argmax(axis=1)
    assert np.mean(labels == sitk.GetArrayFromImage(theirs)[0]) > 0.999
    assert np.mean(labels == truth) > 0.96 > np.mean(majority == truth)


def test_a_class_that_the_sample_lacks_is_still_found_where_most_raters_see_it():
    model = Staple.fit(np.zeros((5, 1000), np.uint8), 2)
    said = np.array([[1, 1, 0], [1, 0, 0], [1, 0, 0], [1, 0, 0], [0, 0, 0]])
    assert model.probabilities(said).argmax(axis=1).tolist() == [1, 0, 0]


def test_segmenting_with_staple_is_right_and_is_not_the_weighted_fusion(an_ensemble):
    image, labels = phantom(7, noise=8)
    result, weighted = (an_ensemble.segment(image, fusion=f) for f in ("staple", "weighted"))
    total = sum(sitk.GetArrayFromImage(p) for p in result.probabilities.values())
    assert agreement(result.labels, labels) > 0.9
    assert agreement(result.labels, weighted.labels) < 1
    assert np.allclose(total, sitk.GetArrayFromImage(result.mask), atol=1e-5)
    assert result.weights == pytest.approx({"T1 1": 1 / 3, "T1 2": 1 / 3, "T1 3": 1 / 3, "T2 4": 0})


def test_members_of_another_contrast_do_not_outvote_the_right_one(an_ensemble):
    image, labels = phantom(7, "T2")
    assert agreement(an_ensemble.segment(image, fusion="staple").labels, labels) > 0.9


def test_staple_with_local_weights_is_refused():
    with pytest.raises(InputError, match="STAPLE"):
        Settings(fusion="staple", local=True)
