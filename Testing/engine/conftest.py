import pytest
import SimpleITK as sitk

from SimilarityEnsembleLib import Ensemble
from SimilarityEnsembleLib.resources import SAMPLE_SCAN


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
def a_brain(a_head, a_head_result):
    return sitk.Mask(a_head, a_head_result.mask)
