"""Members that version 0.1.0 trained on phantoms, with the probabilities that it got from them."""

import zipfile
from dataclasses import asdict

import numpy as np
import pytest
import SimpleITK as sitk
from phantoms import RELEASED, phantom

from SimilarityEnsembleLib import Ensemble
from SimilarityEnsembleLib.members.file import read_member
from SimilarityEnsembleLib.members.folder import add_member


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


@pytest.mark.parametrize("recipe", ["brain", "general", "paper"])
def test_saving_one_in_the_present_format_loses_nothing(recipe, released, tmp_path):
    old = Ensemble.load(released / recipe).members[0]
    new = read_member(add_member(old, tmp_path))
    np.testing.assert_equal(asdict(new), asdict(old))
    assert len(new.features) == new.bag.shape[1]
