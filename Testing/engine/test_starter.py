"""The starter and the simulator, on an anatomy made from the sample scan's own segmentation."""

import re

import numpy as np
import pytest
import SimpleITK as sitk
from phantoms import agreement, share_of
from visits import label_map_of

from SimilarityEnsembleLib import InputError, Settings
from SimilarityEnsembleLib.inputs.manifest import read_manifest
from SimilarityEnsembleLib.options import SEQUENCE_NAMES
from SimilarityEnsembleLib.resources import STARTER_FOLDER
from SimilarityEnsembleLib.simulation.anatomy import Anatomy, M
from SimilarityEnsembleLib.simulation.command import simulate
from SimilarityEnsembleLib.simulation.contrasts import CONTRASTS
from SimilarityEnsembleLib.simulation.scanner import simulate_scan
from SimilarityEnsembleLib.simulation.shapes import add_lesions, enlarge_ventricles, widen_sulci


@pytest.fixture(scope="module")
def a_label_map(a_head_result, tmp_path_factory):
    path = tmp_path_factory.mktemp("maps") / "Doe_Jane_aseg.nii.gz"
    sitk.WriteImage(label_map_of(a_head_result), path)
    return path


@pytest.fixture(scope="module")
def an_anatomy(a_label_map):
    return Anatomy.read(a_label_map)


def test_the_starter_is_small_readable_and_covers_each_contrast(the_starter):
    assert sum(path.stat().st_size for path in STARTER_FOLDER.iterdir()) < 30e6
    source = r"anatomy \d\d|(?:tabriz|ljubljana|followup)\d\d(?: visit 2)?"
    pattern = rf"((?:T1|T2|PD|FLAIR)(?: [A-Z]+)?), ([\d.]+) mm, (?:{source})"
    kinds = {re.fullmatch(pattern, name).groups() for name in the_starter.names}
    for contrast in ("T1 MPRAGE", "T1 SPGR", "T2", "PD", "FLAIR"):
        assert {(contrast, "1"), (contrast, "3"), (contrast, "5")} <= kinds
    assert {("T1 SE", "7"), ("T1 GAD", "1"), ("T2 TSE", "7"), ("FLAIR TIRM", "7")} <= kinds
    assert {"Tabriz", "Ljubljana"} <= {member.study for member in the_starter.members}
    assert set(SEQUENCE_NAMES) == set(CONTRASTS)


def test_every_member_read_its_own_contrast_rightly(the_starter):
    for member in the_starter.members:
        _, grey, white = member.levels
        is_t1 = member.name.startswith("T1")
        assert (member.bag_of(["contrast code"])[0, 0] > 0) == is_t1, member.name
        assert (white > grey) == is_t1, member.name
        assert member.contrasts == (re.match("T1|T2|PD|FLAIR", member.name)[0],)


def test_uniform_weights_on_a_t1_are_shared_by_the_t1_members_alone(the_starter, a_brain):
    weighting = the_starter.prepare(a_brain).weigh(Settings("uniform"))
    count = sum(name.startswith("T1") for name in the_starter.names)
    for member in weighting.members:
        assert member.weight == pytest.approx(member.name.startswith("T1") / count)


@pytest.mark.parametrize(
    ("contrast", "measures"), [("T2", ("bag", "uniform", "clustering")), ("FLAIR", ("bag",))]
)
def test_nobody_states_the_contrast(the_starter, an_anatomy, contrast, measures):
    scan = simulate_scan(an_anatomy, contrast, np.random.default_rng(1), thickness_mm=4)
    prepared = the_starter.prepare(scan.image)
    for measure in measures:
        result = prepared.fuse(prepared.weigh(Settings(measure)))
        assert share_of("T1", result.weighting) == 0
        assert result.contrast == contrast
        assert agreement(result.labels, scan.labels) > 0.83


def test_lesions_replace_white_matter_and_ventricles_can_grow(an_anatomy):
    materials = an_anatomy.materials
    lesioned = add_lesions(materials, 0.05, np.random.default_rng(0))
    assert set(materials[lesioned == M.LESION]) == {M.WHITE}
    grown = enlarge_ventricles(materials, 5)
    assert np.sum(grown == M.VENTRICLE) > 1.3 * np.sum(materials == M.VENTRICLE)


def test_atrophy_takes_cortex_and_nothing_else(an_anatomy):
    before = an_anatomy.materials
    changed = (after := widen_sulci(before, 1)) != before
    assert (set(before[changed]), set(after[changed])) == ({M.CORTEX}, {M.OUTER_CSF})


def test_a_routine_flair_has_the_faint_contrast_of_a_real_one(an_anatomy):
    scan = simulate_scan(an_anatomy, "TIRM", np.random.default_rng(0), thickness_mm=7)
    image, labels = sitk.GetArrayFromImage(scan.image), sitk.GetArrayFromImage(scan.labels)
    assert max(scan.image.GetSpacing()) == 7
    assert 0.95 < np.median(image[labels == 2]) / np.median(image[labels == 3]) < 1.25


def test_simulate_is_seeded_and_names_no_patient(a_label_map, tmp_path):
    manifests = [
        simulate([a_label_map], tmp_path / out, per_map=1, contrasts=["PD"], seed=3) for out in "ab"
    ]
    (first,), (second,) = map(read_manifest, manifests)
    assert first.member_name == "PD, 1 mm, anatomy 01"
    assert first.image.read_bytes() == second.image.read_bytes()
    assert "Doe" not in manifests[0].read_text()
    with pytest.raises(InputError, match="exists already"):
        simulate([a_label_map], tmp_path / "a", per_map=1, contrasts=["PD"])


def test_a_label_map_in_other_numbers_is_refused(a_scan_and_labels, tmp_path):
    with pytest.raises(InputError, match="FreeSurfer"):
        simulate([a_scan_and_labels[1]], tmp_path / "out", per_map=1, contrasts=["T2"])
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(("scan", "limit"), [("T1", 0.10), ("T2", 0.15), ("PD", 0.16)])
def test_the_starter_segments_a_real_template(the_starter, shared_data, scan, limit):
    folder = shared_data / "contrasts"
    result = the_starter.segment(folder / f"sri24_{scan}.nii.gz")
    assert 1 - agreement(result.labels, sitk.ReadImage(folder / "sri24_labels.nii.gz")) < limit


def test_an_aseg_with_a_few_voxels_of_outer_csf_still_gets_bright_sulci_on_t2(an_anatomy):
    materials = np.where(an_anatomy.materials == M.OUTER_CSF, np.uint8(M.AIR), an_anatomy.materials)
    materials[90, 100, 90:95] = M.OUTER_CSF
    scan = simulate_scan(Anatomy(materials), "T2", np.random.default_rng(0), thickness_mm=5)
    image, labels = sitk.GetArrayFromImage(scan.image), sitk.GetArrayFromImage(scan.labels)
    assert np.median(image[labels == 1]) > np.median(image[labels == 2])


def test_background_in_a_loose_mask_does_not_spoil_a_t2(the_starter, an_anatomy):
    scan = simulate_scan(an_anatomy, "T2", np.random.default_rng(1), thickness_mm=4)
    tight = the_starter.segment(scan.image)
    loose = the_starter.segment(scan.image, mask=sitk.BinaryDilate(tight.mask, (2, 2, 1)))
    assert agreement(sitk.Mask(loose.labels, tight.mask), tight.labels) > 0.93
