"""Headers with a flaw: each is read rightly, doubted or refused, and never guessed."""

import re
import tempfile

import nibabel as nib
import numpy as np
import pytest
import SimpleITK as sitk
from command_line import start
from inputs.writers import dicom, nifti, through_itk, voxels_and_affine
from phantoms import phantom

from SimilarityEnsembleLib import InputError
from SimilarityEnsembleLib.inputs.scan import read_scan
from SimilarityEnsembleLib.outputs.files import write_result

VOXELS = np.random.default_rng(0).integers(1, 900, (20, 24, 16)).astype(np.int16)
AFFINE = np.array([[-2.0, 0, 0, 10], [0, -2, 0, 20], [0, 0, 3, -30], [0, 0, 0, 1]])


def with_header(path, pattern, replacement):
    content, count = re.subn(pattern, replacement, through_itk(path, VOXELS, AFFINE).read_bytes())
    assert count == 1
    path.write_bytes(content)
    return path


def affine_of(path):
    return voxels_and_affine(read_scan(path).image)[1]


@pytest.mark.parametrize(
    "fields",
    [
        {"pixdim": [1, 0, 0, 0, 1, 1, 1, 1]},
        {"pixdim": [1, 6, np.nan, 6, 1, 1, 1, 1], "qform_code": 1},
        {"qform_code": 1, "quatern_b": 0.707108, "quatern_c": 0.707108, "quatern_d": 0},
        {"qform_code": 1, "quatern_b": 5},
        {"qform_code": 1, "srow_x": [0] * 4, "srow_y": [0] * 4, "srow_z": [0] * 4},
    ],
)
def test_one_good_form_is_enough_and_other_programs_read_the_result(fields, an_ensemble, tmp_path):
    voxels, affine = voxels_and_affine(phantom(100, spacing_mm=6)[0])
    clean = an_ensemble.segment(nifti(tmp_path / "clean.nii", voxels, affine))
    result = an_ensemble.segment(nifti(tmp_path / "a.nii", voxels, affine, **fields))
    assert (result.volumes_ml, result.quality) == (clean.volumes_ml, clean.quality)
    write_result(result, tmp_path, "a")
    assert sitk.ReadImage(tmp_path / "a_dseg.nii.gz").GetSpacing() == (6, 6, 6)
    written = nib.load(tmp_path / "a_dseg.nii.gz")
    assert np.allclose(written.affine, affine)
    assert np.isfinite(written.get_qform()).all()


@pytest.mark.parametrize(("size_mm", "is_doubted"), [(6.3, True), (6.03, True), (6.01, False)])
def test_two_voxel_sizes_are_both_named_in_the_verdict(size_mm, is_doubted, an_ensemble, tmp_path):
    voxels, affine = voxels_and_affine(phantom(100, spacing_mm=6)[0])
    path = nifti(tmp_path / "a.nii", voxels, affine, pixdim=[1, *[size_mm] * 3, 1, 1, 1, 1])
    quality = an_ensemble.segment(path).quality
    both = f"6 x 6 x 6 mm .* sform.* {size_mm} x {size_mm} x {size_mm} mm .* pixdim"
    assert bool(re.search(both, " ".join(quality.reasons))) == is_doubted
    assert quality.verdict != "ok" or not is_doubted


def test_an_mgh_without_its_flag_has_no_orientation(tmp_path):
    content = bytearray(nib.MGHImage(VOXELS, AFFINE).to_bytes())
    content[28:30] = bytes(2)
    (tmp_path / "a.mgh").write_bytes(content)
    with pytest.raises(InputError, match="which way the head lies: its goodRASFlag"):
        read_scan(tmp_path / "a.mgh")


@pytest.mark.parametrize("space", [b"space dimension: 3", b"space: scanner-xyz"])
def test_an_nrrd_without_an_anatomical_space_has_no_orientation(space, tmp_path):
    with pytest.raises(InputError, match="which way the head lies"):
        read_scan(with_header(tmp_path / "a.nrrd", b"space: left-posterior-superior", space))


@pytest.mark.parametrize(("unit", "scale"), [("mm", 1), ("cm", 10), ("centimeters", 10)])
def test_an_nrrds_units_count(unit, scale, tmp_path):
    path = through_itk(tmp_path / "a.nrrd", VOXELS, np.diag([1 / scale] * 3 + [1]) @ AFFINE)
    units = f'space units: "{unit}" "{unit}" "{unit}"\nkinds:'.encode()
    path.write_bytes(path.read_bytes().replace(b"kinds:", units))
    assert np.allclose(affine_of(path), AFFINE)
    path.write_bytes(path.read_bytes().replace(f'"{unit}"'.encode(), b'"inch"'))
    with pytest.raises(InputError, match=r"space units .*inch"):
        read_scan(path)


def test_a_negative_spacing_in_a_metaimage_reverses_its_axis(tmp_path):
    path = with_header(tmp_path / "a.mha", b"ElementSpacing = 2 2 3", b"ElementSpacing = 2 2 -3")
    assert np.allclose(affine_of(path), AFFINE @ np.diag([1, 1, -1, 1]))


def test_a_metaimage_without_axes_is_doubted(tmp_path):
    path = with_header(tmp_path / "a.mha", b"TransformMatrix = .*\n", b"")
    assert "no TransformMatrix" in read_scan(path).grid.doubts[0]


def test_a_metaimage_of_300_dimensions_is_refused_and_aborts_nothing(tmp_path, capfd):
    path = with_header(tmp_path / "a.mha", b"NDims = 3", b"NDims = 300")
    assert start("segment", path, "-o", tmp_path / "out").wait() == 2
    assert "300 dimensions" in capfd.readouterr().err


@pytest.mark.parametrize("name", ["é.nrrd", "é.nhdr", "é.mha", "é.mhd", "é", "JPEG"])
def test_itk_is_handed_only_ascii_names(name, tmp_path, monkeypatch):
    (folder := tmp_path / "Zoë 脑").mkdir()
    if "." in name:
        path = through_itk(folder / name, VOXELS, AFFINE)
    else:
        path = dicom(folder / name, VOXELS, AFFINE, compressor=name * name.isascii())
    monkeypatch.setattr(tempfile, "tempdir", str(folder))  # as under a Windows user's name

    def as_on_windows(function):
        def call(*arguments, **options):
            assert repr(arguments).isascii()
            return function(*arguments, **options)

        return call

    for owner, attribute in ((sitk.ImageFileReader, "SetFileName"), (sitk, "ReadImage")):
        monkeypatch.setattr(owner, attribute, as_on_windows(getattr(owner, attribute)))
    assert np.array_equal(voxels_and_affine(read_scan(path).image)[0], VOXELS)
