"""The verdict on the sample scan, spoiled in ways whose effect is known."""

import numpy as np
import pytest
import SimpleITK as sitk
from command_line import run, summary
from hypothesis import given
from hypothesis import strategies as st
from phantoms import changed

from SimilarityEnsembleLib import InputError
from SimilarityEnsembleLib.outputs.reports.slices import choose_slices
from SimilarityEnsembleLib.quality.limits import LIMITS, VERDICTS
from SimilarityEnsembleLib.quality.verdict import score_of

voxels = sitk.GetArrayFromImage


def said(result):
    return " ".join(result.quality.reasons)


def tissue_ml(result):
    return result.volumes_ml["GM"] + result.volumes_ml["WM"]


@pytest.fixture(scope="module")
def a_tumour(a_brain):
    """The scan, and where its mass is."""
    scan = changed(a_brain, lambda v, r, n: np.where(r < 20, 60 + 3 * n, v))
    return scan, scan != a_brain


def test_a_mass_is_placed_in_words_in_an_image_and_in_the_slices(the_starter, a_tumour):
    result, truth = the_starter.segment(a_tumour[0]), voxels(a_tumour[1]) > 0
    found = voxels(result.suspect) > 0
    assert 2 * np.sum(found & truth) / (found.sum() + truth.sum()) > 0.6
    assert f"{found.sum() * 0.008:.0f} mL on the right" in said(result)
    assert "mm above" in said(result)
    for row in choose_slices(result.mask, result.labels, result.suspect):
        assert sum(tile.cut(a_tumour[1]).any() for tile in row) >= 2


def test_excluding_the_mass_makes_it_ok_and_removes_the_suspect_file(a_tumour, tmp_path):
    paths = [tmp_path / f"{name}.nii.gz" for name in ("scan", "region")]
    for image, path in zip(a_tumour, paths, strict=True):
        sitk.WriteImage(image, path)
    run("segment", paths[0], "-o", out := tmp_path / "out", "--report")
    assert "scan_suspect.nii.gz" in summary(out, "scan")["files"]
    assert "red line" in (out / "scan_report.html").read_text("utf-8")
    run("segment", paths[0], "-o", out, "--exclude", paths[1])
    assert summary(out, "scan")["quality"]["verdict"] == "ok"
    assert not (out / "scan_suspect.nii.gz").exists()


@pytest.mark.parametrize(("axis", "words"), [(1, "front and back"), (2, "top and bottom")])
def test_a_reversed_header_is_named_and_costs_no_tissue(
    the_starter, a_head, a_head_result, axis, words
):
    image = sitk.GetImageFromArray(np.flip(voxels(a_head), 2 - axis))
    image.CopyInformation(a_head)
    result = the_starter.segment(image)
    assert result.quality.verdict == "check"
    assert f"{words} reversed" in said(result)
    assert tissue_ml(result) == pytest.approx(tissue_ml(a_head_result), 0.02)


@pytest.mark.parametrize(("slices", "verdict"), [(69, "ok"), (62, "check")])
def test_what_is_missing_is_estimated(the_starter, a_head, a_head_result, slices, verdict):
    result, tissue = the_starter.segment(a_head[:, :, :slices]), voxels(a_head_result.labels) > 1
    missing = result.quality.signals["missing"]
    assert missing == pytest.approx(tissue[slices:].sum() / tissue.sum(), abs=0.015)
    assert (result.quality.verdict, result.quality.partial) == (verdict, verdict != "ok")
    told = " ".join(result.notes if verdict == "ok" else result.quality.reasons)
    assert f"About {missing:.0%} of the brain is missing, mostly at the top" in told


def test_thick_uneven_slices_are_notes(the_starter, a_head):
    image = sitk.BinShrink(a_head, (1, 1, 3))
    image[:, :, 12] *= 1.12
    image[:, :, 17] *= 0.9
    result = the_starter.segment(image)
    assert result.quality.verdict == "ok"
    assert "Slices of 6.0 mm" in (notes := " ".join(result.notes))
    assert "jumps between slices" in notes


def test_a_tight_strip_is_unreliable(the_starter, a_head, a_head_result):
    result = the_starter.segment(sitk.Mask(a_head, sitk.BinaryErode(a_head_result.mask, (3, 3, 3))))
    assert result.volumes_ml["GM"] < 0.85 * a_head_result.volumes_ml["GM"]
    assert result.quality.verdict == "unreliable"
    assert "cuts into the brain" in said(result)


def test_a_strip_that_is_shaved_on_one_side_is_pointed_at(the_starter, a_brain, a_head_result):
    mask, half = a_head_result.mask * 1, a_brain.GetSize()[0] // 2
    mask[:half] = sitk.BinaryErode(mask, (3, 3, 3))[:half]
    result = the_starter.segment(sitk.Mask(a_brain, mask))
    assert tissue_ml(result) < 0.93 * tissue_ml(a_head_result)
    assert "seems to cut into the brain" in said(result)
    assert np.mean(np.nonzero(voxels(result.suspect))[2] < half) > 0.9


@pytest.mark.parametrize(("eroded", "is_ok"), [(0, True), (3, False)])
def test_a_splines_ripples_hide_neither_the_strip_nor_its_cut(
    the_starter, a_brain, a_head_result, eroded, is_ok
):
    strip = sitk.Mask(a_brain, sitk.BinaryErode(a_head_result.mask, (eroded,) * 3))
    turn = sitk.Euler3DTransform((0, 18, 10), 0.1, 0.05, 0.08)
    result = the_starter.segment(sitk.Resample(strip, turn, sitk.sitkBSpline))
    assert result.mask_origin == "stripped"
    assert (result.quality.verdict == "ok") == is_ok
    assert ("seems to cut into" not in said(result)) == is_ok


def test_a_blurred_scan_is_not_ok(the_starter, a_head):
    assert "blurred" in said(the_starter.segment(sitk.SmoothingRecursiveGaussian(a_head, 2.5)))


def test_a_dark_band_is_pointed_at(the_starter, a_brain):
    image = a_brain * 1
    image[:, 40:52] *= 0.55
    result = the_starter.segment(image)
    assert "A band across the brain" in said(result)
    assert result.quality.signals["banding"] > 0.3
    assert voxels(result.suspect)[:, 40:52].sum() > 0.5 * voxels(result.suspect).sum()


def test_a_loose_mask_wins_and_is_checked(the_starter, a_head, a_head_result):
    mask = sitk.BinaryDilate(a_head_result.mask, (3, 3, 3))
    result = the_starter.segment(a_head, mask=mask)
    np.testing.assert_array_equal(voxels(result.mask), voxels(mask))
    assert "holds more than brain" in said(result)
    assert np.mean(voxels(a_head_result.mask)[voxels(result.suspect) > 0]) < 0.2


def test_a_tight_mask_is_compared_with_the_brain_in_the_head(the_starter, a_head, a_head_result):
    assert the_starter.segment(a_head, mask=a_head_result.mask).quality.verdict == "ok"
    result = the_starter.segment(a_head, mask=sitk.BinaryErode(a_head_result.mask, (2, 2, 2)))
    assert "The mask leaves out" in said(result)


def test_a_clipped_scan_is_not_ok_or_is_refused(the_starter, a_brain):
    with pytest.raises(InputError, match="clipped"):
        the_starter.segment(sitk.Clamp(a_brain, upperBound=90))
    result = the_starter.segment(sitk.Clamp(a_brain, upperBound=105))
    assert result.quality.verdict != "ok"
    assert "clipped" in said(result)


def test_force_segments_what_is_no_brain_as_unreliable(a_brain, tmp_path):
    sitk.WriteImage(changed(a_brain, lambda v, r, n: 100 + 20 * n), path := tmp_path / "a.nii.gz")
    assert run("segment", path, "-o", tmp_path / "out") == 2
    assert run("segment", path, "-o", tmp_path / "out", "--force") == 3
    assert "does not look like an MRI" in summary(tmp_path / "out", "a")["quality"]["reasons"][0]


amounts = st.floats(0, 50)
signals = st.fixed_dictionaries(dict.fromkeys(("doubt", "disagreement", "remoteness"), amounts))


@given(st.lists(st.tuples(signals, amounts), min_size=3, max_size=3))
def test_the_score_never_ranks_a_worse_verdict_higher(scans):
    ok, check, unreliable = (score_of(v, *scan) for v, scan in zip(VERDICTS, scans, strict=True))
    assert 1 >= ok > check > unreliable >= 0


@given(st.sampled_from(LIMITS), st.floats(0, 3), st.floats(0, 3))
def test_going_further_past_a_limit_never_softens_the_verdict(limit, first, more):
    step = np.sign(limit.unreliable - limit.check) * limit.check
    near, far = (limit.verdict(limit.check + step * n) for n in (first, first + more))
    assert limit.verdict(limit.check) == "ok"
    assert VERDICTS.index(far) >= VERDICTS.index(near)
