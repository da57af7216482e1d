import itertools

import nibabel as nib
import numpy as np
import pytest
import SimpleITK as sitk
from inputs.variants import axes, halved_voxels, wide_view
from inputs.writers import nifti, segmentation, voxels_and_affine
from phantoms import phantom

from SimilarityEnsembleLib import InputError
from SimilarityEnsembleLib.classes import TISSUE_CLASSES
from SimilarityEnsembleLib.inputs.labels import read_labels
from SimilarityEnsembleLib.inputs.manifest import read_manifest
from SimilarityEnsembleLib.inputs.masks import read_mask
from SimilarityEnsembleLib.inputs.scan import read_scan

IMAGE, LABELS = phantom(0, spacing_mm=4)
SCAN, TRUTH = read_scan(IMAGE), sitk.GetArrayFromImage(LABELS).astype(np.int16)
AFFINE = voxels_and_affine(LABELS)[1]


def renumbered(*values):
    return SCAN.like(np.array([0, *values])[TRUTH])


def shifted(millimetres):
    return nib.affines.from_matvec(np.eye(3), [millimetres, 0, 0]) @ AFFINE


STORED = {
    "other axes": lambda d, v: axes("SLA")(d, v, AFFINE).path,
    "finer grid": lambda d, v: halved_voxels(d, v, AFFINE).path,
    "larger grid": lambda d, v: wide_view(d, v, AFFINE).path,
    "round-off": lambda d, v: nifti(d / "a.nii", v, AFFINE + np.eye(4, k=3) * 1e-3),
    "floats": lambda d, v: nifti(d / "a.nii", v * 0.99999 + 1e-7, AFFINE),
    "NaN outside": lambda d, v: nifti(d / "a.nii", np.where(v > 0, v, np.nan), AFFINE),
}


@pytest.mark.parametrize("store", STORED.values(), ids=STORED)
def test_masks_and_labels_reach_the_scans_grid_unchanged(store, tmp_path):
    assert np.array_equal(read_labels(store(tmp_path, TRUTH.T), SCAN).indices, TRUTH - 1)
    assert np.array_equal(read_mask(store(tmp_path, TRUTH.T.clip(0, 1)), SCAN), TRUTH > 0)


@pytest.mark.parametrize("inside", [(255, 255, 255), (1, 2, 3), (0.6, 0.9, 1.0)])
def test_a_mask_may_be_0_and_255_or_labels_or_probabilities(inside):
    assert np.array_equal(read_mask(renumbered(*inside), SCAN), TRUTH > 0)


def test_a_mask_drawn_on_the_scans_qform_fits_it(tmp_path):
    voxels = voxels_and_affine(IMAGE)[0]
    scan = read_scan(nifti(tmp_path / "a.nii", voxels, AFFINE, qform_code=1, qoffset_x=98))
    mask = nifti(tmp_path / "mask.nii", TRUTH.T, shifted(20))
    assert np.array_equal(read_mask(mask, scan), TRUTH > 0)


def test_a_whole_brains_mask_fits_a_slab():
    assert np.array_equal(read_mask(LABELS, read_scan(IMAGE[:, :, 15:20])), TRUTH[15:20] > 0)


@pytest.mark.parametrize("read", [read_mask, read_labels])
@pytest.mark.parametrize("millimetres", [70, 120, 900])
def test_a_mask_or_labels_that_miss_the_image_are_refused(read, millimetres, tmp_path):
    with pytest.raises(InputError, match=r"far\.nii misses the image"):
        read(nifti(tmp_path / "far.nii", TRUTH.T, shifted(millimetres)), SCAN)


def test_only_an_exclusion_mask_may_be_empty_but_not_elsewhere(tmp_path):
    assert not read_mask(renumbered(0, 0, 0), SCAN, allow_empty=True).any()
    with pytest.raises(InputError, match="empty"):
        read_mask(renumbered(0, 0, 0), SCAN)
    with pytest.raises(InputError, match="misses"):
        read_mask(nifti(tmp_path / "a.nii", TRUTH.T, shifted(900)), SCAN, allow_empty=True)


@pytest.mark.parametrize(
    ("values", "label_map"),
    [
        ((3, 1, 2), "fmriprep"),
        ((24, 42, 2), "aseg"),
        ((4, 1007, 77), "ASEG"),
        ((43, 8, 16), "aseg"),
        ((10, 150, 250), {10: "csf", 150: "Gray matter", 250: "white_matter"}),
    ],
)
def test_a_label_map_brings_any_numbering_to_the_standard_one(values, label_map):
    labels = read_labels(renumbered(*values), SCAN, label_map)
    assert labels.classes == TISSUE_CLASSES
    assert np.array_equal(labels.indices, TRUTH - 1)


@pytest.mark.parametrize("values", list(itertools.permutations((1, 2, 3)))[1:])
@pytest.mark.parametrize("contrast", ["T1", "T2"])
def test_tissues_in_another_order_are_noticed_in_any_contrast(values, contrast):
    with pytest.raises(InputError, match=r"swapped.*fmriprep"):
        read_labels(renumbered(*values), read_scan(phantom(0, contrast, 4)[0]))


def test_the_wrong_preset_is_noticed():
    with pytest.raises(InputError, match="swapped"):
        read_labels(LABELS, SCAN, "fmriprep")


def test_a_few_labelled_slices_can_be_trained_on():
    sparse = np.where(np.arange(len(TRUTH))[:, None, None] % 8 == 2, TRUTH, 0)
    assert np.array_equal(read_labels(SCAN.like(sparse), SCAN).indices, sparse - 1)


@pytest.mark.parametrize(("value", "count"), [(4, 3), (7, 3000), (255, 1), (-1, 500)])
def test_a_stray_value_is_refused_until_it_is_named(value, count):
    stray = TRUTH.copy()
    stray.flat[np.flatnonzero(TRUTH == 2)[:count]] = value
    for label_map in (None, TISSUE_CLASSES):
        with pytest.raises(InputError, match=rf"value.* {value}\b"):
            read_labels(SCAN.like(stray), SCAN, label_map)
    named = read_labels(SCAN.like(stray), SCAN, {**TISSUE_CLASSES, value: "unlabelled"})
    assert np.array_equal(named.indices, np.where(stray == value, 0, TRUTH) - 1)


def test_classes_are_not_wired_to_three():
    four = np.where((TRUTH == 3) & (np.indices(TRUTH.shape)[2] < 18), 4, TRUTH)
    assert list(read_labels(SCAN.like(four), SCAN).classes) == [1, 2, 3, 4]
    assert list(read_labels(renumbered(1, 1, 2), SCAN).classes) == [1, 2]


@pytest.mark.parametrize("stored_as", [1, 255])
def test_zero_is_a_class_only_when_the_map_names_it(stored_as):
    lesion = renumbered(0, 0, stored_as)
    labels = read_labels(lesion, SCAN, {0: "background", 1: "lesion"})
    assert labels.classes == {0: "background", 1: "lesion"}
    assert np.array_equal(labels.indices, TRUTH == 3)
    with pytest.raises(InputError, match="fewer than two classes"):
        read_labels(lesion, SCAN)


def test_unlabelled_and_background_stay_apart():
    labels = read_labels(LABELS, SCAN, {0: "rest", 1: "unlabelled", 2: "rest", 3: "core"})
    assert labels.classes == {0: "rest", 3: "core"}
    assert np.array_equal(labels.indices, np.array([0, -1, 0, 1])[TRUTH])


def test_a_scan_or_interpolated_values_are_not_labels():
    with pytest.raises(InputError, match="not whole numbers"):
        read_labels(renumbered(1, 1.5, 3), SCAN)
    with pytest.raises(InputError, match="different values"):
        read_labels(sitk.Cast(IMAGE, sitk.sitkInt16), SCAN)


def test_strokes_of_one_class_are_read_against_an_ensembles_classes():
    strokes = read_labels(renumbered(0, 0, 3), SCAN, classes=TISSUE_CLASSES)
    assert np.array_equal(strokes.indices, np.where(TRUTH == 3, 2, -1))


def test_a_slicer_segmentation_is_read_by_name_across_layers(tmp_path):
    segments = [("White matter", 0, 1, TRUTH == 3), ("csf", 1, 1, TRUTH == 1)]
    path = segmentation(tmp_path / "a.seg.nrrd", LABELS, [*segments, ("Cortex", 0, 2, TRUTH == 2)])
    labels = read_labels(path, SCAN, {"cortex": "GM"})
    assert labels.classes == TISSUE_CLASSES
    assert np.array_equal(labels.indices, TRUTH - 1)
    assert np.array_equal(read_mask(path, SCAN), TRUTH > 0)
    with pytest.raises(InputError, match="'Cortex', which the label map does not name"):
        read_labels(path, SCAN, "aseg")
    with pytest.raises(InputError, match="'Cortex', but the ensemble's are CSF, GM, WM"):
        read_labels(path, SCAN, classes=TISSUE_CLASSES)


def test_the_order_of_segments_does_not_number_the_classes(tmp_path):
    for rim, core in ((1, 2), (2, 1)):
        segments = sorted([("rim", 0, rim, TRUTH == 2), ("core", 0, core, TRUTH == 3)])
        labels = read_labels(segmentation(tmp_path / "a.seg.nrrd", LABELS, segments), SCAN)
        assert labels.classes == {1: "core", 2: "rim"}
        assert np.array_equal(labels.indices == 0, TRUTH == 3)


def test_overlapping_segments_are_refused(tmp_path):
    segments = [("GM", 0, 1, TRUTH >= 2), ("WM", 1, 1, TRUTH == 3)]
    with pytest.raises(InputError, match="'GM' and 'WM' overlap"):
        read_labels(segmentation(tmp_path / "a.seg.nrrd", LABELS, segments), SCAN)


def test_real_labels_pass_and_fmripreps_order_needs_its_preset(shared_data):
    pairs = {
        row.study: (row.image, row.labels) for row in read_manifest(shared_data / "manifest.csv")
    }
    template = shared_data / "contrasts"
    for image, labels in [
        *pairs.values(),
        (template / "sri24_T2.nii.gz", template / "sri24_labels.nii.gz"),
    ]:
        assert read_labels(labels, read_scan(image)).classes == TISSUE_CLASSES
    head = read_scan(shared_data / "heads" / "aomic_0001.nii.gz")
    fmriprep = shared_data / "heads" / "aomic_0001_fmriprep_dseg.nii.gz"
    with pytest.raises(InputError, match="swapped"):
        read_labels(fmriprep, head)
    ours = read_labels(fmriprep, head, "fmriprep").indices
    aseg = read_labels(shared_data / "heads" / "aomic_0001_aseg.mgz", head, "aseg").indices
    assert np.mean((ours == aseg)[(ours >= 0) & (aseg >= 0)]) > 0.75


def test_faint_probabilities_exclude_nothing_and_mask_nothing(an_ensemble):
    faint = renumbered(0.1, 0.3, 0.45)
    result = an_ensemble.segment(IMAGE, exclude=faint)
    assert result.volumes_ml == an_ensemble.segment(IMAGE).volumes_ml
    assert any("Nothing was excluded" in note for note in result.notes)
    with pytest.raises(InputError, match=r"nowhere above 0\.5"):
        read_mask(faint, SCAN)
