"""The scripted module. Slicer looks here for four classes, by their names.

The engine is not yet on the path here. Reach it only through SimilarityEnsembleSlicer.
"""

from typing import Any

import qt
from SimilarityEnsembleSlicer.logic import SimilarityEnsembleLogic
from SimilarityEnsembleSlicer.panel.widget import ICON, SimilarityEnsembleWidget
from SimilarityEnsembleSlicer.self_test import SimilarityEnsembleTest
from slicer.i18n import tr as _
from slicer.i18n import translate
from slicer.ScriptedLoadableModule import ScriptedLoadableModule

__all__ = [
    "SimilarityEnsemble",
    "SimilarityEnsembleLogic",
    "SimilarityEnsembleTest",
    "SimilarityEnsembleWidget",
]


class SimilarityEnsemble(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        ScriptedLoadableModule.__init__(self, parent)
        parent.title = _("Similarity Ensemble")
        parent.categories = [translate("qSlicerAbstractCoreModule", "Segmentation")]
        parent.dependencies = ["Colors", "Segmentations", "Volumes"]
        parent.contributors = [_("The SimilarityEnsemble contributors")]
        parent.helpText = _(
            "Segments brain MRI into cerebrospinal fluid, grey matter and white matter. Each "
            "member of an ensemble is a random forest trained on one image, and counts for more "
            "the more that image resembles yours. Choose a volume and press Apply."
        )
        parent.acknowledgementText = _(
            "The method is that of Cheplygina, van Opbroek, Ikram, Vernooij and de Bruijne, "
            "Asymmetric similarity-weighted ensembles for image segmentation."
        )
        parent.icon = qt.QIcon(str(ICON))
