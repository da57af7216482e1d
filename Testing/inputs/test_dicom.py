"""DICOM as scanners write it: each slice has a place and a scale of its own."""

import nibabel as nib
import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from hypothesis import given, settings
from hypothesis import strategies as st
from inputs.enhanced import enhanced, frames
from inputs.writers import dicom, voxels_and_affine
from pydicom.fileset import FileSet
from pydicom.uid import RLELossless

from SimilarityEnsembleLib import Ensemble, InputError
from SimilarityEnsembleLib.inputs.scan import read_scan

VOXELS = 4 * np.random.default_rng(0).integers(1, 900, (20, 24, 8))
# Sagittal, with the frames running against their normal, and pixels that are not square.
SAGITTAL = np.array([[0, 0, -2, 9], [-1.5, 0, 0, 15], [0, -1, 0, 11], [0, 0, 0, 1]])


def canonical(voxels, affine):
    image = nib.as_closest_canonical(nib.Nifti1Image(voxels.astype(float), affine))
    return np.asarray(image.dataobj), image.affine


def assert_reads_back(path):
    found = canonical(*voxels_and_affine(read_scan(path).image))
    for part, wanted in zip(found, canonical(VOXELS, SAGITTAL), strict=True):
        np.testing.assert_allclose(part, wanted, atol=1e-4)


@settings(max_examples=20)
@given(st.permutations(range(8)), st.lists(st.sampled_from([1, 2, 4, 0.5]), min_size=8, max_size=8))
def test_frames_in_any_order_and_with_any_slopes_give_one_volume(tmp_path_factory, order, slopes):
    some = [frames(VOXELS, SAGITTAL, slope=slopes[z])[z] for z in order]
    assert_reads_back(enhanced(tmp_path_factory.getbasetemp() / "any" / "0001.dcm", some))


def test_geometry_that_all_frames_share_is_found(tmp_path):
    def share(file):
        for groups in file.PerFrameFunctionalGroupsSequence:
            for name in ("PlaneOrientationSequence", "PixelMeasuresSequence"):
                file.SharedFunctionalGroupsSequence[0][name] = groups.pop(groups[name].tag)

    assert_reads_back(enhanced(tmp_path / "a", frames(VOXELS, SAGITTAL), edit=share).parent)


def test_compressed_frames_keep_their_own_slopes(tmp_path):
    some = [frame | {"slope": 1 + z % 2} for z, frame in enumerate(frames(VOXELS, SAGITTAL))]
    file = pydicom.dcmread(path := enhanced(tmp_path / "脑" / "a.dcm", some))
    file.compress(RLELossless)
    file.save_as(path)
    assert_reads_back(path)


@pytest.mark.parametrize("compressor", ["JPEG", "JPEG2000"])
def test_a_classic_series_may_be_compressed(compressor, tmp_path):
    series = dicom(tmp_path, VOXELS, SAGITTAL, compressor=compressor)
    assert pydicom.dcmread(series / "IM10000").file_meta.TransferSyntaxUID.is_compressed
    assert_reads_back(series)


def unevenly(some):
    return [*some[:4], *some[5:]]


def twice(**changes):
    return lambda some: some + [frame | changes for frame in some]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (unevenly, "unevenly spaced slices: they lie 2 to 4 mm apart"),
        (twice(echo=7.4), r"several echoes \(2.4, 7.4 ms\)"),
        (twice(part="PHASE"), "magnitude and phase"),
        (twice(), "time series"),
        (twice(axes=[1, 0, 0, 0, 1, 0]), "several orientations"),
        (lambda some: [frame | {"part": "PHASE"} for frame in some], "is a phase image"),
    ],
)
def test_frames_that_are_no_single_volume_are_refused_with_the_cause(spoil, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        read_scan(enhanced(tmp_path / "a.dcm", spoil(frames(VOXELS, SAGITTAL))))


def test_of_a_series_with_a_file_for_each_echo_one_file_can_be_chosen(tmp_path):
    for echo in (2, 9):
        path = enhanced(tmp_path / f"{echo}.dcm", frames(VOXELS, SAGITTAL, echo=echo))
    with pytest.raises(InputError, match="several echoes"):
        read_scan(tmp_path)
    assert_reads_back(path)


def test_a_mosaic_is_named(tmp_path):
    for path in dicom(tmp_path, VOXELS, SAGITTAL).iterdir():
        file = pydicom.dcmread(path)
        file.ImageType = ["ORIGINAL", "PRIMARY", "M", "ND", "MOSAIC"]
        file.save_as(path)
    with pytest.raises(InputError, match="is a mosaic"):
        read_scan(tmp_path)


def test_a_dicomdir_is_named_alone_and_ignored_beside_slices(tmp_path):
    FileSet().write(tmp_path)
    for path in (tmp_path, tmp_path / "DICOMDIR"):
        with pytest.raises(InputError, match="a DICOMDIR, which lists images"):
            read_scan(path)
    assert_reads_back(dicom(tmp_path, VOXELS, SAGITTAL))


@pytest.mark.parametrize("kept", [0.01, 0.3, 0.99])
def test_a_truncated_enhanced_file_is_refused(kept, tmp_path):
    path = enhanced(tmp_path / "a.dcm", frames(VOXELS, SAGITTAL))
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(InputError, match="truncated"):
        read_scan(path)


def test_a_real_enhanced_series_gives_the_result_of_its_nifti(shared_data):
    results = [
        Ensemble.load().segment(shared_data / "dicom" / name)
        for name in ("siemens_xa30", "siemens_xa30_dcm2niix.nii.gz")
    ]
    first, second = (sitk.DICOMOrient(result.labels, "LPS") for result in results)
    assert np.array_equal(sitk.GetArrayFromImage(first), sitk.GetArrayFromImage(second))
    assert first.GetOrigin() == pytest.approx(second.GetOrigin(), abs=1e-3)
    assert results[0].volumes_ml == pytest.approx(results[1].volumes_ml, rel=1e-5)


def test_flaws_in_fields_that_the_volume_does_not_need_are_passed_over(tmp_path):
    for path in dicom(tmp_path, VOXELS, SAGITTAL).iterdir():
        file = pydicom.dcmread(path)
        file.EchoTime, file.SliceThickness = [2, 3], "1.125"
        del file.SamplesPerPixel, file.PhotometricInterpretation
        file.save_as(path)
        path.write_bytes(path.read_bytes().replace(b"1.125", b"1,125"))
    assert_reads_back(tmp_path)
