from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk
from phantoms import phantom

from SimilarityEnsembleLib import Ensemble, InputError, train_member


def changed(brain, change):
    """`change` takes the voxels, the distance in mm from a point in the white matter, and noise."""
    voxels = sitk.GetArrayFromImage(brain)
    x, y, z = brain.TransformPhysicalPointToIndex((-28.0, 15.0, 32.0))
    radius = 2 * np.linalg.norm(np.indices(voxels.shape).T - (z, y, x), axis=-1).T
    noise = np.random.default_rng(0).normal(size=voxels.shape)
    image = sitk.GetImageFromArray(np.float32(change(voxels, radius, noise) * (voxels > 0)))
    image.CopyInformation(brain)
    return image


def test_an_ordinary_head_is_ok(a_head_result):
    assert (a_head_result.quality.verdict, a_head_result.quality.reasons) == ("ok", ())
    assert a_head_result.summary()["quality"]["partial"] is False
    assert "depends on the brain mask" in a_head_result.notes[0]


def test_uncertainty_is_low_deep_in_a_tissue_and_high_at_its_border(a_head_result):
    doubt, white = sitk.GetArrayFromImage(a_head_result.uncertainty), a_head_result.labels == 3
    deep, border = sitk.BinaryErode(white, (2, 2, 2)), sitk.BinaryContour(white)
    means = [doubt[sitk.GetArrayFromImage(where) > 0].mean() for where in (deep, border)]
    assert means[0] < 0.05 < 0.15 < means[1]


def test_a_cut_off_brain_has_partial_volumes(the_starter, a_brain, a_head_result):
    result = the_starter.segment(a_brain[:, :, :58])
    assert (result.quality.verdict, result.quality.partial) == ("check", True)
    assert "partial" in result.notes[0]
    assert result.quality.score < a_head_result.quality.score


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda v, r, n: np.where(r < 12, 175 + 3 * n, v), "mass"),
        (lambda v, r, n: np.where(r < 20, 75 + 3 * n, v), "mass"),
        (lambda v, r, n: np.where((v < 60) & (n > 0.8), 190, v), "enhancement"),
    ],
    ids=["bright mass", "grey mass", "enhancing sulci"],
)
def test_a_mass_or_enhancement_is_not_ok(the_starter, a_brain, change, reason):
    result = the_starter.segment(changed(a_brain, change))
    assert result.quality.verdict != "ok"
    assert reason in " ".join(result.quality.reasons)
    assert result.weighting.study_shares["Simulated T1"] > 0.99


def test_noise_is_refused_even_in_the_shape_of_a_brain(the_starter, a_brain):
    with pytest.raises(InputError, match="does not look like an MRI of a brain"):
        the_starter.segment(changed(a_brain, lambda v, r, n: 100 + 20 * n))


@pytest.mark.parametrize("name", ["angiogram", "ct_phantom"])
def test_other_kinds_of_image_are_refused(the_starter, shared_data, name):
    with pytest.raises(InputError, match="does not look like an MRI of a brain"):
        the_starter.segment(shared_data / "unlabelled" / f"{name}.nii.gz")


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
