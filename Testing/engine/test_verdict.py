from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk
from phantoms import FOUR_CLASSES, changed, phantom, share_of

from SimilarityEnsembleLib import Ensemble, InputError, train_member
from SimilarityEnsembleLib.classes import Classes


def trained_on_a_twin(brain, labels, label_map=None):
    """Mirrored and stretched, so that no member has seen the scan that it is tested on."""
    pair = [sitk.GetImageFromArray(sitk.GetArrayFromImage(i)[..., ::-1]) for i in (brain, labels)]
    for image in pair:
        image.CopyInformation(brain)
        image.SetSpacing((2.06, 1.94, 2))
    return Ensemble([train_member(*pair, seed=seed, label_map=label_map) for seed in (1, 2)])


@pytest.fixture(scope="module")
def with_lesions(a_brain, a_head_result):
    """A user's ensemble of four classes, in which the deep frontal WM is called lesion."""
    labels = a_head_result.labels
    labels = labels + sitk.BinaryErode(labels == 3, (1, 1, 1)) * a_front_half(labels)
    return trained_on_a_twin(a_brain, labels, FOUR_CLASSES)


def a_front_half(image):
    half = image * 0
    half[:, image.GetSize()[1] // 2 :, :] = 1
    return half


@pytest.fixture(params=["the_starter", "with_lesions"])
def either(request):
    return request.getfixturevalue(request.param)


def test_an_ordinary_head_is_ok(either, a_head):
    result = either.segment(a_head)
    assert (result.quality.verdict, result.quality.reasons) == ("ok", ())
    assert result.summary()["quality"]["partial"] is False
    assert "depends on the brain mask" in result.notes[0]


def test_uncertainty_is_low_deep_in_a_tissue_and_high_at_its_border(a_head_result):
    doubt, white = sitk.GetArrayFromImage(a_head_result.uncertainty), a_head_result.labels == 3
    deep, border = sitk.BinaryErode(white, (2, 2, 2)), sitk.BinaryContour(white)
    means = [doubt[sitk.GetArrayFromImage(where) > 0].mean() for where in (deep, border)]
    assert means[0] < 0.05 < 0.15 < means[1]


def test_a_cut_off_brain_has_partial_volumes(either, a_brain):
    result, whole = either.segment(a_brain[:, :, :58]), either.segment(a_brain)
    assert (result.quality.verdict, result.quality.partial) == ("check", True)
    assert "partial" in result.notes[0]
    assert result.quality.score < whole.quality.score


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda v, r, n: np.where(r < 12, 175 + 3 * n, v), "mass"),
        (lambda v, r, n: np.where(r < 20, 75 + 3 * n, v), "mass"),
        (lambda v, r, n: np.where((v < 60) & (n > 0.8), 190, v), "enhancement"),
    ],
    ids=["bright mass", "grey mass", "enhancing sulci"],
)
def test_a_mass_or_enhancement_is_not_ok(either, a_brain, change, reason):
    result = either.segment(changed(a_brain, change))
    assert result.quality.verdict != "ok"
    assert reason in " ".join(result.quality.reasons)
    if "Simulated T1" in result.weighting.study_shares:  # only the starter has a choice
        assert share_of("T1", result.weighting) > 0.99


def test_noise_is_refused_even_in_the_shape_of_a_brain(either, a_brain):
    with pytest.raises(InputError, match="does not look like an MRI of a brain"):
        either.segment(changed(a_brain, lambda v, r, n: 100 + 20 * n))


@pytest.mark.parametrize("name", ["angiogram", "ct_phantom"])
def test_other_kinds_of_image_are_refused(either, shared_data, name):
    with pytest.raises(InputError, match="does not look like an MRI of a brain"):
        either.segment(shared_data / "unlabelled" / f"{name}.nii.gz")


def test_a_brain_of_impossible_size_is_unreliable(either, a_brain):
    swollen = sitk.Image(a_brain)
    swollen.SetSpacing((2.3, 2.3, 2.3))
    result = either.segment(swollen, mask=swollen > 0)
    tissue = sum(volume for name, volume in result.volumes_ml.items() if name != "CSF")
    assert result.quality.verdict == "unreliable"
    assert f"add up to {tissue:.0f} mL" in " ".join(result.quality.reasons)


def test_a_part_counts_towards_its_tissue(with_lesions, a_brain, a_head_result):
    result = with_lesions.segment(a_brain)
    volumes = result.volumes_ml
    assert volumes["lesion"] > 50
    assert result.summary()["tissues_ml"]["WM"] == volumes["WM"] + volumes["lesion"]
    three = trained_on_a_twin(a_brain, a_head_result.labels).segment(a_brain)
    assert result.tissues_ml == pytest.approx(three.volumes_ml, rel=0.03)
    assert "WM total includes lesion." in result.notes


def test_classes_that_are_no_tissues_still_refuse_noise_and_say_what_is_unchecked(
    with_lesions, a_brain
):
    unnamed = Classes({value: f"class{value}" for value in range(1, 5)})
    ensemble = Ensemble([replace(member, classes=unnamed) for member in with_lesions.members])
    assert "does not check the volumes" in ensemble.segment(a_brain).notes[0]
    with pytest.raises(InputError, match="does not look like an MRI of a brain"):
        ensemble.segment(changed(a_brain, lambda v, r, n: 100 + 20 * n))


def test_a_member_that_states_no_parent_takes_that_of_the_others(with_lesions, a_brain):
    stated, other = with_lesions.members
    silent = replace(other, classes=Classes(other.classes))
    assert "checks on volumes: lesion" in Ensemble([silent]).segment(a_brain).notes[-1]
    assert Ensemble([silent, stated]).classes.parents == {"lesion": "WM"}
    grey = replace(other, classes=Classes(other.classes, {"lesion": "GM"}))
    with pytest.raises(InputError, match=r"lesion is part of GM in .* but of WM"):
        Ensemble([silent, stated, grey])


def test_a_users_ensemble_says_when_it_has_seen_nothing_like_the_scan(an_ensemble):
    t1_only = Ensemble([member for member in an_ensemble.members if member.name != "T2 4"])
    assert t1_only.segment(phantom(7)[0]).quality.verdict == "ok"
    quality = t1_only.segment(phantom(7, "T2")[0]).quality
    assert quality.verdict == "unreliable"
    assert "unlike every member" in " ".join(quality.reasons)


def test_members_conventions_on_sulci_are_reported(the_starter, a_brain, a_head_result):
    labels = a_head_result.labels
    inner = sitk.BinaryErode(a_head_result.mask, (10, 10, 10))
    ventricles_only = train_member(a_brain, labels + ((labels == 1) & (inner == 0)))
    result = Ensemble([ventricles_only]).segment(a_brain)
    assert "only the ventricles" in result.notes[0]
    assert "sulci" not in " ".join(result.quality.reasons)

    with_sulci = replace(train_member(a_brain, labels), bag=ventricles_only.bag)
    quality = Ensemble([ventricles_only, with_sulci]).segment(a_brain).quality
    assert quality.verdict == "check"
    assert "whether sulci are CSF" in " ".join(quality.reasons)
