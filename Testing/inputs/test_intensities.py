import contextlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from SimilarityEnsembleLib import InputError
from SimilarityEnsembleLib.inputs.intensities import clean_intensities

HEAD = np.pad(np.random.default_rng(0).integers(1, 200, (14, 14, 14)), 3).astype(np.float32)


@given(st.floats(1e-4, 1e5), st.floats(-1000, 1000))
def test_any_scale_and_offset_are_undone_up_to_the_scale(scale, offset):
    cleaned = clean_intensities((HEAD + offset) * scale, "a")
    assert np.array_equal(cleaned > 0, HEAD > 0)
    np.testing.assert_allclose(cleaned / scale, HEAD, atol=2.01)  # an offset this small may stay


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@given(arrays.arrays(st.sampled_from(["f4", "f8", "i1", "u8"]), (4, 5, 6)))
def test_any_voxels_become_finite_magnitudes_or_are_refused(voxels):
    with contextlib.suppress(InputError):
        cleaned = clean_intensities(voxels, "a")
        assert np.isfinite(cleaned).all()
        assert cleaned.min() >= 0


def test_tissue_with_the_backgrounds_value_stays_tissue():
    head = HEAD.copy()
    head[10, 10, 10] = 100
    cleaned = clean_intensities(np.where(head > 0, head, 100), "a")
    assert (cleaned[10, 10, 10], cleaned[0, 0, 0]) == (100, 0)


def test_a_few_negative_voxels_from_ringing_shift_nothing():
    ringing = HEAD.copy()
    ringing[3, 3, 3:8] = -30
    assert np.array_equal(clean_intensities(ringing, "a")[4:], HEAD[4:])


def test_a_halo_of_ringing_around_a_stripped_brain_shifts_nothing():
    halo = np.pad(np.random.default_rng(2).normal(0, 3, (18, 18, 18)), 1) * (HEAD == 0)
    assert np.array_equal(clean_intensities(HEAD + halo, "a")[HEAD > 0], HEAD[HEAD > 0])


def test_a_wild_voxel_takes_its_neighbours_value():
    head = HEAD.copy()
    head[9:12, 9:12, 9:12] = 50
    head[10, 10, 10], head[1, 1, 1] = 1e9, np.inf
    cleaned = clean_intensities(head, "a")
    assert (cleaned[10, 10, 10], cleaned[1, 1, 1]) == (50, 0)


def test_noise_around_a_head_is_kept():
    noisy = HEAD + np.random.default_rng(1).rayleigh(2, HEAD.shape).astype(np.float32)
    assert np.array_equal(clean_intensities(noisy, "a"), noisy)


def test_ringing_that_fills_the_whole_background_shifts_nothing():
    ripples = np.random.default_rng(3).normal(0, 3, HEAD.shape) * (HEAD == 0)
    assert np.array_equal(clean_intensities(HEAD + ripples, "a")[HEAD > 0], HEAD[HEAD > 0])
