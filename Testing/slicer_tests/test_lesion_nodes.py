import numpy as np
import pytest
import SimpleITK as sitk
import slicer
from slicer.util import arrayFromTableColumn, arrayFromVolume

from SimilarityEnsembleLib import Ensemble, InputError


def test_the_logic_takes_a_second_contrast_and_exports_its_lesions(
    logic, the_starter, a_visit, tmp_path
):
    t1, flair, mask = map(slicer.util.loadVolume, (a_visit.t1, a_visit.flair, a_visit.lesions))
    nodes = logic.segment(t1, others=[flair])
    expected = the_starter.segment(a_visit.t1, others=[a_visit.flair]).lesions
    assert np.array_equal(arrayFromVolume(nodes.lesions), sitk.GetArrayFromImage(expected.mask))
    volumes = arrayFromTableColumn(nodes.lesions_table, "volume_ml")
    assert volumes.sum() == pytest.approx(expected.ml, abs=0.01)
    assert logic.reweight(nodes, power=6).summary["others"] == ["FLAIR"]
    written = {path.name for path in logic.export(nodes, tmp_path / "out", report=True)}
    assert {"t1_lesions.nii.gz", "t1_lesions_probseg.nii.gz", "t1_lesions.csv"} <= written

    logic.add_to_ensemble(flair, mask, tmp_path / "mine", task="lesions", others=[t1])
    assert Ensemble.load(tmp_path / "mine").lesion_members[0].contrasts == ("FLAIR", "T1")
    slicer.mrmlScene.RemoveNode(flair)
    with pytest.raises(InputError, match=r"other scan of .* is no longer in the scene"):
        logic.reweight(nodes, power=2)
    assert logic.reweight(nodes, others=[]) == nodes
    assert (nodes.lesions, nodes.lesions_table) == (None, None)
