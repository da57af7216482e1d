import numpy as np
import pytest
import SimpleITK as sitk
from phantoms import agreement, share_of

from SimilarityEnsembleLib.brain.survey import survey_scan
from SimilarityEnsembleLib.inputs.scan import read_scan
from SimilarityEnsembleLib.resources import SAMPLE_SCAN

voxels = sitk.GetArrayFromImage


def dice(first, second):
    return 2 * np.sum((first > 0) & (second > 0)) / (np.sum(first > 0) + np.sum(second > 0))


def extracted(image):
    masked = survey_scan(read_scan(image)).masked
    assert masked.mask_origin == "extracted"
    return masked.mask


def test_a_whole_head_gives_a_brain_of_the_right_size(a_head_result):
    # The brain that MRIcron ships for this head holds 1,737 mL, with little CSF around it.
    assert a_head_result.mask_origin == "extracted"
    assert 1700 < sum(a_head_result.volumes_ml.values()) < 1950
    assert share_of("T1", a_head_result.weighting) > 0.99


def test_a_stripped_scan_is_recognised_and_equals_the_head(the_starter, a_brain, a_head_result):
    result = the_starter.segment(a_brain)
    assert result.mask_origin == "stripped"
    assert agreement(result.labels, a_head_result.labels) > 0.995


def test_the_users_mask_wins(the_starter, a_head, a_head_result):
    mask = sitk.BinaryErode(a_head_result.mask, (1, 1, 1))
    result = the_starter.segment(a_head, mask=mask)
    np.testing.assert_array_equal(voxels(result.labels) > 0, voxels(mask) > 0)


def test_a_rescaled_head_gives_the_same_mask():
    head = sitk.ReadImage(SAMPLE_SCAN, sitk.sitkFloat32)[::2, ::2, ::2]
    np.testing.assert_array_equal(extracted(head), extracted(head * 7843.137))


@pytest.mark.parametrize("degrees", [(35, 0, 0), (-10, 20, 25)])
def test_a_tilted_head_gives_the_same_brain(a_head, a_head_result, degrees):
    padded = sitk.ConstantPad(a_head, (12, 12, 20), (12, 12, 20))
    turn = sitk.Euler3DTransform((0, 18, 10), *np.radians(degrees))
    expected = sitk.Resample(a_head_result.mask, padded, turn, sitk.sitkNearestNeighbor)
    assert dice(extracted(sitk.Resample(padded, turn)), voxels(expected)) > 0.97


def test_a_long_neck_and_a_missing_face_do_not_mislead(a_head, a_head_result):
    necked = sitk.ZeroFluxNeumannPad(a_head, (0, 0, 60), (0, 0, 0))
    necked[:, 92:, :78] = 0
    assert dice(extracted(necked)[60:], voxels(a_head_result.mask)) > 0.97


@pytest.mark.parametrize("slices", [slice(45, None), slice(25, 55)], ids=["top", "slab"])
def test_a_partial_field_of_view_gives_its_part_of_the_brain(a_head, a_head_result, slices):
    assert dice(extracted(a_head[:, :, slices]), voxels(a_head_result.mask)[slices]) > 0.96


def test_another_head_matches_its_reference_mask(shared_data):
    head = sitk.ReadImage(shared_data / "heads" / "aomic_0001.nii.gz")
    reference = sitk.ReadImage(shared_data / "heads" / "aomic_0001_mask.nii.gz")
    reference = sitk.Resample(reference, head, sitk.Transform(), sitk.sitkNearestNeighbor)
    assert dice(extracted(head), voxels(reference)) >= 0.95


def loosely_stripped(head, mask):
    return sitk.Mask(head, sitk.BinaryDilate(mask, (3, 3, 3)))


def ringing(head, mask):
    turn = sitk.Euler3DTransform((0, 18, 10), 0.1, 0.05, 0.08)
    return sitk.Resample(sitk.Mask(head, mask), turn, sitk.sitkLanczosWindowedSinc)


@pytest.mark.parametrize("spoil", [loosely_stripped, ringing])
def test_the_brain_is_found_inside_whatever_is_not_zero(the_starter, a_head, a_head_result, spoil):
    result = the_starter.segment(spoil(a_head, a_head_result.mask))
    assert result.quality.verdict == "ok"
    for tissue in ("GM", "WM"):
        assert result.volumes_ml[tissue] == pytest.approx(a_head_result.volumes_ml[tissue], 0.03)


def test_a_steep_coil_does_not_cost_a_head_its_brain(a_head, a_head_result):
    image = sitk.GetImageFromArray(
        voxels(a_head) * np.geomspace(1, 9, a_head.GetSize()[1])[:, None]
    )
    image.CopyInformation(a_head)
    assert dice(extracted(image), voxels(a_head_result.mask)) > 0.97


def test_the_spinal_cord_of_a_stripped_scan_is_left_out(a_brain):
    image = sitk.ConstantPad(a_brain, (0, 0, 30), (0, 0, 0))
    z, y, x = np.argwhere(voxels(image) > 0)[0].tolist()
    image[x - 3 : x + 3, y - 3 : y + 3, : z + 2] = 100
    mask = survey_scan(read_scan(image)).masked.mask
    assert not mask[: z - 8].any()
    np.testing.assert_array_equal(mask[z + 8 :], voxels(image)[z + 8 :] > 0)
