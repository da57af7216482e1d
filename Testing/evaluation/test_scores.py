import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import ndimage, stats

from SimilarityEnsembleLib.evaluation.findings import paired_p, summarise
from SimilarityEnsembleLib.evaluation.scores import Reference, hd95_mm
from SimilarityEnsembleLib.members.training import Source

REGIONS = arrays(bool, (4, 5, 6)).filter(np.any)


def line(*indices, outside=-1):
    return Reference(np.array([[indices]]), 2, outside, 1.0, np.eye(3))


def test_error_dice_and_volume_ignore_unlabelled_voxels_and_count_a_missing_label_as_wrong():
    score = line(0, 0, 0, 0, 1, 1, -1, -1).score_map(np.array([[[0, 0, 1, -1, 1, 1, 1, 0]]]))
    assert score.error_percent == pytest.approx(100 * 2 / 6)
    assert [score.dice(0), score.dice(1)] == pytest.approx([4 / 6, 4 / 5])
    assert [score.volume_difference_percent(c) for c in (0, 1)] == [-50, 50]


def test_a_class_that_was_missed_has_dice_0_and_no_distance():
    score = line(0, 0, 1).score_map(np.zeros((1, 1, 3), int))
    assert (score.dice(1), score.hd95_mm[1]) == (0, None)


@pytest.mark.parametrize(("outside", "error"), [(-1, 50), (0, 25)])
def test_what_a_mask_misses_is_wrong_unless_it_is_background(outside, error):
    mask, sample = np.array([[[True, True, False, False]]]), np.array([0])
    scores = line(0, 0, 0, 1, outside=outside).score_sample(sample, {"a": sample}, mask)
    assert scores["a"].error_percent == error


@settings(max_examples=40)
@given(REGIONS, REGIONS, st.tuples(*[st.floats(0.5, 5)] * 3))
def test_hd95_equals_that_from_distance_transforms(first, second, spacing):
    a, b = (region & ~ndimage.binary_erosion(region) for region in (first, second))
    away = [ndimage.distance_transform_edt(~y, spacing)[x] for x, y in ((a, b), (b, a))]
    expected = max(np.percentile(distances, 95) for distances in away)
    assert hd95_mm(first, second, np.diag(spacing)) == pytest.approx(expected)


def test_distances_follow_the_scan_s_thick_axis():
    labels = np.ones((12, 20, 20), np.uint8)
    labels[6:] = 2
    noisy = np.random.default_rng(0).uniform(1, 9, labels.shape)
    images = [sitk.GetImageFromArray(array) for array in (noisy, labels)]
    for image in images:
        image.SetSpacing((1, 1, 4))
    reference = Reference.of(Source.read(*images, recipe="general"))
    shifted = reference.indices.copy()
    shifted[5] = 1
    assert reference.score_map(shifted).hd95_mm == [4, 4]


def test_the_best_and_those_not_significantly_worse_are_marked():
    best = np.array([5.0, 10, 15, 20])
    noisy, steady = np.add(best, [2, -1, 3, -2]), np.add(best, [0.1, 0.12, 0.09, 0.11])
    cells = summarise(np.array([noisy, best, steady, best + 1, [1, 1, 1, np.nan]]))
    assert [cell.best for cell in cells] == [True, True, False, False, False]
    assert (cells[1].mean, cells[1].sd) == pytest.approx((12.5, (125 / 3) ** 0.5), abs=1e-4)
    assert (cells[-1].scans, cells[-1].complete) == (3, False)
    assert paired_p(noisy, best) == pytest.approx(stats.ttest_rel(noisy, best).pvalue)


def test_with_one_scan_only_the_lowest_error_is_marked():
    assert [cell.best for cell in summarise(np.array([[2.0], [1.0]]))] == [False, True]
