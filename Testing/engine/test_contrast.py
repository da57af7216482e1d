from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk
from command_line import run, summary, table
from phantoms import share_of

from SimilarityEnsembleLib import Ensemble, InputError, Settings, train_member
from SimilarityEnsembleLib.members.file import read_member
from SimilarityEnsembleLib.members.folder import add_member
from SimilarityEnsembleLib.members.recognition import recognised_contrast


@pytest.fixture(scope="module")
def a_t2(a_head_result):
    """The sample's own tissues, painted as on T2."""
    labels = sitk.GetArrayFromImage(a_head_result.labels)
    noise = np.random.default_rng(0).normal(1, 0.05, labels.shape)
    image = sitk.GetImageFromArray(np.float32(np.take([0, 300, 135, 100], labels) * noise))
    image.CopyInformation(a_head_result.labels)
    return image


def test_the_contrast_is_recognised_and_reported(the_starter, a_head_result, a_t2):
    assert a_head_result.summary()["contrast"] == "T1"
    assert the_starter.segment(a_t2).contrast == "T2"


def test_each_real_member_is_recognised_by_the_other_studies(the_starter):
    for member in the_starter.members:
        if not member.study.startswith("Simulated"):
            others = [other for other in the_starter.members if other.study != member.study]
            assert (recognised_contrast(member.signature, others),) == member.contrasts, member.name


def test_a_stated_contrast_wins_and_a_wrong_one_is_not_ok(the_starter, a_brain):
    result = the_starter.segment(a_brain, contrast="flair")
    assert result.contrast == result.summary()["settings"]["contrast"] == "FLAIR"
    assert share_of("FLAIR", result.weighting) == pytest.approx(1)
    assert result.quality.verdict == "unreliable"
    assert "looks like T1" in result.quality.reasons[0]


def test_a_contrast_cannot_be_unknown_or_come_late(the_starter, a_brain):
    with pytest.raises(InputError, match="Unknown contrast 'DWI'"):
        the_starter.segment(a_brain, contrast="DWI")
    with pytest.raises(InputError, match="contrast=T2 would have no effect"):
        the_starter.prepare(a_brain).weigh(Settings(contrast="T2"))


def test_a_users_members_bring_their_contrast_along(the_starter, a_t2, a_head_result, tmp_path):
    member = read_member(
        add_member(train_member(a_t2, a_head_result.labels, contrast="PD"), tmp_path)
    )
    assert Ensemble([*the_starter.members, member]).segment(a_t2).contrast == "PD"
    assert train_member(a_t2, a_head_result.labels).contrasts == ("T2",)


def test_an_ensemble_of_one_contrast_still_names_another(the_starter, a_t2):
    t1s = [member for member in the_starter.members if member.contrasts == ("T1",)][:3]
    for members in (t1s, [replace(member, contrasts=(), signature=()) for member in t1s]):
        result = Ensemble(members).segment(a_t2)
        assert (result.contrast, result.quality.verdict) == ("T2", "unreliable")


def test_a_manifest_row_states_its_own_contrast(a_t2, tmp_path):
    for name in "ab":
        sitk.WriteImage(a_t2, tmp_path / f"{name}.nii.gz")
    (tmp_path / "scans.csv").write_text("image,contrast\na.nii.gz,T2\nb.nii.gz,\n")
    run("segment", tmp_path / "scans.csv", "-o", out := tmp_path / "out", "--contrast", "pd")
    assert [summary(out, name)["contrast"] for name in "ab"] == ["T2", "PD"]
    assert [row["contrast"] for row in table(out).values()] == ["T2", "PD"]
