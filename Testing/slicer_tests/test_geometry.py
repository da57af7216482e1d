"""A volume's geometry: under the DICOM module's transform, a user's, or a doubtful header."""

import nibabel as nib
import numpy as np
import pytest
import slicer
import vtk
from inputs.writers import nifti
from slicer.util import arrayFromVolume
from vtk.util.numpy_support import vtk_to_numpy

from SimilarityEnsembleLib import InputError


def put_slices_off_by(volume, shifts_mm):
    """One RAS shift for each slice, laid out as that module does."""
    grid, axes = vtk.vtkImageData(), vtk.vtkMatrix4x4()
    columns, rows, _ = volume.GetImageData().GetDimensions()
    grid.SetOrigin(volume.GetOrigin())
    grid.SetDimensions(2, 2, len(shifts_mm))
    grid.SetSpacing(np.multiply(volume.GetSpacing(), (columns, rows, 1)))
    grid.AllocateScalars(vtk.VTK_DOUBLE, 3)
    vtk_to_numpy(grid.GetPointData().GetScalars())[:] = shifts_mm.repeat(4, axis=0)
    volume.GetIJKToRASDirectionMatrix(axes)
    transform = slicer.vtkOrientedGridTransform()
    transform.SetGridDirectionMatrix(axes)
    transform.SetDisplacementGridData(grid)
    node = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLGridTransformNode")
    node.SetAndObserveTransformToParent(transform)
    volume.SetAndObserveTransformNodeID(node.GetID())


def test_slices_that_the_transform_tilts_give_the_volumes_and_the_files_of_the_sheared_scan(
    logic, a_volume, small_files, a_models_folder, an_ensemble, tmp_path
):
    square, lean = nib.load(small_files[0]), np.array([0, 1.5, -0.25])
    affine = square.affine.copy()
    affine[:3, 2] += lean
    nib.save(nib.Nifti1Image(square.dataobj, affine), tmp_path / "sheared.nii.gz")
    wanted = an_ensemble.segment(tmp_path / "sheared.nii.gz")

    put_slices_off_by(a_volume, np.outer(range(square.shape[2]), lean))
    nodes = logic.segment(a_volume, a_models_folder)
    assert nodes.volumes_ml == pytest.approx(wanted.volumes_ml, rel=1e-4)
    assert nodes.summary["volumes_ml"] == pytest.approx(nodes.volumes_ml)
    logic.export(nodes, tmp_path / "out")
    assert nib.load(tmp_path / "out/scan_dseg.nii.gz").affine == pytest.approx(affine, abs=1e-4)


def test_a_missing_slice_is_refused_until_the_transform_is_hardened(
    logic, a_volume, a_models_folder, monkeypatch
):
    shifts = np.zeros((len(arrayFromVolume(a_volume)), 3))
    shifts[15:, 2] = 5
    put_slices_off_by(a_volume, shifts)
    with pytest.raises(InputError, match=r"5 to 10 mm apart.*harden"):
        logic.segment(a_volume, a_models_folder)
    with monkeypatch.context() as headless:
        headless.setattr(slicer.util, "mainWindow", lambda: None)
        with pytest.raises(InputError, match="Do not harden"):
            logic.segment(a_volume, a_models_folder)
    a_volume.HardenTransform()
    assert logic.segment(a_volume, a_models_folder).volumes_ml["GM"] > 0


def under_matrix(volume, linear):
    matrix, node = np.eye(4), slicer.mrmlScene.AddNewNodeByClass("vtkMRMLLinearTransformNode")
    matrix[:3, :3] = linear
    slicer.util.updateTransformMatrixFromArray(node, matrix)
    volume.SetAndObserveTransformNodeID(node.GetID())


def test_a_transform_that_sets_the_head_upright_is_followed(logic, a_coarse_head):
    volume, turn = slicer.util.loadVolume(a_coarse_head), np.diag([1, -1, -1])
    wanted = arrayFromVolume(logic.segment(volume).labelmap)
    under_matrix(volume, turn)
    volume.HardenTransform()  # the header now has the head upside down
    under_matrix(volume, turn)
    assert np.array_equal(arrayFromVolume(logic.segment(volume).labelmap), wanted)


def test_a_scale_and_a_header_with_two_voxel_sizes_reach_the_verdict(
    logic, a_volume, small_files, a_models_folder, tmp_path
):
    before = logic.segment(a_volume, a_models_folder)
    under_matrix(a_volume, 1.05 * np.eye(3))
    scaled = logic.segment(a_volume, a_models_folder)
    assert scaled.volumes_ml == pytest.approx(before.volumes_ml)
    [reason] = set(scaled.quality["reasons"]) - set(before.quality["reasons"])
    assert "by +16%" in reason

    image, pixdim = nib.load(small_files[0]), [1, 5.25, 5.25, 5.25, 1, 1, 1, 1]
    path = nifti(tmp_path / "a.nii", image.get_fdata(), image.affine, pixdim=pixdim, qform_code=1)
    nodes = logic.segment(slicer.util.loadVolume(path), a_models_folder)
    assert any("two voxel sizes" in reason for reason in nodes.quality["reasons"])
