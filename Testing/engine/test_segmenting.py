import inspect

import numpy as np
import pytest
import SimpleITK as sitk
from phantoms import agreement, phantom

from SimilarityEnsembleLib import Ensemble, InputError, Settings


def voxels(image):
    return sitk.GetArrayFromImage(image)


@pytest.fixture(scope="module")
def a_prepared_scan(an_ensemble, a_scan_and_labels):
    return an_ensemble.prepare(a_scan_and_labels[0])


def test_an_unseen_scan_is_segmented_on_its_own_grid(a_result, a_scan_and_labels):
    truth = sitk.ReadImage(a_scan_and_labels[1])
    assert agreement(a_result.labels, truth) > 0.98
    assert a_result.labels.IsSameImageGeometryAs(truth)


def test_probabilities_sum_to_one_in_the_mask_and_zero_outside(a_result):
    total = sum(voxels(image) for image in a_result.probabilities.values())
    np.testing.assert_allclose(total, voxels(a_result.mask), atol=1e-5)


def test_a_volume_is_a_count_of_voxels_times_their_size(a_result):
    assert a_result.volumes_ml["WM"] == pytest.approx((voxels(a_result.labels) == 3).sum() * 0.027)


def test_the_weights_find_the_contrast(an_ensemble, a_result):
    assert a_result.weights["T2 4"] == 0
    image, truth = phantom(101, "T2")
    result = an_ensemble.segment(image)
    assert result.weights["T2 4"] > 0.99
    assert agreement(result.labels, truth) > 0.97


def test_inverting_lets_t1_members_segment_a_negative(an_ensemble):
    image, truth = phantom(102)
    negative = sitk.Mask(sitk.Maximum(130 - image, 1), truth > 0)
    result = an_ensemble.segment(negative, invert=True)
    assert result.weights["T2 4"] == 0
    assert agreement(result.labels, truth) > 0.9


@pytest.mark.parametrize(
    "options",
    [
        {"similarity": "uniform"},
        {"similarity": "clustering"},
        {"similarity": "divergence"},
        {"similarity": "divergence", "direction": "symmetric"},
        {"direction": "s2t"},
        {"local": True},
    ],
    ids=str,
)
def test_every_weighting_segments_the_scan(a_prepared_scan, a_scan_and_labels, options):
    result = a_prepared_scan.fuse(a_prepared_scan.weigh(Settings(**options)))
    assert sum(result.weights.values()) == pytest.approx(1)
    assert agreement(result.labels, sitk.ReadImage(a_scan_and_labels[1])) > 0.97


def test_supervised_weights_follow_the_reference(a_prepared_scan, a_scan_and_labels):
    settings, truth = Settings("supervised"), sitk.ReadImage(a_scan_and_labels[1])
    weighting = a_prepared_scan.weigh(settings, reference=truth)
    assert weighting.study_shares["west"] == 0
    swapped = sitk.ChangeLabel(truth, {1: 3, 3: 1})
    assert a_prepared_scan.weigh(settings, reference=swapped).study_shares["west"] > 0.99
    with pytest.raises(InputError, match="needs labels"):
        a_prepared_scan.weigh(settings)


def test_members_that_are_switched_off_get_no_weight(a_prepared_scan):
    weighting = a_prepared_scan.weigh(Settings(), disabled=["T1 1", "T1 2", "T1 3"])
    weights = {member.name: member.weight for member in weighting.members}
    assert weights == {"T1 1": 0, "T1 2": 0, "T1 3": 0, "T2 4": 1}
    with pytest.raises(InputError, match="switched off"):
        a_prepared_scan.weigh(Settings(), disabled=weights)


def test_one_name_switches_one_member_off(an_ensemble, a_scan_and_labels, a_result):
    heaviest = max(a_result.weights, key=a_result.weights.get)
    assert an_ensemble.segment(a_scan_and_labels[0], disabled=heaviest).weights[heaviest] == 0


@pytest.mark.parametrize("wrong", [0, "T1 9"])
def test_what_names_no_member_is_refused(a_prepared_scan, wrong):
    with pytest.raises(InputError, match=f"no member named {wrong!r}"):
        a_prepared_scan.weigh(Settings(), disabled=[wrong])


def test_a_reweighted_scan_reports_the_inversion_and_seed_that_it_had(an_ensemble):
    prepared = an_ensemble.prepare(phantom(spacing_mm=6)[0], Settings(invert=True, seed=5))
    reweighted = prepared.fuse(prepared.weigh(Settings(power=2)))
    for result in (reweighted, prepared.fuse_member("T2 4", Settings())):
        assert result.summary()["settings"].items() >= {"invert": True, "seed": 5}.items()


@pytest.mark.parametrize("late", [{"invert": True}, {"seed": 7}], ids=str)
def test_an_inversion_or_seed_that_comes_too_late_is_refused(a_prepared_scan, late):
    with pytest.raises(InputError, match="would have no effect"):
        a_prepared_scan.weigh(Settings(**late))


def test_segment_spells_out_every_setting_and_hands_each_on(an_ensemble):
    keywords = inspect.signature(Ensemble.segment).parameters
    assert {name: keywords[name].default for name in vars(Settings())} == vars(Settings())
    for settings in (
        Settings("divergence", "s2t", 2.0, False, "staple", True, False, 3),
        Settings("bag", "t2s", 1.0, True, "weighted", False, False, 4),
        Settings(exact=True),
    ):
        result = an_ensemble.segment(phantom(spacing_mm=8)[0], **vars(settings))
        assert result.weighting.settings == settings


def test_an_excluded_lesion_gets_no_tissue_and_colours_nothing(an_ensemble):
    image, _ = phantom(103)
    lesion = sitk.Cast(image * 0, sitk.sitkUInt8)
    lesion[32:38, 20:26, 22:28] = 1
    clean = an_ensemble.segment(image, exclude=lesion)
    image[32:38, 20:26, 22:28] = 140
    result = an_ensemble.segment(image, exclude=lesion)
    assert agreement(result.labels, clean.labels) == 1
    for output in (result.labels, *result.probabilities.values()):
        assert not voxels(output)[voxels(lesion) > 0].any()


def test_novelty_marks_what_no_member_has_seen(an_ensemble):
    image, _ = phantom(104)
    image[32:36, 20:24, 22:26] = 190
    prepared = an_ensemble.prepare(image)
    novelty = voxels(prepared.novelty(prepared.weigh(Settings())))
    assert novelty[22:26, 20:24, 32:36].min() > 10 * np.median(novelty[novelty > 0])


@pytest.mark.parametrize("mask_value", [0, 1])
def test_a_mask_with_nothing_to_segment_is_refused(an_ensemble, mask_value):
    image, _ = phantom()
    image[20:30, 20:30, 20:30] = 50
    mask = sitk.Cast(image * 0, sitk.sitkUInt8)
    mask[20:30, 20:30, 20:30] = mask_value
    with pytest.raises(InputError, match=["empty", "constant"][mask_value]):
        an_ensemble.segment(image, mask=mask)
