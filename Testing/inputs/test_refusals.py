import contextlib
import gzip
import sys
import tracemalloc

import nibabel as nib
import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given, settings
from hypothesis import strategies as st
from inputs.variants import mgz
from inputs.writers import dicom, nifti, through_itk
from phantoms import phantom

from SimilarityEnsembleLib import InputError
from SimilarityEnsembleLib.inputs.scan import read_scan

VOXELS = np.random.default_rng(0).integers(1, 900, (20, 24, 16)).astype(np.int16)
EYE = np.eye(4)
QFORM_ONLY = {"sform_code": 0, "qform_code": 1}
RGB = np.dtype([(colour, "u1") for colour in "RGB"])


def refusal(source):
    with pytest.raises(InputError) as caught:
        read_scan(source)
    assert isinstance(source, sitk.Image) or str(source) in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize(
    ("cause", "voxels", "fields"),
    [
        ("time series", np.stack([VOXELS] * 3, -1), {}),
        ("RGB", np.zeros((8, 8, 8), RGB), {}),
        ("complex", VOXELS.astype(np.complex64), {}),
        ("single slice", VOXELS[..., :1], {}),
        ("single slice", VOXELS[..., 0], {}),
        ("constant", np.full((8, 8, 8), 7.0), {}),
        ("constant", np.full((8, 8, 8), np.nan), {}),
        ("like a mask", np.pad(np.ones((8, 8, 8)), 2), {}),
        ("voxel size", VOXELS, {"pixdim": [1, 0, 1, 1, 1, 1, 1, 1], **QFORM_ONLY}),
        ("voxel size", VOXELS, {"pixdim": [1, 1, np.nan, 1, 1, 1, 1, 1], **QFORM_ONLY}),
        ("voxel size", VOXELS, {"srow_x": [1000, 0, 0, 0]}),
        ("voxel size", VOXELS, {"srow_x": [0.001, 0, 0, 0]}),
        ("orientation", VOXELS, {"srow_x": [1, 1, 0, 0], "srow_y": [0, 0, 0, 0]}),
        ("origin", VOXELS, {"srow_x": [1, 0, 0, np.nan]}),
        ("which way", VOXELS, {"sform_code": 0, "qform_code": 0}),
    ],
)
def test_a_nifti_that_is_no_usable_scan_is_refused_with_its_cause(cause, voxels, fields, tmp_path):
    assert cause in refusal(nifti(tmp_path / "a.nii.gz", voxels, EYE, **fields))


@pytest.mark.parametrize(
    ("cause", "image"),
    [
        ("time series", sitk.Image([8, 8, 8, 3], sitk.sitkInt16)),
        ("RGB", sitk.Image([8, 8, 8], sitk.sitkVectorUInt8, 3)),
        ("single slice", sitk.Image([8, 8], sitk.sitkInt16)),
    ],
)
def test_itk_images_are_held_to_the_same_rules_in_memory_and_on_disk(cause, image, tmp_path):
    sitk.WriteImage(image, tmp_path / "a.nrrd")
    assert cause in refusal(image)
    assert cause in refusal(tmp_path / "a.nrrd")


WRITERS = {
    "a.nii": nifti,
    "a.nii.gz": nifti,
    "a.mgz": mgz,
    "a.nrrd": through_itk,
    "a.mha": through_itk,
    "packed.nrrd": lambda *arguments: through_itk(*arguments, compress=True),
    "packed.mha": lambda *arguments: through_itk(*arguments, compress=True),
}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("kept", [0, 0.01, 0.5, 0.99])
def test_a_truncated_file_is_refused(name, kept, tmp_path):
    path = WRITERS[name](tmp_path / name, VOXELS, EYE)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    assert "truncated" in refusal(path)


@pytest.mark.parametrize("name", ["a.nii.gz", "a.mgz", "packed.nrrd", "packed.mha"])
def test_a_flipped_bit_in_compressed_voxels_is_refused(name, tmp_path):
    path = WRITERS[name](tmp_path / name, VOXELS, EYE)
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 4
    path.write_bytes(content)
    assert "damaged" in refusal(path)


def test_a_metaimage_that_hides_its_compressed_size_is_refused(tmp_path):
    path = WRITERS["packed.mha"](tmp_path / "a.mha", VOXELS, EYE)
    path.write_bytes(path.read_bytes().replace(b"CompressedDataSize", b"Comment"))
    assert "CompressedDataSize" in refusal(path)


def test_a_huge_image_is_refused_from_its_header_alone(tmp_path):
    paths = [
        nifti(tmp_path / "a.nii.gz", VOXELS, EYE, dim=[3, 513, 512, 512, 1, 1, 1, 1]),
        tmp_path / "a.nrrd",
        tmp_path / "a.mha",
    ]
    paths[1].write_text(
        "NRRD0004\ntype: double\ndimension: 3\nsizes: 9000 9000 9000\n"
        "endian: little\nencoding: raw\n\n"
    )
    paths[2].write_text(
        "NDims = 3\nDimSize = 900 900 900\nElementType = MET_DOUBLE\nElementDataFile = LOCAL\n"
    )
    tracemalloc.start()
    messages = [refusal(path) for path in paths]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert all("too large" in message and "512 x 512 x 512" in message for message in messages)
    assert peak < 20e6


def test_missing_and_unknown_files_are_refused(tmp_path):
    (tmp_path / "a.png").write_bytes(b"picture")
    assert "does not exist" in refusal(tmp_path / "a.nii")
    assert "NIfTI, NRRD" in refusal(tmp_path / "a.png")
    assert "no DICOM" in refusal(tmp_path)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_a_name_that_would_crash_itk_is_read(tmp_path):
    path = through_itk(tmp_path / "a.nrrd", VOXELS, EYE).rename(tmp_path / "latin\udce9.nrrd")
    series = dicom(tmp_path / "a", VOXELS, EYE).rename(tmp_path / "\udce9")
    assert read_scan(path).image.GetSize() == read_scan(series).image.GetSize() == VOXELS.shape


def test_several_dicom_series_are_listed_and_a_listed_file_picks_one(tmp_path):
    dicom(tmp_path, VOXELS, EYE, 1, "MPRAGE")
    dicom(tmp_path, VOXELS[..., :9], EYE, 2, "FLAIR")
    _, *lines = refusal(tmp_path).splitlines()
    assert "'MPRAGE', 16 files" in lines[0]
    assert "'FLAIR', 9 files" in lines[1]
    assert read_scan(lines[1].split("  (")[0].strip()).image.GetSize() == (20, 24, 9)


def test_a_dicom_series_with_a_missing_slice_is_refused(tmp_path):
    (dicom(tmp_path, VOXELS, EYE) / f"IM1{5 * 7919 % 1009:04}").unlink()
    assert "missing" in refusal(tmp_path)


@pytest.mark.parametrize("kept_bytes", [0, 300, -100])
def test_a_dicom_series_with_a_truncated_end_slice_is_refused(kept_bytes, tmp_path):
    first = dicom(tmp_path, VOXELS, EYE) / "IM10000"
    first.write_bytes(first.read_bytes()[:kept_bytes])
    assert "truncated" in refusal(tmp_path)


def test_other_files_beside_a_dicom_series_are_ignored(tmp_path):
    start = (dicom(tmp_path, VOXELS, EYE) / "IM10000").read_bytes()[:300]
    (tmp_path / "REPORT").write_bytes(start.replace(b"1.1.4\0", b"1.1.88"))
    (tmp_path / "notes.txt").write_text("T1")
    assert read_scan(tmp_path).image.GetSize() == VOXELS.shape


def test_a_dicom_time_series_is_refused(tmp_path):
    for file in list(dicom(tmp_path, VOXELS, EYE).iterdir()):
        file.with_name(f"{file.name}b").write_bytes(file.read_bytes())
    assert "time series" in refusal(tmp_path)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@settings(max_examples=300)
@given(st.booleans(), st.lists(st.tuples(st.integers(0, 347), st.integers(0, 255)), max_size=12))
def test_a_garbled_header_gives_a_sound_scan_or_a_refusal(tmp_path_factory, freesurfer, changes):
    kind, name = (nib.MGHImage, "a.mgz") if freesurfer else (nib.Nifti1Image, "a.nii.gz")
    content = bytearray(kind(VOXELS, EYE).to_bytes())
    for position, byte in changes:
        content[position % 90 if freesurfer else position] = byte
    path = tmp_path_factory.getbasetemp() / name
    path.write_bytes(gzip.compress(content, 1))
    with contextlib.suppress(InputError):
        voxels = sitk.GetArrayFromImage(read_scan(path).image)
        assert np.isfinite(voxels).all()
        assert voxels.min() >= 0


@pytest.mark.parametrize("numbers", [(0, 1, 2, 3), (0, 24, 1007, 2), (0.0, 10.0, 150.0, 250.0)])
@pytest.mark.parametrize("spacing_mm", [1.5, 4])
def test_a_label_map_is_not_taken_for_a_scan(numbers, spacing_mm):
    labels = phantom(0, spacing_mm=spacing_mm)[1]
    renumbered = sitk.GetImageFromArray(np.take(numbers, sitk.GetArrayFromImage(labels)))
    renumbered.CopyInformation(labels)
    assert "is a label map" in refusal(renumbered)


def test_real_label_maps_are_refused_and_coarsely_stored_scans_are_not(shared_data):
    for name in ("heads/aomic_0001_aseg.mgz", "oasis/fsl-fast/oasis_1012_dseg.nii.gz"):
        assert "is a label map" in refusal(shared_data / name)
    for name in ("clinic/tabriz01_T1.nii.gz", "ibsr18/IBSR_06.nii.gz"):
        assert read_scan(shared_data / name).voxel_ml > 0
