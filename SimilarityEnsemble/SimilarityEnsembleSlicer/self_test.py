"""What "Reload and Test" runs in the desktop application."""

import tempfile

import numpy as np
import slicer
from slicer.ScriptedLoadableModule import ScriptedLoadableModuleTest

from .logic import SimilarityEnsembleLogic


class SimilarityEnsembleTest(ScriptedLoadableModuleTest):
    """Adds its nodes to the open scene, and does not clear it: the user may have work there."""

    def runTest(self) -> None:
        self.test_the_sample_scan_is_segmented_reweighted_and_exported()

    def test_the_sample_scan_is_segmented_reweighted_and_exported(self) -> None:
        logic = SimilarityEnsembleLogic()
        try:
            self._check(logic)
        finally:
            logic.close()
        self.delayDisplay("Test passed")

    def _check(self, logic: SimilarityEnsembleLogic) -> None:
        missing = logic.missing_dependencies()
        if missing and slicer.util.confirmOkCancelDisplay(f"Install {', '.join(missing)}?"):
            logic.install_dependencies()
        self.delayDisplay("Segmenting the sample scan")
        volume = logic.load_sample()
        nodes = logic.segment(volume)
        logic.show(nodes, overlay="GM")
        scan, labels = map(slicer.util.arrayFromVolume, (volume, nodes.labelmap))
        csf, grey, white = (np.median(scan[labels == value]) for value in (1, 2, 3))
        assert csf < grey < white, "The tissues of a T1 are not in order of brightness."
        assert 1200 < nodes.volumes_ml["GM"] + nodes.volumes_ml["WM"] < 1900, nodes.volumes_ml

        self.delayDisplay("Switching the heaviest member off")
        heaviest = max(nodes.weights, key=nodes.weights.__getitem__)
        assert logic.reweight(nodes, disabled=[heaviest]).weights[heaviest] == 0
        with tempfile.TemporaryDirectory() as folder:
            written = [
                path.name for path in logic.export(nodes, folder, stem="sample", report=True)
            ]
        assert {"sample_dseg.nii.gz", "sample_report.html"} <= set(written), written
