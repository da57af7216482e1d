"""Members that version 0.1.0 trained on phantoms, with the probabilities that it got from them."""

import zipfile

import numpy as np
import pytest
import SimpleITK as sitk
from phantoms import RELEASED, phantom

from SimilarityEnsembleLib import Ensemble


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    with zipfile.ZipFile(RELEASED / "members-0.1.0.zip") as archive:
        archive.extractall(folder := tmp_path_factory.mktemp("released"))
    return folder


@pytest.mark.parametrize("recipe", ["paper", "general"])
def test_they_give_the_same_probabilities(recipe, released):
    result = Ensemble.load(released / recipe).segment(
        released / "noisy.nii.gz", mask=released / "noisy_labels.nii.gz", exact=True
    )
    now = np.stack([sitk.GetArrayFromImage(image) for image in result.probabilities.values()])
    with np.load(released / "probabilities.npz") as then:
        np.testing.assert_allclose(now, then[recipe], atol=1e-4)


def test_a_tuned_power_holds(released):
    assert Ensemble.load(released / "general").power == 2


def test_brain_members_pool_with_the_starter(released):
    pooled = Ensemble.load(released / "brain", "starter")
    assert len(pooled.members) == len(Ensemble.load().members) + 2
    shares = pooled.segment(phantom(40, spacing_mm=8)[0]).weighting.study_shares
    assert shares["north"] + shares["south"] > 0.5
