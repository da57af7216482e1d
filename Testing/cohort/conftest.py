import shutil
from pathlib import Path

import pytest
from command_line import run
from phantoms import write_phantom


@pytest.fixture(scope="session")
def a_manifest(tmp_path_factory):
    """Four very coarse phantoms, s0 to s3, with labels. Copy its folder before changing it."""
    folder = tmp_path_factory.mktemp("cohort")
    lines = ["image,labels,study,subject"]
    for index in range(4):
        image, labels = write_phantom(folder, f"s{index}", seed=20 + index, spacing_mm=8)
        lines.append(f"{image.name},{labels.name},site {index % 2},patient{index}")
    (folder / "manifest.csv").write_text("\n".join(lines))
    return folder / "manifest.csv"


@pytest.fixture(scope="session")
def coarse_models(a_manifest, tmp_path_factory):
    """The manifest's members, from one undisturbed local run."""
    folder = tmp_path_factory.mktemp("coarse")
    assert run("train", a_manifest, "-o", folder, "--recipe", "paper") == 0
    return folder


@pytest.fixture(scope="session")
def segment(coarse_models):
    """Runs `segment`, and says whether every scan was written, whatever its verdict."""

    def status(*arguments):
        code = run("segment", *arguments, "--models", coarse_models)
        return 0 if code == 3 else code

    return status


@pytest.fixture(scope="session")
def finished_cohort(a_manifest, segment, tmp_path_factory):
    """The manifest's results, from one undisturbed local run."""
    out = tmp_path_factory.mktemp("finished")
    assert segment(a_manifest, "-o", out) == 0
    return out


@pytest.fixture
def place(a_manifest, tmp_path):
    """Copies one of the manifest's files to a path below tmp_path."""

    def copy(stem, target):
        (tmp_path / target).parent.mkdir(parents=True, exist_ok=True)
        return Path(shutil.copy(a_manifest.parent / f"{stem}.nii.gz", tmp_path / target))

    return copy


@pytest.fixture
def a_copy(finished_cohort, tmp_path):
    return Path(shutil.copytree(finished_cohort, tmp_path / "copy"))
