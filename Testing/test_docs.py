"""The manual's commands and examples, run on coarse copies of the sample scan.

The Slicer script and the lesion commands run beside their own fixtures. Commands that need a
cluster, a BIDS dataset or FreeSurfer's labels are parsed here, and their features tested elsewhere.
"""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import SimpleITK as sitk

from SimilarityEnsembleLib import Ensemble, resources
from SimilarityEnsembleLib.cli import build_parser, main

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
LESIONS = ROOT / "docs" / "lesions.md"
PARSED_ONLY = re.compile(r"--scheduler|dataset|aseg|simulate|classes\.csv|--models models|demo")


def commands(page):
    lines = re.findall(r"^similarity-ensemble (.*)$", page.read_text("utf-8"), re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines]


def test_every_documented_command_parses():
    found = [command for page in PAGES for command in commands(page)]
    assert len(found) > 15
    for command in found:
        assert build_parser().parse_args(command).run


def test_every_link_leads_to_a_file_and_a_heading():
    for page in PAGES:
        for target, anchor in re.findall(
            r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
        ):
            path = page.parent / target if target else page
            assert path.exists(), f"{page.name}: {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)$", path.read_text("utf-8"), re.MULTILINE)
                slugs = [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
                assert anchor in slugs, f"{page.name}: {target}#{anchor}"


@pytest.mark.usefixtures("_a_coarse_sample")
def test_the_documented_commands_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("scans", "spm-maps"):
        Path(folder).mkdir()
    lines = ["image,labels,study"]
    head = sitk.ReadImage(resources.SAMPLE_SCAN)
    labels = Ensemble.load().segment(head).labels
    for start, stem in enumerate(("north", "south")):
        coarse = (slice(start, None, 2),) * 3
        sitk.WriteImage(sitk.Mask(head, labels)[coarse], f"{stem}.nii.gz")
        sitk.WriteImage(labels[coarse], f"spm-maps/{stem}_dseg.nii.gz")
        lines.append(f"{stem}.nii.gz,spm-maps/{stem}_dseg.nii.gz,{stem}")
    Path("manifest.csv").write_text("\n".join(lines))
    for name in ("scan.nii.gz", "new.nii.gz", "scans/first.nii.gz"):
        shutil.copy(resources.SAMPLE_SCAN, name)
    pages = [page for page in PAGES if page != LESIONS]
    pages = sorted(pages, key=lambda page: page.name != "training.md")  # it makes my-models
    for command in dict.fromkeys(tuple(c) for page in pages for c in commands(page)):
        if not PARSED_ONLY.search(" ".join(command)):
            assert main(command) in (0, 3), command
    assert Path("study/evaluation.html").exists()
    assert Path("out/first_report.html").exists()


def test_the_lesion_pages_commands_run(a_visit, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name in ("t1", "flair", "lesions", "healthy_flair"):
        image = sitk.ReadImage(getattr(a_visit, name))
        sitk.WriteImage(image[::2, ::2, :], f"{name}.nii.gz")
    rows = [
        "image,labels,study",
        "flair.nii.gz,lesions.nii.gz,ill",
        "healthy_flair.nii.gz,None,well",
    ]
    Path("lesions.csv").write_text("\n".join(rows))
    for command in [*commands(LESIONS), ["inspect", "my-lesions"]]:
        assert main(command) == 0, command
    said = capsys.readouterr().out
    assert "Lesion members: 2" in said
    lines = said.partition("Mean Dice")[2].splitlines()
    dices = {line[:-5].strip(): float(line[-5:]) for line in lines if line.startswith("lesions:")}
    assert min(dices[f"lesions: {name}"] for name in ("pooled forest", "uniform", "bag t2s")) > 0.5


@pytest.mark.usefixtures("_a_coarse_sample")
def test_the_python_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs" / "scripting.md").read_text("utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
    assert Path("out/colin27_report.html").exists()
    assert len(list(Path("my-models").glob("*.member"))) == 1


@pytest.fixture
def _a_coarse_sample(tmp_path, monkeypatch):
    path = tmp_path / "sample.nii.gz"
    sitk.WriteImage(sitk.BinShrink(sitk.ReadImage(resources.SAMPLE_SCAN), (3, 3, 3)), path)
    monkeypatch.setattr(resources, "SAMPLE_SCAN", path)
