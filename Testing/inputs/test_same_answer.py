import nibabel as nib
import numpy as np
import pytest
import SimpleITK as sitk
from inputs.variants import LOSSY, VARIANTS, halved_voxels, turn
from inputs.writers import dicom, nifti, voxels_and_affine
from phantoms import phantom

from SimilarityEnsembleLib.inputs.scan import read_scan
from SimilarityEnsembleLib.outputs.files import write_result
from SimilarityEnsembleLib.resources import SAMPLE_SCAN


def whole_numbers(image):
    voxels, affine = voxels_and_affine(image)
    return np.rint(voxels * 4).astype(np.int16), affine


def written_labels(ensemble, path, out):
    write_result(ensemble.segment(path), out, "result")
    return nib.load(out / "result_dseg.nii.gz")


def share_equal(first, second):
    return np.mean((first == second)[(first > 0) | (second > 0)])


@pytest.fixture(scope="module")
def clean(the_starter, a_brain, tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    voxels, affine = whole_numbers(sitk.BinShrink(a_brain, (2, 2, 2)))
    labels = written_labels(the_starter, nifti(folder / "scan.nii.gz", voxels, affine), folder)
    return voxels, affine, np.asarray(labels.dataobj)


@pytest.mark.parametrize("name", VARIANTS)
def test_a_variant_gives_the_clean_labels_on_its_own_grid(name, clean, the_starter, tmp_path):
    (voxels, affine, expected), (least, store) = clean, VARIANTS[name]
    stored = store(tmp_path, voxels, affine)
    labels = written_labels(the_starter, stored.path, tmp_path / "out")
    np.testing.assert_allclose(labels.affine, stored.affine, atol=1e-4)
    assert share_equal(stored.back(np.asarray(labels.dataobj)), expected) >= least


def test_half_millimetre_voxels_give_the_labels_of_whole_ones(the_starter, a_brain, tmp_path):
    head = sitk.ReadImage(SAMPLE_SCAN, sitk.sitkFloat32)[:, :, 75:115]  # a slab keeps it quick
    brain = sitk.Resample(a_brain > 0, head, sitk.Transform(), sitk.sitkNearestNeighbor)
    voxels, affine = whole_numbers(sitk.Mask(head, brain))
    coarse = written_labels(the_starter, nifti(tmp_path / "a.nii", voxels, affine), tmp_path)
    expected = np.asarray(coarse.dataobj)
    stored = halved_voxels(tmp_path, voxels, affine)
    fine = written_labels(the_starter, stored.path, tmp_path / "fine")
    assert fine.header.get_zooms() == (0.5, 0.5, 0.5)
    assert share_equal(stored.back(np.asarray(fine.dataobj)), expected) >= LOSSY


def test_a_clean_scan_passes_the_gate_as_simpleitk_reads_it(a_scan_and_labels):
    scan, plain = read_scan(a_scan_and_labels[0]).image, sitk.ReadImage(a_scan_and_labels[0])
    assert np.array_equal(sitk.GetArrayFromImage(scan), sitk.GetArrayFromImage(plain))
    for geometry in ("GetOrigin", "GetSpacing", "GetDirection"):
        assert getattr(scan, geometry)() == getattr(plain, geometry)()


def test_a_sheared_voxel_has_its_volume_in_world_space(tmp_path):
    affine = np.array([[2, 0.6, 0, 0], [0, 3, 0, 0], [0, 0, 4, 0], [0, 0, 0, 1]])
    scan = read_scan(
        nifti(tmp_path / "a.nii", whole_numbers(phantom(100, spacing_mm=8)[0])[0], affine)
    )
    axes = np.reshape(scan.image.GetDirection(), (3, 3))
    assert scan.voxel_ml == pytest.approx(2 * 3 * 4 / 1000)
    np.testing.assert_allclose(axes.T @ axes, np.eye(3), atol=1e-9)


def test_oblique_dicom_slices_with_their_own_scales_are_placed_and_scaled(tmp_path):
    voxels, affine = whole_numbers(phantom(100, spacing_mm=8)[0])
    affine = turn([20, 0, 10]) @ affine
    scan = read_scan(dicom(tmp_path, voxels, affine, slopes=(1, 0.5, 0.25)))
    found, placement = voxels_and_affine(scan.image)
    np.testing.assert_allclose(placement, affine, atol=1e-3)
    assert np.array_equal(found, voxels)


def test_results_repeat_both_placements_but_none_of_the_headers_text(
    the_starter, a_brain, tmp_path
):
    voxels, affine = whole_numbers(sitk.BinShrink(a_brain, (2, 2, 2)))
    fields = {
        "qform_code": 1,
        "qoffset_x": 7,
        "sform_code": 4,
        "descrip": "Jane",
        "aux_file": "Doe",
    }
    path = nifti(tmp_path / "a.nii", voxels, affine, **fields)
    given, written = nib.load(path).header, written_labels(the_starter, path, tmp_path).header
    for form in ("get_sform", "get_qform"):
        np.testing.assert_equal(getattr(written, form)(True), getattr(given, form)(True))
    assert b"Jane" not in written.binaryblock
    assert b"Doe" not in written.binaryblock
