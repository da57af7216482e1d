import json
import shutil
import subprocess
import sysconfig

import pytest
from command_line import table

IMAGES = (
    "sub-01/anat/sub-01_T1w",
    "sub-01/anat/sub-01_T2w",
    "sub-01/anat/sub-01_FLAIR",
    "sub-01/anat/sub-01_T2starw",
    "sub-02/ses-a/anat/sub-02_ses-a_run-1_part-mag_T1w",
    "sub-02/ses-a/anat/sub-02_ses-a_part-phase_T1w",
    "sub-02/ses-a/anat/sub-02_ses-a_UNIT1",
    "sub-03/anat/sub-03_space-study_res-2_desc-preproc_T1w",
    "sub-04/func/sub-04_task-rest_bold",
)


@pytest.fixture
def dataset(place, tmp_path):
    for index, image in enumerate(IMAGES):
        place(f"s{index % 4}", f"{image}.nii.gz")
    (tmp_path / "dataset_description.json").write_text('{"Name": "raw", "BIDSVersion": "1.10.0"}')
    return tmp_path


def test_a_dataset_gets_valid_derivatives_and_a_list_of_what_was_skipped(segment, dataset, capsys):
    assert segment(dataset, "-o", dataset) == 2
    out = dataset / "derivatives" / "tissues"
    assert segment(dataset, "-o", out, "--report") == 0
    assert list(table(out)) == [
        *("sub-01_desc-FLAIR", "sub-01", "sub-01_desc-T2w"),
        *("sub-02_ses-a_desc-UNIT1", "sub-02_ses-a_run-1_part-mag"),
        "sub-03_space-study_res-2_desc-preproc",
    ]
    skipped = [line for line in capsys.readouterr().out.splitlines() if "Skipped" in line]
    for line, name in zip(skipped, ("T2starw", "part-phase", "sub-04"), strict=True):
        assert name in line
    assert {
        "dseg.tsv",
        ".bidsignore",
        "sub-01/anat/sub-01_dseg.nii.gz",
        "sub-01/anat/sub-01_desc-brain_mask.nii.gz",
        "sub-01/anat/sub-01_label-GM_desc-T2w_probseg.nii.gz",
        "sub-01/anat/sub-01_desc-brainT2w_mask.nii.gz",
        "sub-02/ses-a/anat/sub-02_ses-a_run-1_part-mag_label-WM_probseg.nii.gz",
    } <= {path.relative_to(out).as_posix() for path in out.rglob("*")}
    description = json.loads((out / "dataset_description.json").read_bytes())
    assert description["DatasetType"] == "derivative"
    assert description["GeneratedBy"][0]["Name"] == "SimilarityEnsemble"
    [source] = json.loads((out / "sub-01/anat/sub-01_desc-FLAIR_dseg.json").read_bytes())["Sources"]
    _, link, path = source.split(":")
    assert (out / description["DatasetLinks"][link] / path).samefile(
        f"{dataset / IMAGES[2]}.nii.gz"
    )

    validator = shutil.which("bids-validator-deno", path=sysconfig.get_path("scripts"))
    done = subprocess.run([validator, out, "--format", "json"], capture_output=True)
    issues = json.loads(done.stdout)["issues"]["issues"]
    assert [issue for issue in issues if issue["severity"] == "error"] == []
    assert done.returncode == 0


def test_participants_can_be_chosen_and_add_up_in_one_table(segment, dataset, a_manifest, capsys):
    out = dataset / "derivatives" / "tissues"
    assert segment(dataset, "-o", out, "--participant-label", "03", "09") == 2
    assert "has no sub-09" in capsys.readouterr().err
    assert segment(a_manifest, "-o", out, "--participant-label", "03") == 2
    for label, subjects in (("03", {"sub-03"}), ("sub-02", {"sub-02", "sub-03"})):
        assert segment(dataset, "-o", out, "--participant-label", label) == 0
        assert {row["subject"] for row in table(out).values()} == subjects
