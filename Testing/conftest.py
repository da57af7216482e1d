from pathlib import Path

import pytest
import SimpleITK as sitk
from hypothesis import settings
from phantoms import phantom, write_phantom
from visits import write_visit

from SimilarityEnsembleLib import Ensemble, train_member
from SimilarityEnsembleLib.members.folder import add_member
from SimilarityEnsembleLib.resources import SAMPLE_SCAN

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_itemcollected(item):
    if "shared_data" in item.fixturenames:
        item.add_marker(pytest.mark.shared_data)


@pytest.fixture(scope="session")
def shared_data():
    """The benchmark scans, which are not part of the repository."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the benchmark scans are not beside the checkout")
    return folder


@pytest.fixture(scope="session")
def a_models_folder(tmp_path_factory):
    """Four `paper` members, three T1 and one T2. Copy it before changing it."""
    folder = tmp_path_factory.mktemp("models")
    plan = [("T1", "north"), ("T1", "north"), ("T1", "south"), ("T2", "west")]
    for seed, (contrast, study) in enumerate(plan, 1):
        image, labels = phantom(seed, contrast)
        name = f"{contrast} {seed}"
        add_member(train_member(image, labels, recipe="paper", study=study, name=name), folder)
    return folder


@pytest.fixture(scope="session")
def an_ensemble(a_models_folder):
    return Ensemble.load(a_models_folder)


@pytest.fixture(scope="session")
def a_scan_and_labels(tmp_path_factory):
    """The paths of a T1 phantom that no member has seen, and of its labels."""
    return write_phantom(tmp_path_factory.mktemp("scan"), "scan", seed=100)


@pytest.fixture(scope="session")
def a_result(an_ensemble, a_scan_and_labels):
    return an_ensemble.segment(a_scan_and_labels[0])


@pytest.fixture(scope="session")
def the_starter():
    return Ensemble.load()


@pytest.fixture(scope="session")
def a_head():
    """The sample scan at 2 mm."""
    return sitk.BinShrink(sitk.ReadImage(SAMPLE_SCAN, sitk.sitkFloat32), (2, 2, 2))


@pytest.fixture(scope="session")
def a_head_result(the_starter, a_head):
    return the_starter.segment(a_head)


@pytest.fixture(scope="session")
def a_visit(a_head_result, tmp_path_factory):
    return write_visit(a_head_result, tmp_path_factory.mktemp("visit"))


@pytest.fixture(scope="session")
def a_brain(a_head, a_head_result):
    return sitk.Mask(a_head, a_head_result.mask)
