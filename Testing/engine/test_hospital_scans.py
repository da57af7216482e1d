"""Real clinical scans, each with its person's own members left out."""

import pytest
import SimpleITK as sitk
from visits import dice

from SimilarityEnsembleLib import Ensemble, InputError


@pytest.fixture
def segment(the_starter, shared_data):
    def run(name, *others):
        members = *the_starter.members, *the_starter.lesion_members
        ensemble = Ensemble([member for member in members if name.split("_")[0] not in member.name])
        first, *rest = (shared_data / "clinic" / f"{one}.nii.gz" for one in (name, *others))
        return ensemble.segment(first, others=rest)

    return run


def test_a_routine_visit_is_ok_and_its_contrasts_agree(segment):
    results = {name: segment(f"tabriz02_{name}") for name in ("T1", "T2", "FLAIR")}
    for name, result in results.items():
        assert (result.contrast, result.quality.verdict, result.suspect) == (name, "ok", None)
        assert result.volumes_ml["GM"] == pytest.approx(results["T1"].volumes_ml["GM"], 0.06)
        assert dice(result.labels == 3, results["T1"].labels == 3) > 0.8


def test_lesions_are_found_with_both_contrasts_of_one_person_only(segment, shared_data):
    result = segment("tabriz07_T1", "tabriz07_FLAIR")
    assert dice(result.lesions.mask, shared_data / "clinic" / "tabriz07_lesions.nii.gz") > 0.8
    assert result.quality.verdict == "ok"
    with pytest.raises(InputError, match="cannot be aligned"):
        segment("tabriz07_T1", "tabriz08_FLAIR")


def test_a_glioma_is_no_lesion_load(the_starter, shared_data):
    result = the_starter.segment(
        sitk.ReadImage(shared_data / "clinic/glioma2_FLAIR.nii.gz")[:, :, ::3]
    )
    assert dice(result.lesions.mask, shared_data / "clinic/glioma2_mass.nii.gz") < 0.05
    assert result.quality.verdict == "check"


def test_a_small_glioma_is_pointed_at(segment, shared_data):
    result = segment("glioma7_T1")
    assert result.quality.verdict == "check"
    assert (
        dice(result.suspect, sitk.ReadImage(shared_data / "clinic" / "glioma7_mass.nii.gz")) > 0.5
    )


def test_a_t2_that_was_stripped_too_tightly_is_not_ok(the_starter, shared_data):
    image = sitk.ReadImage(shared_data / "clinic" / "ljubljana07_T2.nii.gz")
    image = sitk.BinShrink(sitk.Mask(image, sitk.BinaryErode(image > 0, (3, 3, 3))), (1, 1, 3))
    assert "cut into the brain" in " ".join(the_starter.segment(image).quality.reasons)


def test_excluding_a_glioma_by_its_outline_clears_the_alarm(the_starter, shared_data):
    scan, mass = (
        sitk.ReadImage(shared_data / "clinic" / f"glioma1_{name}.nii.gz")[::2, ::2, ::2]
        for name in ("FLAIR", "mass")
    )
    assert the_starter.segment(scan, exclude=mass > 0).quality.signals["mass"] == 0


def test_a_patchy_infarct_is_not_ok(segment):
    assert "on the left" in " ".join(segment("stroke1_T2").quality.reasons)


def test_an_infant_is_unreliable_and_a_mouse_is_refused(segment):
    assert segment("infant_T1").quality.verdict == "unreliable"
    with pytest.raises(InputError, match="does not look like an MRI of a brain"):
        segment("mouse_T2")
