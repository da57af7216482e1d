"""Each feature, voxel by voxel, against what version 0.1.0 computed on the sample scan."""

import numpy as np
import pytest
import SimpleITK as sitk
from phantoms import RELEASED

from SimilarityEnsembleLib.brain.survey import survey_scan
from SimilarityEnsembleLib.inputs.scan import read_scan
from SimilarityEnsembleLib.members.migration import migrated
from SimilarityEnsembleLib.recipes.features import Features
from SimilarityEnsembleLib.resources import SAMPLE_SCAN


@pytest.fixture(scope="module")
def now_and_then():
    scan = read_scan(sitk.ReadImage(SAMPLE_SCAN)[::2, ::2, ::2])
    with np.load(RELEASED / "features-0.1.0.npz") as file:
        then = dict(file)
    features = Features(survey_scan(scan, mask=scan.like(then["mask"])), contrast="T1")
    masked = features.survey.masked

    def pairs(recipe):
        names = migrated({"format": 1, "recipe": recipe})["features"]
        maps = masked.on_input_voxels(np.array(features.maps(names)))
        now = [sitk.GetArrayFromImage(masked.image(one)).take(then["voxels"]) for one in maps]
        return zip(names, now, then[recipe], strict=True)

    return pairs


@pytest.mark.parametrize("recipe", ["paper", "general"])
def test_the_papers_features_keep_their_values(now_and_then, recipe):
    for name, now, then in now_and_then(recipe):
        np.testing.assert_allclose(now, then, atol=1e-3, err_msg=name)


def test_the_brain_features_keep_their_meaning(now_and_then):
    """Their estimates may improve. Shuffled voxels would be off by 1.4 deviations."""
    for name, now, then in now_and_then("brain"):
        assert np.sqrt(np.mean((now - then) ** 2)) <= 0.1 * then.std() + 0.01, name
        assert [now.mean(), now.std()] == pytest.approx([then.mean(), then.std()], 0.01, 0.004), (
            name
        )
