import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given
from hypothesis import strategies as st
from phantoms import phantom
from scipy import ndimage

from SimilarityEnsembleLib.brain.slice_jumps import even_slices
from SimilarityEnsembleLib.brain.survey import survey_scan
from SimilarityEnsembleLib.brain.tissues import on_tissue_scale
from SimilarityEnsembleLib.grid.derivatives import gradient_magnitude, laplacian
from SimilarityEnsembleLib.grid.n4 import n4_corrected
from SimilarityEnsembleLib.grid.sampling import draw
from SimilarityEnsembleLib.grid.separable import smooth
from SimilarityEnsembleLib.grid.working_grid import WorkingGrid
from SimilarityEnsembleLib.grid.working_volume import WorkingVolume
from SimilarityEnsembleLib.inputs.scan import read_scan
from SimilarityEnsembleLib.recipes.paper_features import match_percentiles


def volume_of(array, spacing_xyz):
    image = sitk.GetImageFromArray(array.astype(np.float32))
    image.SetSpacing(spacing_xyz)
    return WorkingVolume.of(image, array > 0)


def test_percentiles_4_and_96_become_0_and_1():
    np.testing.assert_allclose(match_percentiles(np.arange(101.0))[[4, 50, 96]], [0, 0.5, 1])


def test_smoothing_is_scipys_with_scales_in_millimetres():
    array = np.random.default_rng(0).random((9, 20, 17), np.float32)
    expected = ndimage.gaussian_filter(array, (2 / 3, 2, 4), mode="nearest")
    np.testing.assert_allclose(smooth(array, 2, (3, 1, 0.5)), expected, atol=1e-5)


def test_derivatives_are_per_millimetre():
    volume = volume_of(np.ones((9, 9, 9)), (1, 2, 3))
    z, y, x = np.indices((9, 9, 9), np.float32) * np.float32([3, 2, 1])[:, None, None, None]
    centre = 9**3 // 2
    assert gradient_magnitude(2 * z + 3 * y + 6 * x, volume)[centre] == pytest.approx(7)
    assert laplacian(z**2 - 4 * y**2 + x, volume)[centre] == pytest.approx(-6)


def test_n4_flattens_a_bias_field():
    image, labels = (sitk.GetArrayFromImage(one) for one in phantom(noise=1))
    volume = volume_of(image * np.exp(np.linspace(-0.4, 0.4, image.shape[2])), (3, 3, 3))
    white = labels[labels > 0] == 3
    before, after = volume.rows(volume.intensities)[white], n4_corrected(volume)[white]
    assert after.std() / after.mean() < 0.4 * before.std() / before.mean()


def test_jumps_between_slices_are_evened_out_and_a_clean_scan_is_left_alone():
    clean = sitk.GetArrayFromImage(phantom(noise=1)[0])
    assert even_slices(volume_of(clean, (2, 2, 3)))[1] is None
    gains = np.random.default_rng(0).uniform(0.7, 1.4, (len(clean), 1, 1))
    evened, axis = even_slices(volume_of(clean * gains, (2, 2, 3)))
    ratios = (evened / np.maximum(volume_of(clean, (2, 2, 3)).intensities, 1e-9))[10:-10]
    assert axis == 0
    assert np.log(ratios[ratios > 0]).std() < 0.03


@pytest.mark.parametrize(
    ("levels", "expected"),
    [((10, 60, 80), (-3.5, -1, 1)), ((300, 60, 40), (3.5, 1, -1)), ((5, 90, 70), (-3.5, 1, -1))],
    ids=["T1", "T2", "FLAIR"],
)
def test_the_tissue_scale_puts_each_tissue_at_its_mark(levels, expected):
    np.testing.assert_allclose(on_tissue_scale(np.float32(levels), *levels, 0), expected, 1e-5)


@given(st.permutations(range(3)), st.tuples(*[st.sampled_from([-1, 1])] * 3))
def test_the_grid_is_the_same_however_the_voxels_are_stored(order, signs):
    array = np.pad(np.random.default_rng(0).random((5, 6, 7), np.float32) + 1, 2)
    plain = sitk.GetImageFromArray(array)
    plain.SetSpacing((1, 2, 3))
    stored = sitk.Flip(sitk.PermuteAxes(plain, order), [sign < 0 for sign in signs])
    voxels = sitk.GetArrayFromImage(stored)
    grid = WorkingGrid.around(voxels > 0, stored)
    assert grid.spacing_mm == (3, 2, 1)
    np.testing.assert_array_equal(grid.to_working(voxels), array[2:-2, 2:-2, 2:-2])
    np.testing.assert_array_equal(grid.to_input(grid.to_working(voxels)), voxels)


@given(st.tuples(*[st.integers(0, 6)] * 3), st.sampled_from([(1, 2, 3), (0.5, 0.5, 1)]))
def test_an_offset_leads_from_a_parts_grid_to_the_same_place_on_the_wholes(corner, spacing):
    ramps = np.indices((24, 24, 24)).astype(np.float32)
    image = sitk.Flip(sitk.Image((24, 24, 24), sitk.sitkFloat32), (True, False, False))
    image.SetSpacing(spacing)
    part = np.zeros((24, 24, 24), bool)
    part[tuple(slice(2 + start, 12 + start) for start in corner)] = True
    whole, own = (WorkingGrid.around(region, image) for region in (np.ones_like(part), part))
    there = (own.offset_in(whole) + 2)[:, None]
    for ramp in ramps:
        found = ndimage.map_coordinates(whole.to_working(ramp), there, order=1)[0]
        assert found == pytest.approx(own.to_working(ramp)[2, 2, 2])


@given(st.integers(0, 2**40), st.integers(1, 3000))
def test_a_sample_has_no_repeats_and_barely_changes_with_the_mask(seed, count):
    places = np.arange(0, 6000, 3)
    sample = places[draw(places, count, seed)]
    assert len(set(sample)) == min(count, len(places))
    assert len(set(sample) - set(places[1:][draw(places[1:], count, seed)])) <= 1


def test_a_sample_is_spread_evenly_and_follows_the_seed():
    first, second = (draw(np.arange(10**6), 10_000, seed) for seed in (0, 1))
    for sample in (first // 10**5, first % 10, first[:1000].repeat(10) // 10**5):
        assert np.abs(np.bincount(sample) / 1000 - 1).max() < 0.3
    assert len(np.intersect1d(first, second)) < 200


@pytest.mark.parametrize("painted", [20, 21])
def test_a_stroke_on_one_fine_slice_reaches_the_working_grid(painted):
    image = sitk.GetImageFromArray(np.random.default_rng(0).uniform(1, 2, (40, 40, 40)))
    image.SetSpacing((0.5, 0.5, 0.5))
    indices = np.full((40, 40, 40), -1, np.int16)
    indices[painted, 10:30, 10:30] = 1
    rows = survey_scan(read_scan(image), finds_brain=False).masked.label_rows(indices)
    assert np.sum(rows == 1) == 100
