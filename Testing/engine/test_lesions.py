"""Lesions and visits, on a simulated patient. Real ones are in test_hospital_scans.py."""

import csv
import json
import shutil

import numpy as np
import pytest
import SimpleITK as sitk
from command_line import run, summary, table
from visits import dice

from SimilarityEnsembleLib import Ensemble, InputError, Settings, train_member
from SimilarityEnsembleLib.brain.survey import survey_scan
from SimilarityEnsembleLib.grid.frame import Frame
from SimilarityEnsembleLib.inputs.scan import read_scan
from SimilarityEnsembleLib.members.folder import add_member
from SimilarityEnsembleLib.pipeline.lesion_table import LIKELY, Landmarks

voxels = sitk.GetArrayFromImage


@pytest.fixture(scope="module")
def prepared(the_starter, a_visit):
    return the_starter.prepare(a_visit.flair)


@pytest.fixture(scope="module")
def alone(the_starter, prepared):
    return the_starter.segment(prepared)


@pytest.fixture(scope="module")
def both(the_starter, a_visit):
    return the_starter.segment(a_visit.t1, others=[a_visit.flair])


@pytest.fixture(scope="module")
def a_member(a_visit):
    return train_member(a_visit.flair, a_visit.lesions, task="lesions", name="mine")


@pytest.fixture(scope="module")
def the_landmarks(a_head, a_head_result):
    survey = survey_scan(read_scan(a_head))
    tissues = survey.masked.label_rows(voxels(a_head_result.labels).astype(np.int16) - 1)
    frame = Frame.of(survey.masked.scan.grid)
    return (
        Landmarks(survey, tissues),
        frame,
        np.linalg.solve(survey.masked.frame.affine, frame.affine),
    )


def test_a_flair_gets_lesions_that_are_white_matter_and_add_up(alone, a_visit):
    mask = voxels(alone.lesions.mask) > 0
    assert dice(alone.lesions.mask, a_visit.lesions) > 0.7
    assert set(voxels(alone.labels)[mask]) == {3}
    assert voxels(alone.lesions.probability)[mask].min() > LIKELY
    assert alone.lesions.ml == pytest.approx(mask.sum() * alone.scan.voxel_ml)
    total = sum(map(voxels, alone.probabilities.values()))
    assert np.allclose(total, voxels(alone.mask), atol=1e-4)
    assert {one.side for one in alone.lesions.table[:2]} == {"left", "right"}


@pytest.mark.parametrize(
    ("ras_mm", "zone", "side"),
    [
        ((28, -15, 36), "deep", "right"),
        ((-17, 26, 12), "periventricular", "left"),
        ((-52, -10, 40), "juxtacortical", "left"),
        ((6, -24, -32), "infratentorial", "right"),
    ],
)
def test_a_lesion_has_its_zone_side_and_place(the_landmarks, a_head, ras_mm, zone, side):
    landmarks, frame, to_working = the_landmarks
    centre = a_head.TransformPhysicalPointToIndex(np.multiply(ras_mm, (-1.0, -1, 1)).tolist())
    indices = np.indices((3, 3, 3)).reshape(3, -1) - 1 + np.array(centre[::-1])[:, None]
    lesion = landmarks.lesion(indices, frame, to_working)
    assert (lesion.zone, lesion.side, lesion.ml) == (zone, side, pytest.approx(0.216))
    assert lesion.ras_mm == pytest.approx(ras_mm, abs=1.01)


def test_no_load_is_reported_without_a_flair_or_for_tissues_only(
    the_starter, prepared, a_head_result
):
    assert a_head_result.summary()["lesions"] is None
    assert the_starter.segment(prepared, tissues_only=True).lesions is None


def test_only_members_that_can_read_the_visit_get_weight(alone, both):
    for result, kinds in ((alone, {False}), (both, {False, True})):
        voters = {name for name, weight in result.lesions.weights.items() if weight}
        assert {"with T1" in name for name in voters} == kinds
        assert sum(result.lesions.weights.values()) == pytest.approx(1)


def test_a_lesion_member_can_be_switched_off(prepared, alone):
    heaviest = max(alone.lesions.weights, key=alone.lesions.weights.get)
    result = prepared.fuse(prepared.weigh(Settings(), disabled=[heaviest]))
    assert result.lesions.weights[heaviest] == 0
    assert not np.array_equal(*(voxels(r.lesions.probability) for r in (result, alone)))


def test_the_order_of_two_scans_changes_little_but_the_grid(the_starter, a_visit, both):
    swapped = the_starter.segment(a_visit.flair, others=a_visit.t1)
    assert (both.contrast, swapped.contrast, swapped.others) == ("T1", "FLAIR", ("T1",))
    assert swapped.labels.GetSize() == sitk.ReadImage(a_visit.flair).GetSize()
    assert swapped.volumes_ml == pytest.approx(both.volumes_ml, rel=0.02)
    assert swapped.lesions.ml == pytest.approx(both.lesions.ml, rel=0.15)
    assert dice(swapped.lesions.mask, a_visit.lesions) > 0.7


def test_a_flair_in_another_place_and_orientation_is_aligned(the_starter, a_visit, both):
    motion = sitk.Euler3DTransform((70, 90, 70), 0.25, -0.1, 0.15, (40, -120, 25))
    moved = sitk.TransformGeometry(sitk.DICOMOrient(sitk.ReadImage(a_visit.flair), "SRA"), motion)
    assert (
        dice(the_starter.segment(a_visit.t1, others=[moved]).lesions.mask, both.lesions.mask) > 0.9
    )


def test_a_mask_and_an_exclusion_on_the_flair_hold_for_the_t1(the_starter, a_visit, alone):
    lesions = sitk.BinaryDilate(sitk.ReadImage(a_visit.lesions), (3, 3, 1))
    result = the_starter.segment(
        a_visit.flair, others=[a_visit.t1], mask=alone.mask, exclude=lesions
    )
    assert dice(result.mask, alone.mask & sitk.Not(lesions)) > 0.999
    assert not voxels(result.labels)[voxels(lesions) > 0].any()
    assert result.lesions.ml < 0.2 * alone.lesions.ml


def test_scans_that_do_not_belong_together_are_refused(the_starter, a_visit):
    with pytest.raises(InputError, match=r"strangers_flair.*cannot be aligned.*different people"):
        the_starter.segment(a_visit.t1, others=[a_visit.strangers_flair])
    with pytest.raises(InputError, match="both seem to be FLAIR"):
        the_starter.segment(a_visit.flair, others=[a_visit.healthy_flair])


def test_a_clipped_flair_of_a_part_of_the_brain_is_not_ok(the_starter, a_visit):
    flair = sitk.ReadImage(a_visit.flair)
    white = float(np.median(voxels(flair)[voxels(flair) > 0]))
    part = sitk.Clamp(flair, upperBound=1.15 * white)[:, :, : flair.GetDepth() * 7 // 10]
    quality = the_starter.segment(part, others=[a_visit.t1], contrast="FLAIR").quality
    for reason in ("The FLAIR lacks", "outside the first scan", "banded or clipped"):
        assert reason in " ".join(quality.reasons)
    assert quality.partial


def test_a_users_member_does_the_lesions_and_the_starter_the_tissues(
    a_member, prepared, a_visit, tmp_path
):
    add_member(a_member, tmp_path)
    result = Ensemble.load(tmp_path).segment(prepared)
    assert result.lesions.weights == {"mine": 1}
    assert dice(result.lesions.mask, a_visit.lesions) > 0.85
    assert "bundled ones" not in " ".join(result.quality.reasons)
    pooled = Ensemble.load(tmp_path, "starter").segment(prepared).lesions.weights
    assert max(pooled, key=pooled.get) == "mine"


def test_a_healthy_member_still_finds_plain_lesions(a_visit, prepared):
    member = train_member(a_visit.healthy_flair, None, task="lesions")
    assert dice(Ensemble([member]).segment(prepared).lesions.mask, a_visit.lesions) > 0.5


def test_members_that_are_badly_wrong_are_not_ok(a_visit, prepared):
    search = prepared.lesions
    asked = np.zeros(len(search.masked.volume.voxels), np.uint8)
    asked[search.rows[: len(search.rows) // 5]] = 1
    cortex = search.masked.image(search.masked.on_input_voxels(asked[None])[0])
    result = Ensemble([train_member(a_visit.flair, cortex, task="lesions")]).segment(prepared)
    assert "and the bundled ones" in " ".join(result.quality.reasons)


def test_training_refuses_what_is_no_flair_or_no_lesion_mask(a_visit, alone):
    with pytest.raises(InputError, match="seems to be T1, and lesion members need a FLAIR"):
        train_member(a_visit.t1, None, task="lesions")
    with pytest.raises(InputError, match="of the lesion mask lies on what is bright"):
        train_member(a_visit.flair, alone.labels == 1, task="lesions")


def test_a_tissue_member_of_two_contrasts_needs_both(a_visit, both):
    member = train_member(a_visit.t1, both.labels, others=[a_visit.flair])
    assert member.contrasts == ("T1", "FLAIR")
    result = Ensemble([member]).segment(a_visit.t1, others=[a_visit.flair], tissues_only=True)
    assert dice(result.labels == 3, both.labels == 3) > 0.95
    with pytest.raises(InputError, match="T1 with FLAIR"):
        Ensemble([member]).segment(a_visit.t1)


def test_a_manifest_writes_lesions_and_follows_their_edits(a_visit, both, tmp_path, capsys):
    (manifest := tmp_path / "scans.csv").write_text(f"image,With\n{a_visit.t1},{a_visit.flair}\n")
    out = tmp_path / "out"
    assert run("segment", manifest, "-o", out, "--report") == 0
    assert dice(out / "t1_lesions.nii.gz", both.lesions.mask) == 1
    with (out / "t1_lesions.csv").open() as file:
        volumes = [float(row["volume_ml"]) for row in csv.DictReader(file)]
    row = table(out)["t1"]
    assert float(row["lesion_load_ml"]) == pytest.approx(sum(volumes), abs=0.01)
    assert int(row["lesion_count"]) == len(volumes) == summary(out, "t1")["lesions"]["count"]
    assert "White-matter lesions</h2>" in (out / "t1_report.html").read_text("utf-8")

    edited = both.lesions.mask * 0
    edited[50:60, 50:60, 20:21] = 1
    sitk.WriteImage(edited, out / "t1_lesions.nii.gz")
    assert run("segment", manifest, "-o", out) == 0
    row = table(out)["t1"]
    assert (row["edited"], row["lesion_count"]) == ("yes", "1")
    assert float(row["lesion_load_ml"]) == pytest.approx(100 * both.scan.voxel_ml)
    assert run("segment", out, "-o", tmp_path / "again") == 2
    assert "holds no scan" in capsys.readouterr().err


def test_in_bids_a_visits_flair_goes_with_its_t1w(a_visit, both, tmp_path):
    (anat := tmp_path / "sub-01" / "anat").mkdir(parents=True)
    shutil.copy(a_visit.t1, anat / "sub-01_T1w.nii.gz")
    shutil.copy(a_visit.flair, anat / "sub-01_acq-2d_FLAIR.nii.gz")
    (tmp_path / "dataset_description.json").write_text('{"Name": "raw", "BIDSVersion": "1.10.0"}')
    out = tmp_path / "derivatives" / "ours"
    assert run("segment", tmp_path, "-o", out) == 0
    assert {name: row["contrast"] for name, row in table(out).items()} == {"sub-01": "T1+FLAIR"}
    assert dice(out / "sub-01/anat/sub-01_lesions.nii.gz", both.lesions.mask) == 1
    assert len(json.loads((out / "sub-01/anat/sub-01_dseg.json").read_bytes())["Sources"]) == 2
